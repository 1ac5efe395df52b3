/* kmd report: reads what `kmd run --counters` wrote. */
#include "tools/kmd/report.h"

#include "kmd/profile/text.h"
#include "tools/kmd/command.h"

#include <stdlib.h>
#include <string.h>

struct counter_name counter_name(const struct counter_key *key)
{
    struct counter_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", key->group, *key->group ? "." : "", key->key);
    return name;
}

void print_kernel_name(const struct kernel_list *list, const struct kernel_counters *kernel)
{
    bool is_mixed = false;
    for (size_t i = 0; i < list->count; i++)
        is_mixed |= strcmp(list->items[i].target, kernel->target) != 0;
    char *text = is_mixed ? format_text("%s on %s", kernel->name, kernel->target)
                          : format_text("%s", kernel->name);
    for (const char *letter = text; *letter; letter++)
        putchar((unsigned char)*letter < ' ' || *letter == 0x7f ? '?' : *letter);
    free(text);
}

/* It may be a pipe, as from `git show`. */
static bool read_counters(const char *path, struct kernel_list *kernels)
{
    FILE *in = fopen(path, "re");
    if (!in)
        return complain("cannot read %s: %m", path);
    char *text = calloc(MAX_COUNTERS_FILE_SIZE + 2, 1);
    size_t size = text ? fread(text, 1, MAX_COUNTERS_FILE_SIZE + 1, in) : 0;
    struct refusal refusal;
    bool is_read = false;
    if (!text || ferror(in))
        complain("cannot read %s: %m", path);
    else if (size > MAX_COUNTERS_FILE_SIZE)
        complain("%s: expected at most %lu MiB", path, MAX_COUNTERS_FILE_SIZE / MIB);
    else if (!(is_read = parse_counters(text, size, kernels, &refusal)))
        complain("%s: %s", path, refusal.text);
    free(text);
    fclose(in);
    return is_read;
}

static bool watch_counter(struct gate *gate, const char *name)
{
    struct counter_key key;
    struct counter_name names[FIELD_KINDS];
    struct suggestion suggestion = {0};
    for (unsigned i = 0; counter_key_at(i, &key); i++) {
        names[i] = counter_name(&key);
        if (strcmp(name, names[i].text) == 0)
            return gate->watches[key.field] = true;
        suggestion_offer(&suggestion, name, names[i].text);
    }
    if (suggestion.best)
        return complain("--metric: no counter is named \"%s\"; did you mean %s?", name,
                        suggestion.best);
    return complain("--metric: no counter is named \"%s\"; expected one such as instructions.total",
                    name);
}

static bool read_gate(const struct invocation *invocation, struct gate *gate)
{
    const char *threshold = invocation->threshold;
    if (!threshold)
        return !invocation->metrics || complain("--metric needs --threshold");
    if (!invocation->operands[1])
        return complain("--threshold needs two files to compare");
    char *end;
    *gate = (struct gate){.is_set = true, .percent = strtod(threshold, &end)};
    if (end == threshold || strspn(threshold, "0123456789.") != (size_t)(end - threshold) ||
        (*end && strcmp(end, "%") != 0))
        return complain("--threshold is \"%s\": expected a percentage, such as 5 or 0.5",
                        threshold);

    gate->watches[FIELD_TIME] = !invocation->metrics;
    for (char *rest = invocation->metrics, *name; (name = strsep(&rest, ","));)
        if (!watch_counter(gate, name))
            return false;
    return true;
}

int command_report(const struct invocation *invocation)
{
    char *const *paths = invocation->operands;
    struct gate gate = {0};
    struct kernel_list first = {0}, second = {0};
    int status = EXIT_SUCCESS;
    if (!read_gate(invocation, &gate) || !read_counters(paths[0], &first) ||
        (paths[1] && !read_counters(paths[1], &second)))
        status = EXIT_USAGE;
    else if (!paths[1])
        print_counter_table(&first);
    else if (!print_counter_changes(&first, &second, &gate))
        status = EXIT_FAILURE;
    kernel_list_clear(&first);
    kernel_list_clear(&second);
    return status;
}
