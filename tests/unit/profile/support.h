/* For tests that load profiles. In their text, ' stands for ". */
#pragma once

#include "kmd/base/util.h"
#include "kmd/profile/recipe.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Two NUMA nodes at a distance of 32, with no PCI bus. */
extern const struct host two_socket_host;

/* These fail the test if the profile does not load. */
struct machine *load_builtin(const char *name, unsigned gpu_count);
struct machine *load_text(const char *text, unsigned gpu_count);

/* The profile is refused with a message that has expected in it. */
void assert_refused(const char *text, const char *expected);
void assert_contains(const char *text, const char *expected);

/* A setup and a teardown: the test runs in an empty directory, which is also TMPDIR. */
int enter_scratch(void **state);
int leave_scratch(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Makes the file's directories too. */
void write_file(const char *path, const char *text);
