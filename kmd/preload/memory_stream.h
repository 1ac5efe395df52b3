/*
 * Streams that read a file of the tree with no descriptor, until somebody asks for one. A runtime
 * opens thousands of files in the topology as it starts, and a memfd for each would be most of
 * that.
 */
#pragma once

#include "kmd/preload/route.h"

#include <stdio.h>

/* route must end at a file of the tree. flags are those of open(2). */
FILE *memory_stream_open(const struct route *route, int flags);

/* NULL for any other stream. */
struct memory_stream *memory_stream_of(FILE *stream);

/* The descriptor from which it reads from now on, or -1 with errno set. */
int memory_stream_descriptor(struct memory_stream *memory);

/* freopen for a memory stream, which libc's next cannot take as it is. */
FILE *memory_stream_reopen(struct memory_stream *memory, __typeof__(freopen) *next,
                           const char *path, const char *mode);
