/* Fences, for memory that the GPU and its clients reach with plain loads and stores. */
#pragma once

#include <stdatomic.h>

/* ThreadSanitizer refuses fences, and sees none of the order that they give. */
#ifdef __SANITIZE_THREAD__
#define host_fence(order) ((void)(order))
#else
#define host_fence(order) atomic_thread_fence(order)
#endif
