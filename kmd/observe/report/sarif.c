/*
 * Each result has a line to itself that starts with its fingerprint and its count, so adding to the
 * file takes no parser. A lock on the file keeps the writers apart.
 */
#include "kmd/observe/report/sarif.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kmd/base/files.h"
#include "kmd/base/util.h"

#define MAX_FILE_SIZE (64 * MIB)

#define RULE(name, text) "{\"id\":\"" name "\",\"shortDescription\":{\"text\":\"" text "\"}}"
#define FILE_START                                                                                 \
    "{\"$schema\":\"https://json.schemastore.org/sarif-2.1.0.json\",\"version\":\"2.1.0\","        \
    "\"runs\":[{\"tool\":{\"driver\":{\"name\":\"libkmd\","
#define RESULT_START "{\"partialFingerprints\":{\"place/v1\":\""
#define COUNT_START "\"},\"occurrenceCount\":"

/* clang-format off */
static const char header[] = FILE_START "\"rules\":["
    RULE("memory", "Access outside an allocation, LDS, scratch or the declared registers") ","
    RULE("init", "Use of memory that nothing wrote") ","
    RULE("race", "Conflicting accesses with nothing to order them") ","
    RULE("wait", "Use of a result before it is waited for") ","
    RULE("barrier", "Waves that meet at different barriers") ","
    RULE("fault", "Memory fault, trap or illegal instruction") ","
    RULE("watchdog", "Dispatch that runs too long") "]}},\"results\":[";
/* clang-format on */

/* GitHub wants paths from the root of the repository. */
static void print_uri(FILE *out, const char *file)
{
    const char *workspace = getenv("GITHUB_WORKSPACE");
    char *directory = get_current_dir_name();
    const char *path = path_below(workspace && *workspace ? workspace : directory, file);
    fputs(*path == '/' ? "\"file://" : "\"", out);
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        fprintf(out, *next < 0x80 && (isalnum(*next) || strchr("/-._~", *next)) ? "%c" : "%%%02X",
                *next);
    fputc('"', out);
    free(directory);
}

/* JSON must be UTF-8, and a name in a code object need not be. */
static void print_text(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        unsigned length = *next < 0x80                   ? 1
                          : *next < 0xc2 || *next > 0xf4 ? 0
                          : *next < 0xe0                 ? 2
                          : *next < 0xf0                 ? 3
                                                         : 4;
        for (unsigned i = 1; i < length; i++)
            length = (next[i] & 0xc0) == 0x80 ? length : 0;
        if (*next < ' ' || *next == '"' || *next == '\\')
            fprintf(out, "\\u%04x", *next);
        else if (length)
            fwrite(next, 1, length, out);
        else
            fputc('?', out);
        next += length ? length : 1;
    }
    fputc('"', out);
}

/* GitHub refuses a result with no file, so one with no source line is put on the program. */
static void print_location(FILE *out, const struct frame *frame)
{
    bool has_file = frame && frame->file;
    fputs("\"physicalLocation\":{\"artifactLocation\":{\"uri\":", out);
    print_uri(out, has_file ? frame->file : program_invocation_name);
    fputc('}', out);
    if (has_file && frame->line) {
        fprintf(out, ",\"region\":{\"startLine\":%u", frame->line);
        if (frame->column)
            fprintf(out, ",\"startColumn\":%u", frame->column);
        fputc('}', out);
    }
    fputc('}', out);
    if (frame) {
        fputs(",\"logicalLocations\":[{\"kind\":\"function\",\"fullyQualifiedName\":", out);
        print_text(out, frame->function);
        fputs("}]", out);
    }
}

char *sarif_format(const struct sarif_result *result)
{
    char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){0});
    if (!out)
        return NULL;
    fprintf(out, "\"ruleId\":\"%s\",\"level\":\"error\",\"message\":{\"text\":",
            check_name(result->check));
    print_text(out, result->message);
    fputs("},\"locations\":[{", out);
    print_location(out, result->frame);
    fputs("}]", out);
    if (result->other_frame) {
        fputs(",\"relatedLocations\":[{\"id\":1,\"message\":{\"text\":", out);
        print_text(out, result->other_message);
        fputs("},", out);
        print_location(out, result->other_frame);
        fputs("}]", out);
    }
    fclose(out);
    return text;
}

static void print_result(FILE *out, unsigned *printed, const struct sarif_addition *result)
{
    fprintf(out, "%s\n" RESULT_START "%016" PRIx64 COUNT_START "%" PRIu64 ",%s}",
            (*printed)++ ? "," : "", result->fingerprint, result->occurrences, result->members);
}

/* False if the line is no result. */
static bool parse_result(char *line, struct sarif_addition *result)
{
    char *end = strrchr(line, '}');
    if (!end || strncmp(line, RESULT_START, strlen(RESULT_START)) != 0)
        return false;
    *end = '\0';
    result->fingerprint = strtoull(line + strlen(RESULT_START), &line, 16);
    if (strncmp(line, COUNT_START, strlen(COUNT_START)) != 0)
        return false;
    result->occurrences = strtoull(line + strlen(COUNT_START), &line, 10);
    result->members = line + 1;
    return *line == ',';
}

static void merge(FILE *out, char *old, const struct sarif_addition *additions, bool *is_merged,
                  size_t count)
{
    unsigned printed = 0;
    fputs(header, out);
    for (char *line; (line = strsep(&old, "\n"));) {
        struct sarif_addition result;
        if (!parse_result(line, &result))
            continue;
        for (size_t i = 0; i < count; i++) {
            if (additions[i].fingerprint == result.fingerprint) {
                result.occurrences += additions[i].occurrences;
                is_merged[i] = true;
            }
        }
        print_result(out, &printed, &result);
    }
    for (size_t i = 0; i < count; i++)
        if (!is_merged[i])
            print_result(out, &printed, &additions[i]);
    fputs("\n]}]}\n", out);
}

/* The file only grows, and gets its room first, so that a full disk leaves it whole. */
static bool rewrite(int fd, char *old, const struct sarif_addition *additions, size_t count)
{
    char *text = NULL;
    size_t size = 0, old_size = strlen(old);
    bool *is_merged = calloc(count + 1, sizeof *is_merged);
    FILE *out = is_merged ? open_memstream(&text, &size) : NULL;
    if (out)
        merge(out, old, additions, is_merged, count);
    bool is_written = out && fclose(out) == 0;
    size_t kept = min_u64(old_size, size);
    is_written = is_written && lseek(fd, (off_t)kept, SEEK_SET) >= 0 &&
                 write_within_limit(fd, text + kept, size - kept) == (ssize_t)(size - kept) &&
                 pwrite(fd, text, kept, 0) == (ssize_t)kept;
    free(is_merged);
    free(text);
    return ftruncate(fd, (off_t)(is_written ? size : old_size)) == 0 && is_written;
}

static bool add_to_open_file(int fd, const char *path, const struct sarif_addition *additions,
                             size_t count, struct refusal *refusal)
{
    struct stat status;
    if (flock(fd, LOCK_EX) != 0 || fstat(fd, &status) != 0)
        return refuse_with(refusal, "cannot lock %.300s: %m", path);
    size_t size = (size_t)status.st_size;
    if (!S_ISREG(status.st_mode) || size > MAX_FILE_SIZE)
        return refuse_with(refusal, "%.300s: expected a regular file of at most 64 MiB", path);
    char *old = calloc(size + 1, 1);
    bool is_read = old && pread(fd, old, size, 0) == (ssize_t)size;
    bool is_ours = !size || (is_read && strncmp(old, FILE_START, strlen(FILE_START)) == 0);
    bool is_added = is_read && is_ours && rewrite(fd, old, additions, count);
    free(old);
    if (is_read && !is_ours)
        return refuse_with(refusal, "%.300s holds something other than libkmd's report", path);
    return is_added || refuse_with(refusal, "cannot write %.300s: %m", path);
}

bool sarif_add(const char *path, const struct sarif_addition *additions, size_t count,
               struct refusal *refusal)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return refuse_with(refusal, "cannot write %.300s: %m", path);
    bool is_added = add_to_open_file(fd, path, additions, count, refusal);
    /* A child that was forked meanwhile has the descriptor too, so closing would not unlock. */
    flock(fd, LOCK_UN);
    close(fd);
    return is_added;
}
