#include "kmd/observe/coverage/tally.h"

#include "kmd/base/hash.h"
#include "kmd/base/util.h"

#define RECENT_RECORDS 16384

struct listing {
    lcov_records *records;
    /* Templates repeat a few lines millions of times. This spares most of the sorting. */
    struct lcov_record recent[RECENT_RECORDS];
};

static bool list(struct listing *listing, struct mapped_line line, const char *function)
{
    if (!line.path)
        return true;
    uint64_t hash = scramble(scramble((uintptr_t)line.path ^ (uintptr_t)function) + line.number);
    struct lcov_record *recent = &listing->recent[hash % RECENT_RECORDS];
    if (recent->path == line.path && recent->line == line.number && recent->function == function)
        return true;
    *recent = (struct lcov_record){line.path, function, line.number, 0};
    return APPEND(listing->records, line.path, function, line.number, 0);
}

bool list_all_code(const struct source_map *map, lcov_records *records)
{
    struct listing *listing = calloc(1, sizeof *listing);
    if (!listing)
        return false;
    listing->records = records;
    bool is_whole = true;
    for (size_t i = 0; i < map->segments.count; i++)
        if (!map->scopes[map->segments.items[i].scope].is_leftover)
            is_whole &= list(listing, map->segments.items[i].line, NULL);
    for (size_t i = 1; i < map->scope_count; i++) {
        const struct mapped_scope *scope = &map->scopes[i];
        if (scope->is_leftover)
            continue;
        is_whole &= list(listing, scope->call, NULL);
        if (scope->name)
            is_whole &= list(listing, scope->declaration, NULL) &&
                        list(listing, scope->declaration, scope->name);
    }
    free(listing);
    return is_whole;
}

struct sighting {
    uint32_t scope;
    struct mapped_line line;
    uint64_t count;
};

struct tally {
    const struct source_map *map;
    uint64_t *entries; /* of each scope */
    ARRAY_OF(struct sighting) sightings;
    bool lacks_memory;
};

static void sight(struct tally *tally, uint32_t scope, struct mapped_line line, uint64_t count)
{
    if (line.path && !APPEND(&tally->sightings, scope, line, count))
        tally->lacks_memory = true;
}

static void tally_segment(struct tally *tally, const struct segment *segment,
                          const struct counts *counts)
{
    uint64_t first = 0, highest = 0;
    for (uint32_t word = segment->start; word < segment->end; word++) {
        uint64_t count = count_of(counts, word);
        first = first ? first : count;
        highest = max_u64(highest, count);
    }
    if (!highest)
        return;
    sight(tally, segment->scope, segment->line, highest);
    for (uint32_t scope = segment->scope; scope && !tally->entries[scope];) {
        uint32_t parent = tally->map->scopes[scope].parent;
        /* What has no line may have been moved out of an inlined copy that does not run. */
        if (segment->line.number || !parent)
            tally->entries[scope] = first;
        scope = parent;
    }
}

static void tally_scope(struct tally *tally, uint32_t index, lcov_records *records)
{
    const struct mapped_scope *scope = &tally->map->scopes[index];
    uint64_t entries = tally->entries[index];
    sight(tally, scope->parent, scope->call, entries);
    if (!scope->name)
        return;
    sight(tally, index, scope->declaration, entries);
    tally->lacks_memory |= !APPEND(records, scope->declaration.path, scope->name,
                                   scope->declaration.number, (int64_t)entries);
}

static int compare_places(const void *first, const void *second)
{
    const struct sighting *a = first, *b = second;
    if (a->scope != b->scope)
        return compare_numbers(a->scope, b->scope);
    if (a->line.path != b->line.path)
        return compare_numbers((uintptr_t)a->line.path, (uintptr_t)b->line.path);
    return compare_numbers(a->line.number, b->line.number);
}

static void tally_lines(struct tally *tally, lcov_records *records)
{
    SORT(&tally->sightings, compare_places);
    const struct sighting *all = tally->sightings.items;
    for (size_t start = 0, end = 0; start < tally->sightings.count; start = end) {
        uint64_t highest = 0;
        while (end < tally->sightings.count && compare_places(&all[start], &all[end]) == 0)
            highest = max_u64(highest, all[end++].count);
        tally->lacks_memory |=
            !APPEND(records, all[start].line.path, NULL, all[start].line.number, (int64_t)highest);
    }
}

bool tally_what_ran(const struct source_map *map, const struct counts *counts,
                    lcov_records *records)
{
    struct tally tally = {map, .entries = calloc(map->scope_count, sizeof *tally.entries)};
    if (!tally.entries)
        return false;
    for (size_t i = 0; i < map->segments.count; i++)
        tally_segment(&tally, &map->segments.items[i], counts);
    for (uint32_t i = 1; i < map->scope_count; i++)
        if (tally.entries[i])
            tally_scope(&tally, i, records);
    tally_lines(&tally, records);
    free(tally.entries);
    free(tally.sightings.items);
    return !tally.lacks_memory;
}
