#include "kmd/shader/translate/memory_names.h"

#include "kmd/shader/ir/atomics.h"

static const struct size_row {
    char names[24];
    uint8_t size;
    bool is_signed;
} sizes[] = {
    {"ubyte byte u8 b8", 1, false}, {"sbyte i8", 1, true},       {"ushort short u16 b16", 2, false},
    {"sshort i16", 2, true},        {"dword b32", 4, false},     {"dwordx2 b64", 8, false},
    {"dwordx3 b96", 12, false},     {"dwordx4 b128", 16, false}, {"dwordx8 b256", 32, false},
    {"dwordx16 b512", 64, false},
};

bool parse_transfer(struct translator *t, struct name name, struct access *access)
{
    if (take_word(&name, "atomic")) {
        access->transfer = TRANSFER_ATOMIC;
        return parse_atomic(name, &access->atomic, &access->size);
    }
    bool stores = take_word(&name, "store") || take_word(&name, "write");
    if (!stores && !take_word(&name, "load") && !take_word(&name, "read"))
        return false;
    const struct size_row *row = FIND_ROW(t, sizes, name.text);
    if (!row)
        return false;
    access->transfer = stores           ? TRANSFER_STORE
                       : row->is_signed ? TRANSFER_LOAD_SIGNED
                                        : TRANSFER_LOAD;
    access->size = row->size;
    return true;
}
