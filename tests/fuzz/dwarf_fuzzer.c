/* Any code object that coverage is given, up to the records that it would write. */
#include "kmd/observe/coverage/tally.h"
#include "tests/fuzz/input.h"

static void check_records(const lcov_records *records)
{
    for (size_t i = 0; i < records->count; i++) {
        const struct lcov_record *record = &records->items[i];
        REQUIRE(record->line > 0 && record->line <= INT32_MAX);
        REQUIRE(*record->path && !strchr(record->path, '\n'));
        REQUIRE(!record->function || (*record->function && !strpbrk(record->function, ",\n")));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source_map map;
    struct counts counts = {0};
    lcov_records records = {0};
    if (!source_map_read((struct byte_view){(const char *)data, size}, &map) && map.has_lines) {
        REQUIRE(counts_init(&counts, map.code_words));
        for (uint32_t word = 0; word < map.code_words; word++)
            *counter_of(&counts, word) = word % 3;
        REQUIRE(list_all_code(&map, &records) && tally_what_ran(&map, &counts, &records));
        lcov_combine(&records);
        check_records(&records);
    }
    free(records.items);
    counts_clear(&counts);
    source_map_clear(&map);
    return 0;
}
