/* libkmd's own format: documents, what they extend, and their lists of GPUs. */
#include "kmd/profile/builtin.h"
#include "kmd/profile/nodes.h"
#include "kmd/profile/recipe.h"
#include "kmd/profile/target.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MAX_FILES 256
#define MAX_NOTE 1000
#define KFD_NEWEST_MINOR_VERSION 23

static const char *const document_keys[] = {"$schema",   "version", "description", "sources",
                                            "extends",   "gpus",    "kfd_version", "xnack",
                                            "cpu_nodes", NULL};
static const char *const entry_keys[] = {"extends", "count", "nodes", NULL};

/* object may have card keys and others. */
static bool check_keys(const cJSON *object, const char *const *others, struct profile_error *error)
{
    for (const cJSON *item = object->child; item; item = item->next) {
        bool known = false;
        for (unsigned i = 0; !known && others[i]; i++)
            known = strcmp(item->string, others[i]) == 0;
        for (unsigned i = 0; !known && card_key_name(i); i++)
            known = strcmp(item->string, card_key_name(i)) == 0;
        if (known)
            continue;

        struct suggestion near = {0};
        for (unsigned i = 0; others[i]; i++)
            suggestion_offer(&near, item->string, others[i]);
        for (unsigned i = 0; card_key_name(i); i++)
            suggestion_offer(&near, item->string, card_key_name(i));
        if (near.best)
            return PROFILE_FAIL(error, "unknown key \"%.60s\"; did you mean \"%s\"?", item->string,
                                near.best);
        return PROFILE_FAIL(error, "unknown key \"%.60s\"; expected a key that `kmd show` prints",
                            item->string);
    }
    return true;
}

static bool read_count(const cJSON *item, unsigned *count, struct profile_error *error)
{
    uint64_t value;
    if (!json_integer(item, &value) || value < 1 || value > MACHINE_MAX_GPUS)
        return JSON_EXPECTED(item, error, "a whole number from 1 to %d", MACHINE_MAX_GPUS);
    *count = value;
    return true;
}

void recipe_resize(struct recipe *recipe, unsigned count)
{
    if (count != recipe->card_count)
        recipe->captured_cpu_count = 0;
    for (unsigned i = recipe->card_count; i < count; i++) {
        recipe->cards[i] = recipe->cards[i - recipe->card_count];
        recipe->cards[i].is_copy = true;
    }
    recipe->card_count = count;
}

static bool apply_to_cards(struct recipe *recipe, const cJSON *object, struct profile_error *error)
{
    for (unsigned i = 0; i < recipe->card_count; i++) {
        if (!draft_apply(&recipe->cards[i], object, error))
            return false;
    }
    return true;
}

static bool read_extends(struct reading *reading, const cJSON *name, const char *path,
                         struct recipe *recipe)
{
    if (!json_is(name, cJSON_String) || !*name->valuestring)
        return JSON_EXPECTED(name, reading->error, "a built-in profile's name or a file's path");
    if (reading->depth == PROFILE_MAX_EXTENDS)
        return PROFILE_FAIL(reading->error,
                            "extends: a loop, or a chain of more than %d profiles, at \"%.200s\"",
                            PROFILE_MAX_EXTENDS, name->valuestring);
    reading->depth++;
    bool ok = recipe_read(reading, name->valuestring, path, recipe);
    reading->depth--;
    return ok;
}

/* Fills cards with what one entry of the document's list stands for. */
static bool read_entry(struct reading *reading, const cJSON *document, const cJSON *entry,
                       const char *path, const struct recipe *inherited, struct recipe *cards)
{
    struct profile_error *error = reading->error;
    if (!json_is(entry, cJSON_String | cJSON_Object))
        return JSON_EXPECTED(entry, error, "a profile's name or an object");
    if (json_is(entry, cJSON_Object) && !check_keys(entry, entry_keys, error))
        return false;
    const cJSON *base = json_is(entry, cJSON_String) ? entry : json_member(entry, "extends");
    if (!base)
        *cards = *inherited;
    else if (!read_extends(reading, base, path, cards))
        return false;
    if (!apply_to_cards(cards, document, error) || !apply_to_cards(cards, entry, error))
        return false;

    const cJSON *nodes = json_member(entry, "nodes");
    const cJSON *count = json_member(entry, "count");
    if (!nodes != !json_member(document, "cpu_nodes"))
        return PROFILE_FAIL(error,
                            "a capture has \"cpu_nodes\", and \"nodes\" in each of its GPUs");
    if (nodes && (count || cards->card_count != 1))
        return PROFILE_FAIL(error, "nodes: expected in an entry that is one card, with no count");
    if (nodes)
        return nodes_read_card(reading, nodes, &cards->cards[0]);
    unsigned card_count = cards->card_count;
    if (count && !read_count(count, &card_count, error))
        return false;
    recipe_resize(cards, card_count);
    return true;
}

static bool read_gpu_list(struct reading *reading, const cJSON *document, const cJSON *list,
                          const char *path, struct recipe *recipe)
{
    struct profile_error *error = reading->error;
    if (!list->child)
        return PROFILE_FAIL(error, "gpus: expected at least one entry");
    struct recipe *inherited = calloc(2, sizeof *inherited);
    if (!inherited)
        return PROFILE_FAIL(error, "out of memory");
    struct recipe *cards = inherited + 1;
    *inherited = *recipe;
    recipe->card_count = 0;
    recipe->captured_cpu_count = 0;

    bool ok = true;
    unsigned index = 0;
    for (const cJSON *entry = list->child; ok && entry; entry = entry->next, index++) {
        memset(cards, 0, sizeof *cards);
        ok = read_entry(reading, document, entry, path, inherited, cards);
        if (ok && recipe->card_count + cards->card_count > MACHINE_MAX_GPUS)
            ok = PROFILE_FAIL(error, "more than %d cards in all", MACHINE_MAX_GPUS);
        for (unsigned i = 0; ok && i < cards->card_count; i++)
            recipe->cards[recipe->card_count++] = cards->cards[i];
        if (!ok)
            profile_error_prefix(error, "gpus[%u]", index);
    }
    free(inherited);
    return ok;
}

static bool read_gpus(struct reading *reading, const cJSON *document, const char *path,
                      struct recipe *recipe)
{
    const cJSON *gpus = json_member(document, "gpus");
    const cJSON *cpu_nodes = json_member(document, "cpu_nodes");
    if (json_is(gpus, cJSON_Array)) {
        /* Once by themselves, so that a mistake in the document's own keys blames no entry. */
        struct draft trial = {0};
        return draft_apply(&trial, document, reading->error) &&
               read_gpu_list(reading, document, gpus, path, recipe) &&
               (!cpu_nodes || nodes_read_cpus(reading, cpu_nodes, recipe));
    }
    if (cpu_nodes)
        return PROFILE_FAIL(reading->error, "cpu_nodes: expected beside a list of captured gpus");
    unsigned count = recipe->card_count;
    if (gpus && !read_count(gpus, &count, reading->error))
        return JSON_EXPECTED(gpus, reading->error, "a list, or a whole number from 1 to %d",
                             MACHINE_MAX_GPUS);
    recipe_resize(recipe, count);
    return apply_to_cards(recipe, document, reading->error);
}

/* The document's sources go after those that it inherits. */
static bool read_sources(struct reading *reading, const cJSON *list, struct recipe *recipe)
{
    if (!json_is(list, cJSON_Array))
        return JSON_EXPECTED(list, reading->error, "a list of strings");
    size_t count = 0;
    while (recipe->sources && recipe->sources[count])
        count++;
    size_t size = (count + json_length(list) + 1) * sizeof(char *);
    const char **sources = pool_allocate(&reading->pool, size, reading->error);
    if (!sources)
        return false;
    for (size_t i = 0; i < count; i++)
        sources[i] = recipe->sources[i];
    recipe->sources = sources;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!json_check_line(item, MAX_NOTE, reading->error) ||
            !(sources[count++] = pool_copy(&reading->pool, item->valuestring, reading->error)))
            return PROFILE_FAIL_IN(reading->error, "sources");
    }
    return true;
}

static bool read_machine_keys(struct reading *reading, const cJSON *document, struct recipe *recipe)
{
    struct profile_error *error = reading->error;
    const cJSON *item = json_member(document, "kfd_version");
    if (item) {
        uint64_t minor;
        if (!json_is(item, cJSON_String) || strncmp(item->valuestring, "1.", 2) != 0 ||
            !parse_number(item->valuestring + 2, &minor, NULL) || minor < 1 ||
            minor > KFD_NEWEST_MINOR_VERSION)
            return JSON_EXPECTED(item, error, "a string from \"1.1\" to \"1.%d\"",
                                 KFD_NEWEST_MINOR_VERSION);
        recipe->kfd_minor_version = minor;
    }
    if ((item = json_member(document, "xnack"))) {
        if (!json_is(item, cJSON_True | cJSON_False))
            return JSON_EXPECTED(item, error, "true or false");
        recipe->xnack = json_is(item, cJSON_True);
    }
    if ((item = json_member(document, "$schema")) && !json_check_line(item, MAX_NOTE, error))
        return false;
    recipe->description = NULL; /* the parent's would no longer be true */
    if ((item = json_member(document, "description")) &&
        !(json_check_line(item, MAX_NOTE, error) &&
          (recipe->description = pool_copy(&reading->pool, item->valuestring, error))))
        return false;
    item = json_member(document, "sources");
    return !item || read_sources(reading, item, recipe);
}

static bool read_document(struct reading *reading, const cJSON *document, const char *path,
                          struct recipe *recipe)
{
    struct profile_error *error = reading->error;
    if (!json_is(document, cJSON_Object))
        return JSON_EXPECTED(document, error, "an object");
    recipe->card_count = 1;
    if (is_rocjitsu_config(document))
        return rocjitsu_read(document, recipe, error);

    const cJSON *version = json_member(document, "version");
    uint64_t number;
    if (version && (!json_integer(version, &number) || number != PROFILE_VERSION))
        return JSON_EXPECTED(version, error, "%d, the format that this libkmd reads",
                             PROFILE_VERSION);
    if (!check_keys(document, document_keys, error))
        return false;
    if (!version)
        return PROFILE_FAIL(error, "expected the key \"version\": %d", PROFILE_VERSION);
    const cJSON *base = json_member(document, "extends");
    return (!base || read_extends(reading, base, path, recipe)) &&
           read_machine_keys(reading, document, recipe) &&
           read_gpus(reading, document, path, recipe);
}

bool recipe_parse(struct reading *reading, const char *text, size_t size, const char *path,
                  struct recipe *recipe)
{
    cJSON *document = json_parse(text, size, reading->error);
    bool ok = document && read_document(reading, document, path, recipe);
    json_free(document);
    /* The files between the faulty one and the first could crowd out the cause. */
    if (!ok && (!reading->file_is_named || reading->depth == 0))
        profile_error_prefix(reading->error, "%s", path);
    reading->file_is_named = !ok;
    return ok;
}

static bool refuse_name(const char *name, struct profile_error *error)
{
    /* For a target's name, the card to suggest is the one with its best-known chip. */
    uint32_t target = target_parse(name);
    char device_id[16];
    snprintf(device_id, sizeof device_id, "\"0x%x\"", target ? target_of(target).device_id : 0);

    struct suggestion near = {0};
    suggestion_offer(&near, name, PROFILE_DEFAULT);
    for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++) {
        bool is_meant = target && strstr(builtin->text, device_id);
        suggestion_offer(&near, is_meant ? builtin->name : name, builtin->name);
    }
    if (near.best)
        return PROFILE_FAIL(error, "%.200s: no such built-in profile or file; did you mean %s?",
                            name, near.best);
    return PROFILE_FAIL(error, "%.200s: no such built-in profile or file; see `kmd list`", name);
}

bool recipe_read(struct reading *reading, const char *name_or_path, const char *from,
                 struct recipe *recipe)
{
    if (++reading->files_read > MAX_FILES)
        return PROFILE_FAIL(reading->error, "more than %d profiles to read", MAX_FILES);
    for (const struct builtin_profile *builtin = builtin_profiles; builtin->name; builtin++) {
        if (strcasecmp(name_or_path, builtin->name) == 0)
            return recipe_parse(reading, builtin->text, strlen(builtin->text), builtin->name,
                                recipe);
    }

    const char *slash = from && name_or_path[0] != '/' ? strrchr(from, '/') : NULL;
    char *path;
    if (asprintf(&path, "%.*s%s", slash ? (int)(slash + 1 - from) : 0, slash ? from : "",
                 name_or_path) < 0)
        return PROFILE_FAIL(reading->error, "out of memory");
    size_t size;
    char *text = read_file(path, JSON_MAX_SIZE, &size, reading->error);
    if (!text && errno == ENOENT && !strchr(name_or_path, '/'))
        refuse_name(name_or_path, reading->error);
    if (!text && from)
        profile_error_prefix(reading->error, "extends");
    bool ok = text && recipe_parse(reading, text, size, path, recipe);
    free(text);
    free(path);
    return ok;
}
