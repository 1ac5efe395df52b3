/* The values of attributes, in the forms of DWARF 2 to 5. */
#pragma once

#include "kmd/observe/coverage/dwarf/cursor.h"

#define ADDRESS_SIZE 8
#define FORM_IMPLICIT_CONST 0x21 /* whose value is in the abbreviation */

struct dwarf_sections {
    struct byte_view info, abbrev, line, str, line_str, str_offsets, addr, ranges, rnglists;
};

/* What it takes to understand the values of one unit. */
struct unit {
    const struct dwarf_sections *sections;
    uint64_t offset;
    unsigned version, offset_size;
    uint64_t str_offsets_base, addr_base, rnglists_base, base_address;
};

enum value_kind {
    VALUE_NONE, /* absent, or of no use here */
    VALUE_NUMBER,
    VALUE_REFERENCE, /* an offset in .debug_info */
    VALUE_ADDRESS,
    VALUE_STRING,
    /* These are looked up later, as a unit's first entry may use them before it gives its bases. */
    VALUE_ADDRESS_INDEX,
    VALUE_STRING_INDEX,
    VALUE_RANGES_INDEX,
};

struct value {
    enum value_kind kind;
    uint64_t number;
    const char *string;
};

/* An unknown form fails the cursor. */
struct value read_value(struct cursor *cursor, const struct unit *unit, uint64_t form);

/* NULL if it is no string. */
const char *string_of(const struct unit *unit, struct value value);

/* These two give zero if there is no such address. */
uint64_t address_of(const struct unit *unit, struct value value);
uint64_t indexed_address(const struct unit *unit, uint64_t index);
