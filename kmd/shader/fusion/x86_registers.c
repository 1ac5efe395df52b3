#include "kmd/shader/fusion/x86_registers.h"

static int register_of(const struct compiler *c, node_id id)
{
    for (int number = 0; number < (int)c->registers; number++)
        if (c->holds[number] == id)
            return number;
    return -1;
}

void put_for(struct compiler *c, node_id id, unsigned opcode, unsigned reg, unsigned second,
             struct place rm, int immediate)
{
    put_vector(c->code, c->feeds_loop[id] ? opcode : opcode | VEX_128, reg, second, rm, immediate);
}

static struct place new_slot(struct compiler *c)
{
    return from_base(RDI, (uint32_t)offsetof(struct wave, slots[c->slots++]));
}

static void save(struct compiler *c, unsigned number)
{
    node_id id = c->holds[number];
    if (id && c->last_use[id] >= c->at && c->home[id].kind == NOWHERE) {
        c->home[id] = new_slot(c);
        put_for(c, id, VMOVUPS_STORE, number, 0, c->home[id], NO_IMMEDIATE);
    }
    c->holds[number] = 0;
}

/* How soon the value in a register is wanted: the larger, the better to give it up. */
static unsigned idleness(const struct compiler *c, node_id id)
{
    if (!id || c->last_use[id] < c->at)
        return UINT32_MAX;
    unsigned user = c->at;
    for (; user < c->graph->count; user++) {
        const struct node *node = &c->graph->nodes[user];
        if (c->live[user] && node->phase == c->phase &&
            (node_input(node, 0, c->masked) == id || node_input(node, 1, c->masked) == id ||
             node->in[2] == id))
            break;
    }
    return (user - c->at) * (c->home[id].kind == NOWHERE ? 1 : 2);
}

unsigned take_register(struct compiler *c)
{
    unsigned best = 0, most = 0;
    for (unsigned number = 0; number < c->registers && most != UINT32_MAX; number++) {
        node_id id = c->holds[number];
        if (!(c->locked >> number & 1) && (!id || c->last_use[id] < c->at))
            best = number, most = UINT32_MAX;
    }
    for (unsigned number = 0; number < c->registers && most != UINT32_MAX; number++) {
        unsigned score = c->locked >> number & 1 ? 0 : idleness(c, c->holds[number]) + 1;
        if (score > most)
            best = number, most = score;
    }
    save(c, best);
    c->locked |= 1U << best;
    return best;
}

unsigned load_register(struct compiler *c, node_id id)
{
    int number = register_of(c, id);
    if (number < 0) {
        number = (int)take_register(c);
        put_for(c, id, c->home[id].is_word ? VPBROADCASTD : VMOVUPS_LOAD, (unsigned)number, 0,
                c->home[id], NO_IMMEDIATE);
        c->holds[number] = id;
    }
    c->locked |= 1U << number;
    return (unsigned)number;
}

bool stays_in_memory(const struct compiler *c, node_id id)
{
    bool reread = c->graph->nodes[id].kind == NODE_ROW && c->last_use[id] > c->at;
    return register_of(c, id) < 0 && !c->home[id].is_word && !reread;
}

struct place place_of(struct compiler *c, node_id id)
{
    return stays_in_memory(c, id) ? c->home[id] : in_register(load_register(c, id));
}

bool dies_here(const struct compiler *c, node_id id)
{
    return c->last_use[id] == c->at;
}

unsigned result_register(struct compiler *c)
{
    unsigned number = 0;
    while (number < c->registers && !(c->locked >> number & 1 && dies_here(c, c->holds[number])))
        number++;
    number = number < c->registers ? number : take_register(c);
    c->holds[number] = c->at;
    return number;
}

void leave_phase(struct compiler *c)
{
    const node_id *exec = c->graph->exec;
    for (unsigned number = 0; number < c->registers; number++) {
        node_id id = c->holds[number];
        if (c->phase == PHASE_BEFORE && c->last_use[id] == MAX_NODES && id != exec[0] &&
            id != exec[1] && (unsigned)__builtin_popcount(c->pinned) < (c->registers - 8) / 2)
            c->pinned |= 1U << number;
        if (!(c->pinned >> number & 1))
            save(c, number);
    }
}

void find_uses(struct compiler *c)
{
    const struct graph *graph = c->graph;
    memset(c->last_use, 0, graph->count * sizeof(*c->last_use));
    for (unsigned id = 1; id < graph->count; id++) {
        const struct node *node = &graph->nodes[id];
        bool later = c->phase == PHASE_BEFORE && node->phase != PHASE_BEFORE;
        for (unsigned n = 0; n < 3 && c->live[id] && (later || node->phase == c->phase); n++) {
            node_id *last = &c->last_use[node_input(node, n, c->masked)];
            *last = (node_id)max_u64(*last, later ? MAX_NODES : id);
        }
    }
    c->last_use[0] = 0;
}
