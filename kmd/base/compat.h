/* What the headers of glibc 2.28 and Linux 4.18, the oldest that libkmd is built with, lack. */
#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>

#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#endif

#ifndef SYS_close_range
#define SYS_close_range 436
#endif
