/*
 * Converts the elements of typed buffers and images. Memory has channels and registers have
 * components: integers for the integer formats, and otherwise f32.
 */
#pragma once

#include "kmd/shader/isa/buffer_formats.h"

/* What a component gets. SELECT_X is the first of the four channels. */
enum {
    SELECT_ZERO,
    SELECT_ONE,
    SELECT_X = 4,
};

struct element_type {
    struct buffer_format format;
    unsigned generation;
    unsigned size; /* bytes; zero if there is no such format */
    unsigned channels;
    uint8_t selects[4];
};

/* selects has three bits for each component, as the fourth word of any descriptor does. */
struct element_type element_type_of(const struct isa *isa, struct buffer_format format,
                                    uint32_t selects);
/* Each channel in its own component, and zero in the rest. */
uint32_t plain_selects(struct buffer_format format);

/* The number one, as a component. */
uint32_t unit_component(const struct element_type *type);

/* item is an element as memory has it. Unpacking includes selecting. */
void unpack_element(const struct element_type *type, const uint32_t item[4],
                    uint32_t components[4]);
void select_components(const struct element_type *type, const uint32_t channels[4],
                       uint32_t components[4]);
void pack_element(const struct element_type *type, const uint32_t components[4], uint32_t item[4]);

/* To and from the 16 bits that a D16 instruction has for a component. */
uint32_t narrow_component(const struct element_type *type, uint32_t component);
uint32_t widen_component(const struct element_type *type, uint32_t half);
