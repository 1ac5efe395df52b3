#include "kmd/observe/coverage/objects.h"

#include "kmd/base/hash.h"
#include "kmd/base/log.h"
#include "kmd/base/util.h"
#include "kmd/observe/coverage/fat_binaries.h"
#include "kmd/observe/coverage/tally.h"
#include "kmd/observe/report/code_objects.h"
#include "kmd/observe/report/elf_file.h"

/* A kernel of the code object that HIP and OpenCL load for their own copies and fills. */
#define RUNTIME_KERNEL "__amd_rocclr_copyBuffer"

struct object {
    struct object *next;
    struct code_object listed;
    uint64_t text_start, text_size; /* as it is loaded */
    struct source_map map;          /* the rest is empty unless this has lines */
    uint32_t *text;
    struct counts counts;
    bool is_in_file;
    lcov_records filed, tallied;
};

static struct {
    struct object *loaded;   /* in the order of the runtime's list */
    struct object *unloaded; /* or never loaded; kept until they are filed */
    struct object *last_found;
    ARRAY_OF(uint64_t) hashes; /* of the files that had a line table */
    struct names searched_files;
    bool has_program, has_lines, has_complained;
} state;

void objects_forget_parent(void)
{
    state = (__typeof__(state)){0};
    counts_forget_parent();
}

static void leave_out(const char *problem)
{
    log_error_once("KMD_COVERAGE: a code object is left out: %s", problem);
    state.has_complained = true;
}

static bool is_runtimes(struct byte_view file)
{
    Elf64_Shdr section;
    if (!elf_section_named(file, ".dynstr", &section))
        return false;
    struct byte_view names = elf_contents(file, &section);
    return memmem(names.bytes, names.size, RUNTIME_KERNEL, sizeof RUNTIME_KERNEL) != NULL;
}

/* Returns whether it is the first time. */
static bool note_file(struct byte_view file)
{
    uint64_t hash = hash_bytes(1, file.bytes, file.size);
    for (size_t i = 0; i < state.hashes.count; i++)
        if (state.hashes.items[i] == hash)
            return false;
    if (!APPEND(&state.hashes, hash))
        leave_out(PROBLEM_MEMORY);
    return true;
}

static void read_lines(struct object *object, struct byte_view file)
{
    const char *problem = source_map_read(file, &object->map);
    if (!problem && object->map.has_lines && !counts_init(&object->counts, object->map.code_words))
        problem = PROBLEM_MEMORY;
    if (problem) {
        leave_out(problem);
    } else if (object->map.vanished) {
        log_error_once("KMD_COVERAGE: %s is left out, as it was a temporary file; name the real "
                       "one in the source, with #line 1 \"PATH\"",
                       object->map.vanished);
        state.has_complained = true;
    }
    if (problem || !object->map.has_lines)
        source_map_clear(&object->map);
    state.has_lines |= object->map.has_lines;
}

static void read_loaded(struct object *object, struct byte_view file)
{
    Elf64_Shdr section;
    if (!elf_section_named(file, ".text", &section)) {
        if (!elf_section(file, 0, &section))
            leave_out("its file or its image in memory was gone before it could be read");
        return;
    }
    struct byte_view text = elf_contents(file, &section);
    object->text_start = object->listed.base + section.sh_addr;
    object->text_size = text.size / CODE_WORD_SIZE * CODE_WORD_SIZE;
    if (is_runtimes(file))
        return;
    state.has_program = true;
    if (!elf_has_line_table(file) || !text.size)
        return;
    note_file(file);
    object->text = malloc(text.size);
    if (!object->text) {
        leave_out(PROBLEM_MEMORY);
        return;
    }
    memcpy(object->text, text.bytes, text.size);
    read_lines(object, file);
}

static struct object *load(struct code_object listed)
{
    struct object *object = calloc(1, sizeof *object);
    if (!object) {
        leave_out(PROBLEM_MEMORY);
        return NULL;
    }
    object->listed = listed;
    size_t size;
    char *bytes = code_object_read(listed, &size);
    read_loaded(object, (struct byte_view){bytes, bytes ? size : 0});
    free(bytes);
    return object;
}

static void keep_until_filed(struct object *object)
{
    object->next = state.unloaded;
    state.unloaded = object;
}

static void add_never_loaded(struct byte_view file)
{
    if (!elf_has_line_table(file) || !note_file(file))
        return;
    struct object *object = calloc(1, sizeof *object);
    if (!object) {
        leave_out(PROBLEM_MEMORY);
        return;
    }
    read_lines(object, file);
    keep_until_filed(object);
}

/* Takes it out of the list. Objects keep their order, so it is nearly always the first. */
static struct object *take(struct object **list, struct code_object listed)
{
    for (struct object *object; (object = *list); list = &object->next) {
        if (object->listed.base == listed.base && object->listed.uri == listed.uri) {
            *list = object->next;
            return object;
        }
    }
    return NULL;
}

bool objects_update(void)
{
    struct code_object_list *list = code_objects_list();
    if (!list && code_objects_are_listed())
        return false;
    struct object *earlier = state.loaded, **end = &state.loaded;
    bool has_new = false;
    for (size_t i = 0; list && i < list->count; i++) {
        *end = take(&earlier, list->objects[i]);
        has_new |= !*end;
        if (*end || (*end = load(list->objects[i])))
            end = &(*end)->next;
    }
    *end = NULL;
    for (struct object *next; earlier; earlier = next) {
        next = earlier->next;
        keep_until_filed(earlier);
    }
    if (list && list->count == MAX_CODE_OBJECTS)
        leave_out("too many are loaded at once");
    free(list);
    state.last_found = NULL;
    return has_new;
}

static bool has_code_at(const struct object *object, uint64_t pc)
{
    return pc - object->text_start < object->text_size;
}

static struct object *object_at(uint64_t pc)
{
    if (state.last_found && has_code_at(state.last_found, pc))
        return state.last_found;
    struct object *object = state.loaded;
    while (object && !has_code_at(object, pc))
        object = object->next;
    return state.last_found = object;
}

bool objects_have_code_at(uint64_t pc)
{
    return object_at(pc) != NULL;
}

_Atomic uint64_t *objects_find_counter(uint64_t pc, const struct instruction *instruction)
{
    struct object *object = object_at(pc);
    if (!object || !object->map.has_lines)
        return NULL;
    uint64_t word = (pc - object->listed.base - object->map.code_address) / CODE_WORD_SIZE;
    if (word >= object->map.code_words)
        return NULL;
    /* The loader changes no first word. The program may have put another image in the same place.
     */
    if (object->text[(pc - object->text_start) / CODE_WORD_SIZE] != instruction->words[0]) {
        leave_out("its file or its image in memory had changed before it could be read");
        object->text_size = 0;
        return NULL;
    }
    _Atomic uint64_t *counter = counter_of(&object->counts, (uint32_t)word);
    if (!counter)
        leave_out(PROBLEM_MEMORY);
    return counter;
}

static bool append_all(lcov_records *to, const lcov_records *from, int sign)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct lcov_record *record = &from->items[i];
        if (!APPEND(to, record->path, record->function, record->line, sign * record->count))
            return false;
    }
    return true;
}

/* A line's count is no plain sum of its instructions', so the earlier one is taken back whole. */
static bool collect_changes(struct object *list, lcov_records *changes)
{
    for (struct object *object = list; object; object = object->next) {
        if (!object->map.has_lines)
            continue;
        object->tallied.count = 0;
        if (!tally_what_ran(&object->map, &object->counts, &object->tallied))
            return false;
        lcov_combine(&object->tallied);
        if (!append_all(changes, &object->tallied, 1) || !append_all(changes, &object->filed, -1) ||
            (!object->is_in_file && !list_all_code(&object->map, changes)))
            return false;
    }
    return true;
}

static void note_filing(void)
{
    for (struct object *object = state.loaded; object; object = object->next) {
        free(object->filed.items);
        object->filed = object->tallied;
        object->tallied = (lcov_records){0};
        object->is_in_file = true;
    }
    for (struct object *object; (object = state.unloaded); free(object)) {
        state.unloaded = object->next;
        source_map_clear(&object->map);
        counts_clear(&object->counts);
        free(object->text);
        free(object->filed.items);
        free(object->tallied.items);
    }
}

bool objects_file(const char *path, const struct machine *machine, struct refusal *refusal)
{
    visit_fat_binaries(machine, &state.searched_files, add_never_loaded);
    lcov_records changes = {0};
    bool is_filed =
        collect_changes(state.loaded, &changes) && collect_changes(state.unloaded, &changes)
            ? !changes.count || lcov_add(path, &changes, refusal)
            : refuse_with(refusal, "cannot write %.300s: " PROBLEM_MEMORY, path);
    free(changes.items);
    if (is_filed)
        note_filing();
    return is_filed;
}

bool objects_lack_lines(void)
{
    return state.has_program && !state.has_lines && !state.has_complained;
}
