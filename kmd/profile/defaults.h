/* What the files that fill in a card's defaults share. */
#pragma once

#include "kmd/profile/recipe.h"

/* For a function that has draft, and card as its card. */
#define DEFAULT(field, value) (card->field = SET_BY(draft, field) ? card->field : (value))

/* The keys of the modelled clock. All others must be complete. */
void complete_timing(struct draft *draft);
