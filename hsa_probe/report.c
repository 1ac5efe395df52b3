#include "report.h"

#include "text.h"

#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wchar.h>

static const char *const outcome_names[] = {
    [RUNTIME_ERROR] = "runtime_error",
    [NO_RUNTIME] = "no_runtime",
    [NO_GPU] = "no_gpu",
    [BAD_FILE] = "bad_file",
    [WRONG_TARGET] = "wrong_target",
    [UNDEFINED_SYMBOL] = "undefined_symbol",
    [MISMATCH] = "mismatch",
};

static cJSON *root;
static bool json;
static enum outcome first_failure;

static bool is_printed;
static cJSON *volatile crash_suspect;

static void *allocated(void *memory)
{
    if (!memory) {
        perror("hsa_probe");
        _exit(RUNTIME_ERROR);
    }
    return memory;
}

/*
 * The report is printed after a crash too, when the heap cannot be trusted. So it is kept in
 * mappings of its own, which last until the probe exits.
 */
static void *allocate_outside_heap(size_t size)
{
    static const size_t chunk_size = 1 << 20, alignment = _Alignof(max_align_t);
    static char *next;
    static size_t left;
    size = (size + alignment - 1) / alignment * alignment;
    if (size > left) {
        left = size > chunk_size ? size : chunk_size;
        next = mmap(NULL, left, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        allocated(next == MAP_FAILED ? NULL : next);
    }
    left -= size;
    next += size;
    return next - size;
}

static void keep(void *memory)
{
    (void)memory;
}

void add_text(cJSON *parent, const char *key, const char *text)
{
    cJSON *item = allocated(cJSON_CreateString(text));
    for (char *at = item->valuestring, *end = at + strlen(at); at < end;) {
        wchar_t character;
        size_t length = mbrtowc(&character, at, end - at, &(mbstate_t){0});
        if (length > 4 || character > 0x10ffff)
            *at++ = '?';
        else
            at += length;
    }
    if (key)
        cJSON_AddItemToObject(parent, key, item);
    else
        cJSON_AddItemToArray(parent, item);
}

cJSON *append_object(cJSON *array)
{
    cJSON *object = allocated(cJSON_CreateObject());
    cJSON_AddItemToArray(array, object);
    return object;
}

void increment(cJSON *object, const char *key)
{
    cJSON *number = cJSON_GetObjectItem(object, key);
    cJSON_SetNumberHelper(number, number->valuedouble + 1);
}

cJSON *report_begin(bool as_json)
{
    static char output_buffer[BUFSIZ], error_buffer[BUFSIZ];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    setvbuf(stderr, error_buffer, _IOLBF, sizeof error_buffer);
    cJSON_InitHooks(&(cJSON_Hooks){allocate_outside_heap, keep});
    setlocale(LC_CTYPE, "C.UTF-8");
    json = as_json;
    root = allocated(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", 1);
    cJSON_AddArrayToObject(root, "agents");
    cJSON_AddArrayToObject(root, "code_objects");
    cJSON_AddArrayToObject(root, "files");
    return root;
}

int report_end(void)
{
    is_printed = true;
    if (json) {
        cJSON_AddBoolToObject(root, "ok", first_failure == OK);
        puts(allocated(cJSON_Print(root)));
    } else {
        print_report(stdout, root);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(root, RUNTIME_ERROR, "cannot write the report: %m");
    return first_failure;
}

bool fail(cJSON *part, enum outcome outcome, const char *format, ...)
{
    if (cJSON_HasObjectItem(part, "error"))
        return false;
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    cJSON *error = cJSON_AddObjectToObject(part, "error");
    add_text(error, "kind", outcome_names[outcome]);
    add_text(error, "message", message);
    print_error(stderr, part);
    if (first_failure == OK)
        first_failure = outcome;
    return false;
}

static void report_crash(int signal_number)
{
    (void)signal_number;
    if (crash_suspect)
        fail(crash_suspect, RUNTIME_ERROR, "the runtime crashed on this code object");
    else
        fail(root, RUNTIME_ERROR, "crashed after the runtime had loaded a code object");
    if (!is_printed)
        report_end();
    _exit(RUNTIME_ERROR);
}

void blame_crash_on(cJSON *part)
{
    crash_suspect = part;
    const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = report_crash}, NULL);
}
