#include "kmd/observe/coverage/source_map.h"

#include "kmd/base/util.h"
#include "kmd/observe/coverage/source_path.h"

/* Recent versions of clang move an OpenCL kernel's body into a function whose name starts so. */
#define OPENCL_BODY_PREFIX "__clang_ocl_kern_imp_"

struct builder {
    struct debug_info info;
    struct source_map *map;
    /* Most files of a line table have no code, so each is looked at when it is first used. */
    struct known_file {
        bool is_known;
        const char *path;
    } * files;
};

static const char *reported_path(struct builder *builder, const struct source_file *file)
{
    char *path;
    enum source_kind kind = find_source(file, &path);
    const char *kept = path ? keep_path(&builder->map->names, path) : NULL;
    free(path);
    if (!kept)
        debug_info_fail(&builder->info, PROBLEM_MEMORY);
    if (kind == SOURCE_VANISHED)
        builder->map->vanished = kept;
    return kind == SOURCE_OF_USER ? kept : NULL;
}

static struct mapped_line map_line(struct builder *builder, struct source_line line)
{
    struct known_file *file = &builder->files[line.file];
    if (line.file && !file->is_known)
        *file = (struct known_file){true,
                                    reported_path(builder, &builder->info.files.items[line.file])};
    builder->map->has_lines |= file->path != NULL;
    return (struct mapped_line){file->path, line.number};
}

/* With only line tables, a function is taken to start at the first of its own lines. */
static void note_line(struct mapped_scope *scope, struct mapped_line line)
{
    struct mapped_line *first = &scope->declaration;
    if (line.number &&
        (!first->number || (line.path == first->path && line.number < first->number)))
        *first = line;
}

static void add_segments(struct builder *builder, uint32_t start, const struct line_row *row)
{
    struct source_map *map = builder->map;
    const uint32_t *scope_at = builder->info.scope_at;
    struct mapped_line line = map_line(builder, row->line);
    for (uint32_t end = start; start < row->end; start = end) {
        uint32_t scope = scope_at[start];
        while (end < row->end && scope_at[end] == scope)
            end++;
        if (!APPEND(&map->segments, start, end, scope, line))
            debug_info_fail(&builder->info, PROBLEM_MEMORY);
        map->scopes[scope].has_code |= line.number != 0;
        note_line(&map->scopes[scope], line);
    }
}

static bool is_opencl_body(const struct code_scope *scope)
{
    return scope->name && strncmp(scope->name, OPENCL_BODY_PREFIX, strlen(OPENCL_BODY_PREFIX)) == 0;
}

/* Where bodies are inlined into their kernels, the functions stay behind with nothing to call them.
 */
static void find_leftovers(struct builder *builder)
{
    const struct code_scope *given = builder->info.scopes.items;
    struct mapped_scope *scopes = builder->map->scopes;
    bool are_inlined = false;
    for (size_t i = 1; i < builder->map->scope_count; i++)
        are_inlined |= given[i].parent && is_opencl_body(&given[i]);
    for (size_t i = 1; are_inlined && i < builder->map->scope_count; i++)
        scopes[i].is_leftover =
            given[i].parent ? scopes[given[i].parent].is_leftover : is_opencl_body(&given[i]);
}

/* Its children have been done. */
static void map_scope(struct builder *builder, size_t index)
{
    const struct code_scope *given = &builder->info.scopes.items[index];
    struct mapped_scope *scope = &builder->map->scopes[index];
    scope->parent = given->parent;
    if (!scope->has_code)
        return;
    scope->call = map_line(builder, given->call);
    builder->map->scopes[scope->parent].has_code = true;
    note_line(&builder->map->scopes[scope->parent], scope->call);
    if (given->declaration.number)
        scope->declaration = map_line(builder, given->declaration);
    if (!scope->declaration.path || !given->name || !*given->name || is_opencl_body(given))
        return;
    scope->name = keep_function_name(&builder->map->names, given->name);
    if (!scope->name)
        debug_info_fail(&builder->info, PROBLEM_MEMORY);
}

static void build(struct builder *builder)
{
    struct debug_info *info = &builder->info;
    struct source_map *map = builder->map;
    builder->files = calloc(info->files.count, sizeof *builder->files);
    map->scopes = calloc(info->scopes.count, sizeof *map->scopes);
    if (!builder->files || !map->scopes) {
        debug_info_fail(info, PROBLEM_MEMORY);
        return;
    }
    map->code_address = info->code_address;
    map->code_words = info->code_words;
    map->scope_count = info->scopes.count;
    /* Rows overlap where a linker has folded equal functions. The first one gets the code. */
    uint32_t done = 0;
    for (size_t i = 0; i < info->rows.count; i++) {
        const struct line_row *row = &info->rows.items[i];
        add_segments(builder, (uint32_t)max_u64(done, row->start), row);
        done = (uint32_t)max_u64(done, row->end);
    }
    for (size_t i = map->scope_count; --i;)
        map_scope(builder, i);
    find_leftovers(builder);
}

const char *source_map_read(struct byte_view file, struct source_map *map)
{
    *map = (struct source_map){0};
    struct builder builder = {.map = map};
    if (debug_info_read(file, &builder.info) && builder.info.rows.count)
        build(&builder);
    const char *problem = builder.info.problem;
    map->has_lines &= !problem;
    free(builder.files);
    debug_info_clear(&builder.info);
    return problem;
}

void source_map_clear(struct source_map *map)
{
    free(map->segments.items);
    free(map->scopes);
    names_clear(&map->names);
    *map = (struct source_map){0};
}
