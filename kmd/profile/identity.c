/* What tells cards apart: PCI addresses, render minors and ids. The same on every run. */
#include "kmd/base/hash.h"
#include "kmd/base/util.h"
#include "kmd/profile/recipe.h"

#define FIRST_BUS 5
#define BUS_STEP 3 /* a real card has two bridges in front of it */
#define FUNCTION_MASK 7u

/* A key of which each card has a run of values that no other card has. */
struct identity {
    const char *key;
    size_t offset;
    uint32_t first; /* where a card that asks for nothing starts to look */
    uint32_t last;
    uint32_t step;
};

static const struct identity identities[] = {
    {"pci_address", offsetof(struct card, pci_address), FIRST_BUS << 8, UINT32_MAX, BUS_STEP << 8},
    {"render_minor", offsetof(struct card, render_minor), FIRST_RENDER_MINOR, 255, 1},
    {"gpu_id", offsetof(struct card, gpu_id), 40000, 0xffff, 1},
};

static uint32_t *field_of(struct draft *draft, const struct identity *identity)
{
    return (uint32_t *)((char *)&draft->card + identity->offset);
}

/* Whether a card that is already placed has any of count values from value on. */
static bool is_taken(struct recipe *recipe, const bool *placed, const struct identity *identity,
                     uint64_t value, unsigned count)
{
    for (unsigned i = 0; i < recipe->card_count; i++) {
        uint64_t other = *field_of(&recipe->cards[i], identity);
        if (placed[i] && value < other + draft_partition_count(&recipe->cards[i]) &&
            other < value + count)
            return true;
    }
    return false;
}

static bool assign(struct recipe *recipe, const struct identity *identity, const struct host *host,
                   struct profile_error *error)
{
    bool is_address = identity == identities;
    bool placed[MACHINE_MAX_GPUS] = {0};
    for (unsigned i = 0; i < recipe->card_count; i++) {
        struct draft *draft = &recipe->cards[i];
        if (!draft->set_by[identity->offset] || draft->is_copy)
            continue;
        uint64_t value = *field_of(draft, identity);
        /* The ids of captured partitions need not be in a row, and are checked as nodes. */
        bool captured = recipe->captured_cpu_count && !is_address;
        unsigned count = draft_partition_count(draft);
        if (!captured && is_taken(recipe, placed, identity, value, count))
            return PROFILE_FAIL(error, "GPU %u: %s: an earlier GPU has the same", i, identity->key);
        if (!captured && (value + count - 1 > identity->last ||
                          (is_address && (value & FUNCTION_MASK) + count - 1 > FUNCTION_MASK)))
            return PROFILE_FAIL(error, "GPU %u: %s: too high for %u partitions", i, identity->key,
                                count);
        placed[i] = true;
    }
    for (unsigned i = 0; i < recipe->card_count; i++) {
        struct draft *draft = &recipe->cards[i];
        if (placed[i])
            continue;
        unsigned count = draft_partition_count(draft);
        uint64_t value =
            draft->set_by[identity->offset] ? *field_of(draft, identity) : identity->first;
        while (is_taken(recipe, placed, identity, value, count) ||
               (is_address && host_has_pci_bus(host, value)))
            value += identity->step;
        if (value + count - 1 > identity->last)
            return PROFILE_FAIL(error, "GPU %u: %s: no higher one is left", i, identity->key);
        *field_of(draft, identity) = value;
        placed[i] = true;
    }
    return true;
}

static bool unique_id_is_taken(const struct recipe *recipe, unsigned index)
{
    for (unsigned i = 0; i < recipe->card_count; i++) {
        if (i != index && (i < index || !recipe->cards[i].is_copy) &&
            recipe->cards[i].card.unique_id == recipe->cards[index].card.unique_id)
            return true;
    }
    return false;
}

static bool assign_unique_ids(struct recipe *recipe, struct profile_error *error)
{
    for (unsigned i = 0; i < recipe->card_count; i++) {
        struct draft *draft = &recipe->cards[i];
        struct card *card = &draft->card;
        /* The driver has none for an integrated GPU. */
        if (!SET_BY(draft, unique_id) && (!card->apu || card->xgmi_to_cpu))
            card->unique_id = scramble((uint64_t)card->device_id << 32 | (i + 1));
        while (card->unique_id && unique_id_is_taken(recipe, i)) {
            if (recipe->captured_cpu_count)
                break;
            if (!draft->is_copy)
                return PROFILE_FAIL(error, "GPU %u: unique_id: another GPU has the same", i);
            card->unique_id++;
        }
    }
    return true;
}

/* Cards of one model that follow each other share a hive, as far as it has room. */
static void assign_hives(struct recipe *recipe)
{
    for (unsigned first = 0, size; first < recipe->card_count; first += size) {
        struct draft *cards = &recipe->cards[first];
        const struct card *card = &cards->card;
        size = 1;
        if (card->hive_id)
            continue;
        while (size < card->xgmi_hive_size && first + size < recipe->card_count &&
               !cards[size].card.hive_id && cards[size].card.xgmi_hive_size > 1 &&
               cards[size].card.target == card->target &&
               cards[size].card.device_id == card->device_id)
            size++;
        if (size == 1 && draft_partition_count(cards) == 1 && !card->xgmi_to_cpu)
            continue;
        for (unsigned i = 0; i < size; i++)
            cards[i].card.hive_id = scramble(~(uint64_t)first);
    }
}

bool recipe_assign_ids(struct recipe *recipe, const struct host *host, struct profile_error *error)
{
    for (size_t i = 0; i < ARRAY_SIZE(identities); i++) {
        if (!assign(recipe, &identities[i], host, error))
            return false;
    }
    if (!recipe->captured_cpu_count)
        assign_hives(recipe);
    return assign_unique_ids(recipe, error);
}
