/*
 * What surrounds a vector operation: selecting, converting and modifying its sources, and placing
 * its result.
 */
#pragma once

#include "kmd/shader/translate/translator.h"

/* Inside an operation, F16 is an f32, and U16 and I16 are extended to 32 bits. */
enum type {
    NONE,
    B32,
    F32,
    F16,
    H16, /* 16 bits that are not converted, but take f16 constants and modifiers */
    U16,
    I16,
    F64,
    U64,
    I64,
};

enum denormals {
    DENORMALS_BY_MODE,
    DENORMALS_FLUSHED,
    DENORMALS_KEPT
};

/* Stands for the destination where a source's number is asked for. */
#define DESTINATION 3

static inline bool is_16_bit(enum type type)
{
    return type >= F16 && type <= I16;
}

static inline bool is_real(enum type type)
{
    return type == F16 || type == F32 || type == F64;
}

static inline unsigned words_in(enum type type)
{
    return type >= F64 ? 2 : 1;
}

enum rounding rounding_of(const struct translator *t, enum type type);
/* direction is DENORMAL_INPUTS or DENORMAL_OUTPUTS. */
bool keeps_denormals(const struct translator *t, enum type type, unsigned direction);
/* The same question, for an operation that may have a rule of its own. */
bool flushes(const struct translator *t, enum type type, enum denormals denormals,
             unsigned direction);
/* Otherwise arithmetic lets a signalling NaN through as it is. */
bool quiets_nan(const struct translator *t);
/* The host rounds to nearest, except between these two. */
void begin_rounding(struct translator *t, enum rounding rounding);
void end_rounding(struct translator *t, enum rounding rounding);

/* Source n as its registers hold it, after indexing and DPP. */
struct operand fetch_source(struct translator *t, unsigned n, unsigned code, enum type type);

/* Bits of an operand, extended to 32. */
struct operand extract(struct translator *t, struct operand operand, unsigned shift, unsigned width,
                       bool is_signed);

/* An operand as operations take it. A 16-bit one is found shift bits up. */
struct operand unpack(struct translator *t, struct operand operand, enum type type, unsigned shift,
                      enum denormals denormals);

/* These take an unpacked operand. */
struct operand flush(struct translator *t, struct operand operand, enum type type);
struct operand flush_source(struct translator *t, struct operand operand, enum type type,
                            enum denormals denormals);
struct operand absolute(struct translator *t, struct operand operand, enum type type);
struct operand negate(struct translator *t, struct operand operand, enum type type);

/* Source n with all that the encoding asks for, apart from abs and neg. */
struct operand read_source(struct translator *t, unsigned n, unsigned code, enum type type,
                           enum denormals denormals);

/* The same, with abs and neg. */
struct operand read_modified(struct translator *t, unsigned n, enum type type,
                             enum denormals denormals);

/* Writes a repacked result to the part of the destination that the encoding selects. */
void write_result(struct translator *t, struct operand value, enum type type);

/* Writes to the bits of the destination under mask. */
void write_field(struct translator *t, unsigned code, struct operand value, uint32_t mask);
