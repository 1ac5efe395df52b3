/*
 * Each result has a line to itself that starts with its fingerprint and its count, so adding to the
 * file takes no parser.
 */
#include "kmd/observe/report/sarif.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kmd/base/util.h"
#include "kmd/observe/report/json_text.h"
#include "kmd/observe/report/shared_file.h"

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
        print_json_text(out, frame->function);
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
    print_json_text(out, result->message);
    fputs("},\"locations\":[{", out);
    print_location(out, result->frame);
    fputs("}]", out);
    if (result->other_frame) {
        fputs(",\"relatedLocations\":[{\"id\":1,\"message\":{\"text\":", out);
        print_json_text(out, result->other_message);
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

struct additions {
    const struct sarif_addition *items;
    size_t count;
};

static bool merge(FILE *out, char *old, void *context)
{
    const struct additions *additions = context;
    bool *is_merged = calloc(additions->count + 1, sizeof *is_merged);
    if (!is_merged)
        return false;
    unsigned printed = 0;
    fputs(header, out);
    for (char *line; (line = strsep(&old, "\n"));) {
        struct sarif_addition result;
        if (!parse_result(line, &result))
            continue;
        for (size_t i = 0; i < additions->count; i++) {
            if (additions->items[i].fingerprint == result.fingerprint) {
                result.occurrences += additions->items[i].occurrences;
                is_merged[i] = true;
            }
        }
        print_result(out, &printed, &result);
    }
    for (size_t i = 0; i < additions->count; i++)
        if (!is_merged[i])
            print_result(out, &printed, &additions->items[i]);
    fputs("\n]}]}\n", out);
    free(is_merged);
    return true;
}

bool sarif_add(const char *path, const struct sarif_addition *additions, size_t count,
               struct refusal *refusal)
{
    static const struct shared_format format = {"report", FILE_START, 64 * MIB, merge};
    return shared_file_update(path, &format, &(struct additions){additions, count}, refusal);
}
