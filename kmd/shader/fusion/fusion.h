/* Replaces runs of simple steps in a hot block by steps of machine code made for them. */
#pragma once

#include "kmd/shader/wave.h"

/* One engine's machine code, and the room to make more. */
struct fuser;

/* NULL if out of memory, or if there is no code generator for width. */
struct fuser *fuser_create(enum lane_width width);
void fuser_destroy(struct fuser *fuser);

/* Forgets all code. */
void fuser_reset(struct fuser *fuser);

/*
 * Rewrites the count steps after the first of block, in place and from the first on. Steps that
 * cannot be fused, for whatever reason, stay as they are.
 */
void fuse_block(struct fuser *fuser, struct step *block, unsigned count, unsigned lanes);
