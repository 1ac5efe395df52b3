/* Chooses the runs. Other steps are put off past the simple ones that do not depend on them. */
#include "kmd/shader/fusion/fusion.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kmd/shader/fusion/recipes.h"
#include "kmd/shader/fusion/x86.h"
#include "kmd/shader/translate.h"

#define CODE_SIZE (64 * MIB)
#define CODE_START 64 /* UBSan reads the bytes before a function that is called by pointer */
#define MAX_BLOCK_CODE (256 * KIB)
#define PAGE (4 * KIB)

enum {
    MAX_DELAYED = 8,
    LOOK_AHEAD = 64, /* steps in which to find that nothing reads a value */
};

struct delayed_step {
    const struct step *step;
    struct footprint footprint;
};

struct fuser {
    struct step steps[MAX_BLOCK_STEPS];
    unsigned step_count;

    uint8_t *code; /* never writable and executable at once */
    size_t code_size;
    struct machine_code room; /* what is left of the writable part */

    struct graph graph;
    struct delayed_step delayed[MAX_DELAYED];
    unsigned delayed_count;
};

struct fuser *fuser_create(enum lane_width width)
{
    struct fuser *fuser =
        width >= WIDTH_AVX2 ? aligned_alloc(alignof(struct fuser), sizeof(*fuser)) : NULL;
    if (!fuser)
        return NULL;
    fuser->code =
        mmap(NULL, CODE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    fuser->code_size = CODE_START;
    fuser->room.is_avx512 = width == WIDTH_AVX512;
    if (fuser->code != MAP_FAILED)
        return fuser;
    free(fuser);
    return NULL;
}

void fuser_destroy(struct fuser *fuser)
{
    if (fuser)
        munmap(fuser->code, CODE_SIZE);
    free(fuser);
}

void fuser_reset(struct fuser *fuser)
{
    if (fuser)
        fuser->code_size = CODE_START;
}

static bool is_read_later(const struct fuser *fuser, uint32_t offset)
{
    for (unsigned i = 0; i < fuser->delayed_count; i++)
        if (footprint_reads(&fuser->delayed[i].footprint, offset))
            return true;
    return false;
}

static bool is_written_later(const struct fuser *fuser, uint32_t offset)
{
    for (unsigned i = 0; i < fuser->delayed_count; i++)
        if (footprint_writes(&fuser->delayed[i].footprint, offset))
            return true;
    return false;
}

static bool is_store(const struct node *node)
{
    return node->kind == NODE_STORE_ROW || node->kind == NODE_STORE_WORD;
}

/* Whether a simple step, which made the nodes from first on, may run before the delayed ones. */
static bool may_overtake(const struct fuser *fuser, unsigned first)
{
    const struct graph *graph = &fuser->graph;
    for (unsigned i = 0; i < graph->read_count; i++)
        if (is_written_later(fuser, graph->reads[i]))
            return false;
    for (const struct node *node = &graph->nodes[first]; node < &graph->nodes[graph->count]; node++)
        if (is_store(node) &&
            (is_read_later(fuser, node->value) || is_written_later(fuser, node->value)))
            return false;
    return true;
}

/* Whether a scalar load may go before the run, which leaves what reads it free to join. */
static bool may_lead(const struct fuser *fuser, const struct footprint *load)
{
    const struct graph *graph = &fuser->graph;
    for (const struct node *node = graph->nodes; node < &graph->nodes[graph->count]; node++)
        if ((node->kind == NODE_STORE_WORD && footprint_reads(load, node->value)) ||
            ((node->kind == NODE_STORE_WORD || node->kind == NODE_WORD) &&
             footprint_writes(load, node->value)))
            return false;
    return fuser->delayed_count == 0;
}

static bool set_aside(struct fuser *fuser, const struct step *step)
{
    struct footprint footprint = footprint_of(step, fuser->graph.lanes);
    if (step->role == ROLE_SCALAR_LOAD && may_lead(fuser, &footprint)) {
        fuser->steps[fuser->step_count++] = *step;
        return true;
    }
    bool is_scalar = step->role >= ROLE_SCALAR && step->role < ROLE_KERNEL;
    if (!footprint.is_known || is_scalar || fuser->delayed_count == MAX_DELAYED)
        return false;
    fuser->delayed[fuser->delayed_count++] = (struct delayed_step){step, footprint};
    return true;
}

/* False, with the run as it was, if step cannot be part of it. */
static bool extend_run(struct fuser *fuser, const struct step *step)
{
    struct graph *graph = &fuser->graph;
    unsigned count = graph->count;
    node_id exec[2] = {graph->exec[0], graph->exec[1]};
    bool live[MAX_NODES];
    graph->read_count = 0;
    if (!add_recipe(graph, step))
        return set_aside(fuser, step);
    if (!graph->failed && may_overtake(fuser, count) &&
        (step->flag_out == SCALAR_SINK || graph_mark_live(graph, true, live) <= MAX_PACKS))
        return true;
    graph->count = count;
    graph->failed = false;
    memcpy(graph->exec, exec, sizeof(exec));
    return false;
}

static bool is_temporary(uint32_t offset)
{
    return extent_holds(words_at(SCALAR_TEMPORARY, SCALAR_COUNT - SCALAR_TEMPORARY), offset) ||
           extent_holds((struct extent){offsetof(struct wave, temporary),
                                        sizeof(((struct wave *)NULL)->temporary)},
                        offset);
}

/* The steps that follow a run, as far as it is known what they read. */
struct outlook {
    struct footprint footprints[LOOK_AHEAD];
    unsigned count;
    bool within_instruction;
    bool ends_wave;
};

static void look_ahead(struct outlook *outlook, const struct step *next, unsigned lanes)
{
    unsigned count = 0;
    for (; count < LOOK_AHEAD; count++) {
        outlook->footprints[count] = footprint_of(&next[count], lanes);
        if (!outlook->footprints[count].is_known)
            break;
    }
    outlook->count = count;
    outlook->within_instruction = next->pc == next[-1].pc;
    outlook->ends_wave = next[count].role == ROLE_END;
}

/* Temporaries die with their instruction, and everything with the wave. */
static bool may_be_read(const struct outlook *outlook, uint32_t offset)
{
    if (is_temporary(offset))
        return outlook->within_instruction;
    for (unsigned i = 0; i < outlook->count; i++) {
        if (footprint_reads(&outlook->footprints[i], offset))
            return true;
        if (extent_holds(outlook->footprints[i].words, offset))
            return false;
    }
    return !outlook->ends_wave;
}

/* Returns whether any are left. */
static bool drop_dead_stores(struct fuser *fuser, const struct step *next)
{
    struct graph *graph = &fuser->graph;
    if (graph->count == 1)
        return false;
    struct outlook outlook;
    look_ahead(&outlook, next, graph->lanes);
    bool any_left = false;
    for (struct node *node = graph->nodes; node < &graph->nodes[graph->count]; node++) {
        if (is_store(node) && !may_be_read(&outlook, node->value) &&
            !is_read_later(fuser, node->value))
            node->kind = NODE_DROPPED;
        any_left |= is_store(node);
    }
    return any_left;
}

static bool finish_run(struct fuser *fuser, const struct step *next)
{
    if (drop_dead_stores(fuser, next)) {
        step_function *run = compile_x86(&fuser->graph, &fuser->room);
        if (!run)
            return false;
        fuser->steps[fuser->step_count++] = (struct step){.run = run};
    }
    for (unsigned i = 0; i < fuser->delayed_count; i++)
        fuser->steps[fuser->step_count++] = *fuser->delayed[i].step;
    fuser->delayed_count = 0;
    graph_reset(&fuser->graph, fuser->graph.lanes);
    return true;
}

/* A block ends with a step that is not simple, and so with no run open. */
static bool fuse_steps(struct fuser *fuser, const struct step *step, const struct step *end)
{
    while (step < end) {
        if (!extend_run(fuser, step)) {
            if (!finish_run(fuser, step))
                return false;
            if (!extend_run(fuser, step)) {
                size_t count = 1 + (step->role >= ROLE_WITH_DATA ? step->role - ROLE_WITH_DATA : 0);
                memcpy(&fuser->steps[fuser->step_count], step, count * sizeof(*step));
                fuser->step_count += count;
                step += count - 1;
            }
        }
        step++;
    }
    return true;
}

/* False if there is no room, or if the system forbids making code. */
static bool make_code(struct fuser *fuser, const struct step *steps, unsigned count)
{
    uint8_t *pages = fuser->code + (fuser->code_size & -PAGE);
    if (fuser->code_size + MAX_BLOCK_CODE > CODE_SIZE ||
        mprotect(pages, MAX_BLOCK_CODE, PROT_READ | PROT_WRITE) != 0)
        return false;
    fuser->room.next = fuser->code + fuser->code_size;
    fuser->room.end = pages + MAX_BLOCK_CODE;
    bool fused = fuse_steps(fuser, steps, steps + count);
    if (mprotect(pages, MAX_BLOCK_CODE, PROT_READ | PROT_EXEC) != 0 || !fused)
        return false;
    fuser->code_size = (size_t)(fuser->room.next - fuser->code);
    return true;
}

void fuse_block(struct fuser *fuser, struct step *block, unsigned count, unsigned lanes)
{
    if (fuser) {
        fuser->step_count = fuser->delayed_count = 0;
        graph_reset(&fuser->graph, lanes);
    }
    if (fuser && make_code(fuser, block + 1, count))
        memcpy(block, fuser->steps, fuser->step_count * sizeof(*block));
    else
        memmove(block, block + 1, count * sizeof(*block));
}
