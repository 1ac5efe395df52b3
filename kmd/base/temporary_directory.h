/*
 * HIP and OpenCL compile kernels of their own as they start, in a temporary directory. HIP crashes
 * if it cannot write there.
 */
#pragma once

/* The one that their compiler will use. */
const char *compiler_temporary_directory(void);

/* The first of that one, /tmp and /dev/shm that is writable, or NULL. */
const char *writable_temporary_directory(void);
