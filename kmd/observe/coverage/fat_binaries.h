/*
 * The code objects in the program's own file and in its libraries. HIP loads that of a translation
 * unit only when one of its kernels is used.
 */
#pragma once

#include "kmd/base/byte_view.h"
#include "kmd/observe/coverage/names.h"
#include "kmd/profile/profile.h"

/* The bytes last only for the call. */
typedef void code_object_visitor(struct byte_view code_object);

/* Shows those for the machine's GPUs that are not compressed, in the files that are not yet in
 * seen. */
void visit_fat_binaries(const struct machine *machine, struct names *seen,
                        code_object_visitor *visit);
