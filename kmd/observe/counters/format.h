/* The counters as JSON. */
#pragma once

#include <stdio.h>

#include "kmd/observe/counters/kernel_counters.h"
#include "kmd/observe/options.h"

#define COUNTERS_FILE_START "{\"writer\": \"libkmd\", \"format\": \"counters\""
#define MAX_COUNTERS_FILE_SIZE (64 * MIB)

/* A number in the file. */
struct counter_key {
    char group[16]; /* the object that holds it; empty for the kernel's own */
    char key[24];
    unsigned field;
};

/* The index-th in the file's order; false past the last. */
bool counter_key_at(unsigned index, struct counter_key *key);

void print_counters(FILE *out, const struct kernel_list *list);

/* Adds what a file's text holds to the list. */
bool parse_counters(const char *text, size_t size, struct kernel_list *list,
                    struct refusal *refusal);
