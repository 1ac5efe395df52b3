/* The families of instructions. Each returns false if t->instruction is none of its own. */
#pragma once

#include "kmd/shader/translate/translator.h"

bool translate_scalar_alu(struct translator *t);
bool translate_scalar_float(struct translator *t);
bool translate_control(struct translator *t);
bool translate_barrier(struct translator *t);
bool translate_ordering(struct translator *t);
bool translate_system(struct translator *t);
bool translate_indexing(struct translator *t);
bool translate_scalar_memory(struct translator *t);
bool translate_vector_alu(struct translator *t);
bool translate_dual(struct translator *t);
bool translate_compare(struct translator *t);
bool translate_packed(struct translator *t);
bool translate_interpolation(struct translator *t);
bool translate_irregular(struct translator *t);
bool translate_scaled_conversion(struct translator *t);
bool translate_cross_lane(struct translator *t);
bool translate_matrix(struct translator *t);
bool translate_vector_memory(struct translator *t);
bool translate_typed_buffer(struct translator *t);
bool translate_image(struct translator *t);
bool translate_special_transfer(struct translator *t);
bool translate_data_share(struct translator *t);

/* Tells the operations of the instruction just translated which counters it adds to. */
void assign_counters(struct translator *t, unsigned first_op);
