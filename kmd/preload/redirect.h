/*
 * Leads the lookups that pass over a preload to the wrappers all the same: dlsym on a library's
 * handle, as Python's ctypes does, and the imports of a library loaded with RTLD_DEEPBIND, as in
 * Julia. Both end in glibc's own symbol table, so this process's copy of it is given the wrappers'
 * addresses. No code changes, and what is already bound stays so.
 */
#pragma once

/* Call before each dlopen, with its arguments. Only the first call has work to do. Keeps errno. */
void redirect_libc_symbols(const char *file, int mode);
