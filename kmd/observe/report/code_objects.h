/* The code objects that the runtime has loaded, by the list that it keeps for debuggers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_object {
    uint64_t base; /* what is added to the addresses in its ELF file */
    uint64_t uri;  /* the address of a string */
};

/* The runtime changes the list without a lock of ours, so a walk might never reach its end. */
#define MAX_CODE_OBJECTS 4096

struct code_object_list {
    size_t count;
    struct code_object objects[MAX_CODE_OBJECTS]; /* in the order of loading */
};

/* list is the address of the runtime's struct r_debug, or zero. */
void code_objects_set_list(uint64_t list);
bool code_objects_are_listed(void);

/* To free. NULL if there is no list, or it keeps changing. */
struct code_object_list *code_objects_list(void);

/* The one that is loaded last below address. */
bool code_object_at(uint64_t address, struct code_object *object);

/* Its ELF file, to free; NULL if that cannot be read any more. */
char *code_object_read(struct code_object object, size_t *size);

/* Traces those that are new since the last call. */
void trace_new_code_objects(void);
