/*
 * LLVM's symbolizer, as ROCm's libamd_comgr offers it, and the C++ library's demangler. HIP and
 * OpenCL programs have both already, and others get them with their first report.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* To free. It is the name itself if that is not mangled, and NULL only if memory is short. */
char *demangle(const char *name);

struct line_tables;

/* NULL if there is no libamd_comgr, or it refuses the ELF file. */
struct line_tables *line_tables_open(const char *file, size_t size);
void line_tables_close(struct line_tables *tables);

/* To free, or NULL: a line "FUNCTION at FILE:LINE:COLUMN" for each frame, the innermost first. */
char *line_tables_describe(struct line_tables *tables, uint64_t address);
