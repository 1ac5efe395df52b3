#include "kmd/shader/jit/compile.h"

#include <string.h>
#include <sys/mman.h>

#include "kmd/base/host_fault.h"
#include "kmd/shader/jit/allocate.h"
#include "kmd/shader/jit/schedule.h"

enum {
    MAX_TRACE_STEPS = 1024,
    MAX_CONSTANTS_SIZE = 256 * 1024,
    MAX_CODE_SIZE = 768 * 1024,
};

/* Large, and mapped so that only what is used takes memory. */
struct workbench {
    struct trace trace;
    struct scheduler scheduler;
    struct program program;
    struct allocator allocator;
    alignas(64) uint8_t bytes[MAX_CONSTANTS_SIZE + MAX_CODE_SIZE];
};

static struct machine_code begin_code(struct compiler *compiler, unsigned lanes)
{
    uint8_t *bytes = compiler->workbench->bytes, *start = bytes + MAX_CONSTANTS_SIZE;
    return (struct machine_code){
        bytes,         start, start, start, start + MAX_CODE_SIZE, .backend = compiler->backend,
        .lanes = lanes};
}

/* Returns where code->start has gone, or NULL. */
static const uint8_t *install(struct compiler *compiler, const struct machine_code *code)
{
    size_t constants = round_up((size_t)(code->start - code->constants), VECTOR_SLOT_SIZE);
    const uint8_t *copy = install_code(&compiler->memory, code->start - constants,
                                       constants + (size_t)(code->next - code->start));
    return copy ? copy + constants : NULL;
}

bool start_compiler(struct compiler *compiler)
{
    void *workbench = compiler->workbench
                          ? compiler->workbench
                          : mmap(NULL, sizeof(struct workbench), PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (workbench == MAP_FAILED)
        return false;
    compiler->workbench = workbench;
    struct machine_code code = begin_code(compiler, 0);
    const uint8_t *no_code = compiler->backend->write_runner(&code),
                  *start = install(compiler, &code);
    compiler->run = (code_runner *)(uintptr_t)start;
    compiler->maker.arena = &compiler->arena;
    compiler->maker.no_code = start ? start + (no_code - code.start) : NULL;
    return start != NULL;
}

void clear_compiler(struct compiler *compiler)
{
    free_code_memory(&compiler->memory);
    code_arena_free(&compiler->arena);
    compiler->run = NULL;
    compiler->traces = NULL;
}

void stop_compiler(struct compiler *compiler)
{
    clear_compiler(compiler);
    if (compiler->workbench)
        munmap(compiler->workbench, sizeof(struct workbench));
}

struct compilation {
    struct compiler *compiler;
    struct compiled_trace *result;
    enum boldness boldness;
    const struct wave *wave;
    struct machine_code code;
    const uint8_t *first_operation; /* NULL until there is code */
};

/* A trace that proves too long for some stage is made again, half as long. */
static void write_trace(void *context)
{
    struct compilation *c = context;
    struct compiler *compiler = c->compiler;
    struct workbench *bench = compiler->workbench;
    struct code_reader reader = {c->wave->code, c->wave->spans, &compiler->arena};
    bench->trace.wave = c->wave;
    bench->trace.reader = &reader;
    bench->trace.maker = &compiler->maker;
    bench->trace.chunk_lanes = compiler->backend->chunk_lanes;
    for (unsigned steps = MAX_TRACE_STEPS; steps && !c->first_operation; steps /= 2) {
        bench->trace.max_steps = steps;
        if (!make_trace(&bench->trace, c->result->entry, c->boldness))
            continue;
        program_reset(&bench->program, compiler->backend);
        schedule_trace(&bench->scheduler, &bench->trace, &bench->program, &compiler->next_site);
        if (bench->program.is_full)
            continue;
        c->code = begin_code(compiler, c->wave->lanes);
        compiler->backend->write_preamble(&c->code, c->result->next_version, &c->result->on_miss);
        const uint8_t *first_operation = c->code.next;
        write_program(&bench->allocator, &bench->program, &c->code);
        c->first_operation = c->code.has_failed ? NULL : first_operation;
    }
}

bool compile_entry(struct compiler *compiler, struct entry *entry, const struct wave *wave)
{
    static const uint8_t boldness[] = {ASSUMES_ALL,    ASSUMES_VALUES, ASSUMES_VALUES,
                                       ASSUMES_VALUES, ASSUMES_VALUES, ASSUMES_SHAPES,
                                       ASSUMES_SHAPES, ASSUMES_SHAPES, ASSUMES_NOTHING};
    if (entry->version >= ARRAY_SIZE(boldness))
        return false;
    struct compiled_trace *trace = code_arena_allocate(&compiler->arena, sizeof(*trace));
    if (!trace || !(trace->next_version = add_next_version(&compiler->maker, entry)))
        return false;
    trace->entry = entry;
    trace->on_miss = (struct step){.run = compiler->on_miss, .owner = trace};

    /* Taking samples reads the program's memory. */
    struct compilation c = {
        .compiler = compiler, .result = trace, .boldness = boldness[entry->version], .wave = wave};
    struct host_fault fault;
    if (!guard_host_memory(write_trace, &c, &fault) || !c.first_operation)
        return false;
    const struct allocator *allocator = &compiler->workbench->allocator;
    size_t size = allocator->access_count * sizeof(*trace->accesses);
    void *accesses = code_arena_allocate(&compiler->arena, size);
    if (!accesses || !(trace->start = install(compiler, &c.code)))
        return false;
    trace->end = trace->start + (c.code.next - c.code.start);
    trace->accesses = memcpy(accesses, allocator->accesses, size);
    trace->access_count = allocator->access_count;
    trace->next = compiler->traces;
    compiler->traces = trace;
    atomic_store_explicit(&entry->code, trace->start + (c.first_operation - c.code.start),
                          memory_order_release);
    return true;
}

void find_compiled_access(const struct compiler *compiler, uintptr_t instruction, uint64_t *pc)
{
    for (const struct compiled_trace *trace = compiler->traces; trace; trace = trace->next) {
        uintptr_t offset = instruction - (uintptr_t)trace->start;
        for (size_t i = 0;
             i < trace->access_count && offset < (uintptr_t)(trace->end - trace->start); i++)
            if (trace->accesses[i].code_offset <= offset)
                *pc = trace->accesses[i].pc;
    }
}
