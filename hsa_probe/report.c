#include "report.h"

#include "text.h"

#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* Made ahead of time, as the heap cannot be trusted after a crash. */
static char *crash_report, *crash_message;

static void *allocated(void *memory)
{
    if (!memory) {
        perror("hsa_probe");
        _exit(RUNTIME_ERROR);
    }
    return memory;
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

cJSON *report_begin(bool as_json)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    json = as_json;
    root = allocated(cJSON_CreateObject());
    cJSON_AddNumberToObject(root, "format", 1);
    cJSON_AddArrayToObject(root, "agents");
    cJSON_AddArrayToObject(root, "code_objects");
    return root;
}

static char *render(bool ok)
{
    char *output = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&output, &size));
    if (json) {
        cJSON_AddBoolToObject(root, "ok", ok);
        char *text = allocated(cJSON_Print(root));
        fprintf(stream, "%s\n", text);
        free(text);
        cJSON_DeleteItemFromObject(root, "ok");
    } else {
        print_report(stream, root);
    }
    fclose(stream);
    return allocated(output);
}

int report_end(void)
{
    char *output = render(first_failure == OK);
    if (fputs(output, stdout) < 0 || fflush(stdout) != 0)
        fail(root, RUNTIME_ERROR, "cannot write the report: %m");
    free(output);
    if (crash_report)
        crash_report[0] = '\0';
    return first_failure;
}

/* Returns the line for stderr. */
static char *add_error(cJSON *part, enum outcome outcome, const char *message)
{
    cJSON *error = cJSON_AddObjectToObject(part, "error");
    add_text(error, "kind", outcome_names[outcome]);
    add_text(error, "message", message);

    char *line = NULL;
    size_t size;
    FILE *stream = allocated(open_memstream(&line, &size));
    print_error(stream, part);
    fclose(stream);
    return allocated(line);
}

bool fail(cJSON *part, enum outcome outcome, const char *format, ...)
{
    if (cJSON_HasObjectItem(part, "error"))
        return false;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    char *line = add_error(part, outcome, message);
    fputs(line, stderr);
    free(line);
    if (first_failure == OK)
        first_failure = outcome;
    return false;
}

static void report_crash(int signal_number)
{
    (void)signal_number;
    (void)!write(STDOUT_FILENO, crash_report, strlen(crash_report));
    (void)!write(STDERR_FILENO, crash_message, strlen(crash_message));
    _exit(RUNTIME_ERROR);
}

void blame_crash_on(cJSON *part)
{
    free(crash_message);
    free(crash_report);
    crash_message = add_error(part, RUNTIME_ERROR, "the runtime crashed on this code object");
    crash_report = render(false);
    cJSON_DeleteItemFromObject(part, "error");

    const int signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = report_crash}, NULL);
}
