/* The privileges of the calling thread. */
#pragma once

#include <stdbool.h>

/* capability is a CAP_* of linux/capability.h. */
bool has_capability(unsigned capability);
