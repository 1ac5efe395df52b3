/* The two halves of kmd report. */
#pragma once

#include "kmd/observe/counters/format.h"

void print_counter_table(const struct kernel_list *kernels);

struct gate {
    bool is_set;
    double percent;
    bool watches[FIELD_KINDS];
};

/* False if a counter that the gate watches has grown by more than it allows. */
bool print_counter_changes(const struct kernel_list *before, const struct kernel_list *after,
                           const struct gate *gate);

struct counter_name {
    char text[sizeof(struct counter_key)];
};

/* Such as "bytes.global_read". */
struct counter_name counter_name(const struct counter_key *key);

/* Its name, and its target if the list has several, with no character that a terminal acts on. */
void print_kernel_name(const struct kernel_list *list, const struct kernel_counters *kernel);
