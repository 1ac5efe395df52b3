/* The keys that describe a card: one table reads, checks and prints them. */
#pragma once

#include "kmd/profile/json.h"
#include "kmd/profile/text.h"

#include <stddef.h>

/* A card while its profiles are being read. */
struct draft {
    struct card card;
    /* At the offset of each field, the number of the layer that last set it; 0 if none did. */
    uint8_t set_by[sizeof(struct card)];
    uint8_t layer;
    bool is_copy; /* of an earlier card, so its ids are only where to start counting */
    bool differs_from_capture;
    const struct captured_node *nodes; /* one for each partition, or NULL */
};

#define SET_BY(draft, field) ((draft)->set_by[offsetof(struct card, field)])

/* Sets the key to a number that is not from a profile's own key, and checks it all the same. */
bool draft_set(struct draft *draft, const char *key, uint64_t value, struct profile_error *error);

/* The same for a string. */
bool draft_set_text(struct draft *draft, const char *key, const char *text,
                    struct profile_error *error);

/* Sets each card key that object has, as one layer. Other keys are left to the caller. */
bool draft_apply(struct draft *draft, const cJSON *object, struct profile_error *error);

/* The card keys in order; NULL past the last. */
const char *card_key_name(unsigned index);

/* Writes each key on a line of its own, with commas between them. */
void card_print(const struct card *card, const char *indent, FILE *out);
