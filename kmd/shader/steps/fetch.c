#include "kmd/shader/steps/fetch.h"

#include <stdio.h>
#include <string.h>

#include "kmd/base/host_fault.h"

struct fetch {
    struct span_cache *spans;
    uint64_t pc;
    uint32_t words[MAX_INSTRUCTION_WORDS]; /* as many as the longest instruction takes */
    unsigned size;                         /* the bytes of them that exist */
};

static void read_words(void *context)
{
    struct fetch *fetch = context;
    while (fetch->size < sizeof(fetch->words)) {
        uint64_t address = fetch->pc + fetch->size;
        const struct memory_span *span = search_spans(fetch->spans, address, MEMORY_EXECUTE);
        if (!span)
            return;
        uint64_t offset = address - span->start;
        uint64_t size = min_u64(span->size - offset, sizeof(fetch->words) - fetch->size);
        memcpy((uint8_t *)fetch->words + fetch->size, span->host + offset, size);
        fetch->size += (unsigned)size;
    }
}

/* Guarded by itself, as callers hold locks. */
static struct fetch fetch_at(struct span_cache *spans, uint64_t pc)
{
    struct fetch fetch = {.spans = spans, .pc = pc};
    struct host_fault fault;
    guard_host_memory(read_words, &fetch, &fault);
    return fetch;
}

void describe_instruction(const struct isa *isa, struct span_cache *spans,
                          struct shader_result *failure)
{
    struct fetch fetch = fetch_at(spans, failure->pc);
    struct instruction instruction;
    decode(isa, fetch.words, &instruction);
    char encoding[9 * MAX_INSTRUCTION_WORDS + 1] = "";
    for (size_t i = 0; i < instruction.size / 4; i++)
        snprintf(encoding + 9 * i, sizeof(encoding) - 9 * i, " %08x", fetch.words[i]);
    if (fetch.size < instruction.size)
        snprintf(failure->detail, sizeof(failure->detail), "instruction fetch");
    else
        snprintf(failure->detail, sizeof(failure->detail), "%s (%s)",
                 instruction.name ? instruction.name : "opcode", encoding + 1);
}

static void report_illegal(const struct translator *t, struct span_cache *spans,
                           const char *problem, struct shader_result *failure)
{
    *failure = (struct shader_result){.status = SHADER_ILLEGAL_INSTRUCTION, .pc = t->pc};
    describe_instruction(t->isa, spans, failure);
    size_t used = strlen(failure->detail);
    snprintf(failure->detail + used, sizeof(failure->detail) - used, " %s on %s", problem,
             t->isa->name);
}

bool translate_block(struct translator *t, struct span_cache *spans, struct shader_result *failure)
{
    while (translator_has_room(t)) {
        struct fetch fetch = fetch_at(spans, t->pc);
        struct instruction instruction;
        bool known = decode(t->isa, fetch.words, &instruction);
        bool whole = fetch.size >= instruction.size;
        if (whole && known && translate_instruction(t, &instruction))
            continue;
        if (t->op_count)
            break;
        if (whole)
            report_illegal(t, spans, known ? t->problem : "does not exist", failure);
        else
            *failure = memory_fault(t->pc + fetch.size, MEMORY_EXECUTE);
        return false;
    }
    translator_finish(t);
    return true;
}
