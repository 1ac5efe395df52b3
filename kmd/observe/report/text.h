/* Findings as people read them. One thread at a time. */
#pragma once

#include <stdio.h>

#include "kmd/observe/report/finding.h"
#include "kmd/observe/report/source.h"

/* Fills in an empty backtrace. It stays empty if the place is not known. */
void trace_place(const struct kernel_identity *kernel, const struct place *place,
                 struct backtrace *backtrace);

/* A line for each frame, after so many spaces. */
void print_place(FILE *out, int indent, const struct kernel_identity *kernel,
                 const struct place *place, const struct backtrace *backtrace);

/* "FUNCTION at FILE:LINE:COLUMN", or "FUNCTION+OFFSET". */
void print_frame(FILE *out, const struct frame *frame);
