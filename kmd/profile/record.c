/* Between a properties file and a JSON object, keeping every key and their order. */
#include "kmd/profile/nodes.h"

#include <inttypes.h>
#include <string.h>

static bool is_word(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c <= ' ' || *c > '~')
            return false;
    }
    return *text;
}

const char *record_from_json(struct reading *reading, const cJSON *object)
{
    struct profile_error *error = reading->error;
    if (!json_is(object, cJSON_Object)) {
        json_set_expected(object, error, "an object");
        return NULL;
    }
    char record[RECORD_MAX_SIZE + 1] = "";
    size_t size = 0;
    for (const cJSON *item = object->child; item; item = item->next) {
        uint64_t number;
        if (!is_word(item->string)) {
            profile_error_set(error, "expected a key of one word, found \"%.60s\"", item->string);
            return NULL;
        }
        if (json_integer(item, &number)) {
            size += snprintf(record + size, sizeof record - size, "%s %" PRIu64 "\n", item->string,
                             number);
        } else if (!json_is(item, cJSON_String)) {
            json_set_expected(item, error, "a whole number below 2^53, or a string");
            return NULL;
        } else if (json_check_line(item, RECORD_MAX_SIZE, error)) {
            size += snprintf(record + size, sizeof record - size, "%s %s\n", item->string,
                             item->valuestring);
        } else {
            return NULL;
        }
        if (size >= sizeof record) {
            profile_error_set(error, "expected at most %d bytes of properties", RECORD_MAX_SIZE);
            return NULL;
        }
    }
    return pool_copy(&reading->pool, record, error);
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return *line ? line + 1 : line;
}

bool record_find(const char *record, const char *key, uint64_t *value)
{
    size_t length = strlen(key);
    for (const char *line = record; *line; line = next_line(line)) {
        const char *end;
        if (strncmp(line, key, length) == 0 && line[length] == ' ')
            return parse_number(line + length + 1, value, &end) && (*end == '\n' || !*end);
    }
    return false;
}

uint64_t record_value(const char *record, const char *key)
{
    uint64_t value;
    return record_find(record, key, &value) ? value : 0;
}

/* separator goes after each comma. */
static void print_record(const char *record, const char *separator, FILE *out)
{
    bool first = true;
    for (const char *line = record; *line; line = next_line(line)) {
        size_t key_length = strcspn(line, " \n");
        if (*line == '\n')
            continue;
        fprintf(out, "%s%s", first ? "" : ",", first ? "" : separator);
        first = false;
        json_print_span(out, line, key_length);
        fputs(": ", out);

        const char *value = line + key_length + (line[key_length] == ' ');
        size_t length = strcspn(value, "\n");
        /* What a JSON number would not give back digit for digit is a string. */
        if (length && length < 16 && strspn(value, "0123456789") == length &&
            (*value != '0' || length == 1))
            fwrite(value, 1, length, out);
        else
            json_print_span(out, value, length);
    }
}

void captured_node_print(const struct captured_node *node, const char *indent, FILE *out)
{
    const char *comma = "";
    fprintf(out, "%s{", indent);
    if (node->gpu_id)
        fprintf(out, "\n%s  \"gpu_id\": %u,", indent, node->gpu_id);
    if (node->properties) {
        char separator[32];
        snprintf(separator, sizeof separator, "\n%s    ", indent);
        fprintf(out, "\n%s  \"properties\": {%s", indent, separator);
        print_record(node->properties, separator, out);
        fprintf(out, "\n%s  }", indent);
        comma = ",";
    }
    for (unsigned list = 0; list < LIST_COUNT; list++) {
        if (!node->lists[list].records)
            continue;
        fprintf(out, "%s\n%s  \"%s\": [", comma, indent, node_list_names[list]);
        for (unsigned i = 0; i < node->lists[list].count; i++) {
            fprintf(out, "%s\n%s    {", i ? "," : "", indent);
            print_record(node->lists[list].records[i], " ", out);
            fputc('}', out);
        }
        fprintf(out, "\n%s  ]", indent);
        comma = ",";
    }
    fprintf(out, "\n%s}", indent);
}
