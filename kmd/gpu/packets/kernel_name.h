/* A kernel's name, from the symbol table that a loader leaves in GPU memory with its code. */
#pragma once

#include "kmd/gpu/memory/vm.h"

/* False if the descriptor at kernel_object is in no loaded code object. A long name is cut. */
bool kernel_name(struct vm *vm, uint64_t kernel_object, char *name, size_t size);

/* What a kernel with no name is called, before its address. */
#define UNNAMED_KERNEL_PREFIX "kernel@"

/* Of its code, up to the first s_endpgm. */
uint64_t hash_kernel(struct vm *vm, uint64_t entry);
