#include "text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static const cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItem(object, key);
}

static void print_value(FILE *out, const cJSON *value)
{
    if (cJSON_IsArray(value)) {
        for (const cJSON *item = value->child; item; item = item->next) {
            print_value(out, item);
            fputs(item->next ? ", " : "", out);
        }
    } else if (cJSON_IsString(value)) {
        /* Names come from files, and must not forge a line or steer the terminal. */
        for (const char *at = value->valuestring; *at; at++)
            fputc(iscntrl((unsigned char)*at) ? '?' : *at, out);
    } else {
        fprintf(out, "%.0f", cJSON_GetNumberValue(value));
    }
}

/* Prints the pattern with each {key} replaced by that member of the object. */
static void print(FILE *out, const cJSON *object, const char *pattern)
{
    while (*pattern) {
        if (*pattern != '{') {
            fputc(*pattern++, out);
            continue;
        }
        char key[32];
        int length = strcspn(++pattern, "}");
        snprintf(key, sizeof key, "%.*s", length, pattern);
        print_value(out, member(object, key));
        pattern += length + 1;
    }
}

/* Prints the pattern if the object has that member and it is not empty. */
static void print_if(FILE *out, const cJSON *object, const char *key, const char *pattern)
{
    const cJSON *value = member(object, key);
    if (value && (!cJSON_IsArray(value) || value->child))
        print(out, object, pattern);
}

static const cJSON *first(const cJSON *object, const char *key)
{
    return cJSON_GetArrayItem(member(object, key), 0);
}

static void print_agent(FILE *out, const cJSON *agent)
{
    print(out, agent, "\nAgent {node}: {type} {name} ({product}), {compute_units} compute units");
    print_if(out, agent, "wavefront_size", ", wave{wavefront_size}");
    print_if(out, agent, "isas", "\n  ISA      {isas}");
    for (const cJSON *pool = first(agent, "pools"); pool; pool = pool->next) {
        print(out, pool, "\n  pool     {segment}, {size} bytes");
        print_if(out, pool, "flags", ", {flags}");
    }
    fputc('\n', out);
}

static void print_place(FILE *out, const cJSON *object)
{
    print(out, object, "{path}");
    print_if(out, object, "member", ": {member}");
    print_if(out, object, "bundle", ": bundle {bundle}");
    print_if(out, object, "entry_id", ": {entry_id}");
}

static void print_code_object(FILE *out, const cJSON *object)
{
    fputs("\nCode object ", out);
    print_place(out, object);
    fputc('\n', out);
    print_if(out, object, "target", "  target   {target}, code object version {version}\n");
    for (const cJSON *kernel = first(object, "kernels"); kernel; kernel = kernel->next)
        print(out, kernel,
              "  kernel   {name}: arguments {kernarg_size}, LDS {lds_size}, "
              "scratch {scratch_size} bytes\n");
    for (const cJSON *segment = first(object, "segments"); segment; segment = segment->next)
        print(out, segment, "  segment  {permissions} {memory_size} bytes\n");
    if (cJSON_IsTrue(member(object, "verified")))
        print(out, object,
              "  loaded and verified: {verified_bytes} bytes read back from agent {nodes}\n");
    else if (member(object, "error"))
        print(out, member(object, "error"), "  failed: {message}\n");
}

static int number(const cJSON *object, const char *key)
{
    return member(object, key)->valueint;
}

static void print_count(FILE *out, int count, const char *noun)
{
    fprintf(out, "%d %s%s", count, noun, count == 1 ? "" : "s");
}

static void print_group(FILE *out, const cJSON *group)
{
    bool is_code_object = strcmp(member(group, "format")->valuestring, "code_object") == 0;
    print(out, group, "{target}, ");
    print_count(out, number(group, "count"), is_code_object ? "code object" : "image");
    print(out, group, is_code_object ? "" : " ({format})");
    print_if(out, group, "message", ": {message}");
    fputc('\n', out);
}

static void print_listing(FILE *out, const cJSON *file)
{
    print_if(out, file, "contents", "{path}\n");
    for (const cJSON *group = first(file, "contents"); group; group = group->next) {
        fputs("  ", out);
        print_group(out, group);
    }
}

static void print_summary(FILE *out, const cJSON *file)
{
    /* All has been said of a code object by itself. */
    if (!number(file, "bundles") && !first(file, "passed_over") && number(file, "verified") <= 1)
        return;
    print(out, file, "\nFile {path}\n  verified     ");
    print_count(out, number(file, "verified"), "code object");
    if (number(file, "bundles")) {
        print(out, file, ", from {verified_bundles} of ");
        print_count(out, number(file, "bundles"), "bundle");
    }
    fputc('\n', out);
    for (const cJSON *group = first(file, "passed_over"); group; group = group->next) {
        fputs("  passed over  ", out);
        print_group(out, group);
    }
}

void print_report(FILE *out, const cJSON *report)
{
    if (member(first(report, "files"), "contents")) {
        for (const cJSON *file = first(report, "files"); file; file = file->next)
            print_listing(out, file);
        return;
    }
    const cJSON *runtime = member(report, "runtime");
    print_if(out, runtime, "path", "Runtime {path}\n");
    print_if(out, runtime, "version", "  version  {version}\n");
    print_if(out, runtime, "api_version", "  HSA API  {api_version}\n");
    print_if(out, runtime, "sha256", "  sha256   {sha256}\n");
    for (const cJSON *agent = first(report, "agents"); agent; agent = agent->next)
        print_agent(out, agent);
    for (const cJSON *object = first(report, "code_objects"); object; object = object->next)
        print_code_object(out, object);
    for (const cJSON *file = first(report, "files"); file; file = file->next)
        print_summary(out, file);
}

void print_error(FILE *out, const cJSON *part)
{
    fputs("hsa_probe: ", out);
    if (member(part, "path")) {
        print_place(out, part);
        fputs(": ", out);
    }
    print(out, member(part, "error"), "{message}\n");
}
