/* Shows inspector.py the opcode table, and what the decoder and translator make of machine code. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/isa/decode.h"
#include "kmd/shader/translate/coverage.h"

/* The name of the index-th opcode of all targets, "" if this one lacks it, or NULL past the end. */
const char *inspect_opcode(uint32_t gfx_target_version, size_t index, bool *implemented)
{
    const struct isa *isa = isa_for_target(gfx_target_version);
    size_t count;
    const struct opcode *opcodes = isa_opcodes(&count);
    if (index >= count)
        return NULL;
    if (!(opcodes[index].isas >> isa->id & 1))
        return "";
    *implemented = opcode_is_implemented(isa, &opcodes[index]);
    return opcodes[index].name;
}

/* The distinct instructions of one target, in the order in which they were met. */
struct collection {
    const struct isa *isa;
    uint32_t (*encodings)[MAX_INSTRUCTION_WORDS]; /* padded with zeros */
    uint32_t *slots;                              /* a hash table of indices, plus one */
    size_t count;
};

enum {
    SLOT_BITS = 26,
    MAX_ENCODINGS = 3 << (SLOT_BITS - 2)
};

void collection_destroy(struct collection *collection)
{
    free(collection->encodings);
    free(collection->slots);
    free(collection);
}

struct collection *collection_create(uint32_t gfx_target_version)
{
    struct collection *collection = calloc(1, sizeof *collection);
    if (!collection)
        return NULL;
    collection->isa = isa_for_target(gfx_target_version);
    collection->encodings = calloc(MAX_ENCODINGS, sizeof *collection->encodings);
    collection->slots = calloc(1 << SLOT_BITS, sizeof *collection->slots);
    if (collection->encodings && collection->slots)
        return collection;
    collection_destroy(collection);
    return NULL;
}

size_t collection_count(const struct collection *collection)
{
    return collection->count;
}

static void insert(struct collection *collection, const uint32_t words[MAX_INSTRUCTION_WORDS])
{
    uint64_t hash = 0;
    for (size_t i = 0; i < MAX_INSTRUCTION_WORDS; i++)
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
    size_t slot = hash >> (64 - SLOT_BITS), size = sizeof *collection->encodings;
    for (; collection->slots[slot]; slot = (slot + 1) % (1 << SLOT_BITS))
        if (memcmp(collection->encodings[collection->slots[slot] - 1], words, size) == 0)
            return;
    memcpy(collection->encodings[collection->count++], words, size);
    collection->slots[slot] = (uint32_t)collection->count;
}

/* Returns the number of instructions in code, or -1 if the collection is full. */
int64_t collection_add(struct collection *collection, const uint8_t *code, size_t size)
{
    int64_t count = 0;
    for (size_t at = 0; at < size; count++) {
        if (collection->count == MAX_ENCODINGS)
            return -1;
        uint32_t words[MAX_INSTRUCTION_WORDS] = {0};
        struct instruction instruction;
        memcpy(words, code + at, size - at < sizeof words ? size - at : sizeof words);
        decode(collection->isa, words, &instruction);
        memset((uint8_t *)words + instruction.size, 0, sizeof words - instruction.size);
        insert(collection, words);
        at += instruction.size;
    }
    return count;
}

/* The fields that can hold operands, in the order in which assembly has them. */
static void print_operands(FILE *out, const struct instruction *i)
{
    const struct memory_fields *m = &i->memory;
    switch (i->format) {
    case FORMAT_SMEM:
        fprintf(out, "%u %u %u", m->data[0], m->base, m->scalar_offset);
        break;
    case FORMAT_DS:
    case FORMAT_FLAT:
    case FORMAT_GLOBAL:
    case FORMAT_SCRATCH:
        fprintf(out, "%u %u %u %u %u", i->dst, m->address, m->data[0], m->data[1], m->base);
        break;
    case FORMAT_MUBUF:
    case FORMAT_MTBUF:
        fprintf(out, "%u %u %u %u", m->data[0], m->address, m->base, m->scalar_offset);
        break;
    case FORMAT_VOPD:
        fprintf(out, "%u %u %u %u %u %u", i->dst, i->src[0], i->src[1], i->second.dst,
                i->second.src[0], i->second.src[1]);
        break;
    default:
        fprintf(out, "%u %u %u %u %u", i->dst, i->scalar_dst, i->src[0], i->src[1], i->src[2]);
    }
}

/*
 * Writes count instructions from first on to two files: their machine code, and a line of
 * tab-separated fields for each. False if a file cannot be written.
 */
bool collection_write(const struct collection *collection, size_t first, size_t count,
                      unsigned lanes, const char *code_path, const char *fields_path)
{
    FILE *code = fopen(code_path, "w"), *fields = fopen(fields_path, "w");
    for (size_t n = first; code && fields && n < first + count; n++) {
        struct instruction i;
        bool known = decode(collection->isa, collection->encodings[n], &i);
        const char *problem = known ? instruction_problem(collection->isa, &i, lanes) : NULL;
        fwrite(i.words, 1, i.size, code);
        fprintf(fields, "%s\t%s\t%u\t%d\t%u\t%s\t", known ? i.name : ".long",
                known && i.second.name ? i.second.name : "", i.size, i.memory.offset, i.literal,
                problem ? problem : "");
        print_operands(fields, &i);
        fputc('\n', fields);
    }
    bool wrote_code = code && fclose(code) == 0;
    return fields && fclose(fields) == 0 && wrote_code;
}
