/* The code objects that the runtime has loaded, by the list that it keeps for debuggers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_object {
    uint64_t base; /* what is added to the addresses in its ELF file */
    uint64_t uri;  /* the address of a string */
};

/* list is the address of the runtime's struct r_debug, or zero. */
void code_objects_set_list(uint64_t list);
bool code_objects_are_listed(void);

/* The one that is loaded last below address. */
bool code_object_at(uint64_t address, struct code_object *object);

/* Its ELF file, to free; NULL if that cannot be read any more. */
char *code_object_read(struct code_object object, size_t *size);

/* Traces those that are new since the last call. */
void trace_new_code_objects(void);
