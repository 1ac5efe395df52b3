#include "kmd/kfd/code_objects.h"

#include "kmd/base/log.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/gpu/memory/heap.h"

#include <link.h>
#include <stdlib.h>

/* The runtime changes the list without a lock of ours, so a walk might never reach its end. */
#define MAX_CODE_OBJECTS 4096

struct entry {
    uint64_t base, name;
};

static atomic_flag busy = ATOMIC_FLAG_INIT;
static struct entry *known;
static size_t known_count;

static void trace_entry(struct entry entry)
{
    char uri[512] = "";
    /* In two parts, as the page after the name may not be there. */
    size_t first = min_u64(sizeof uri - 1, GPU_PAGE_SIZE - entry.name % GPU_PAGE_SIZE);
    if (copy_from_user(uri, entry.name, first) == 0)
        copy_from_user(uri + first, entry.name + first, sizeof uri - 1 - first);
    trace("code object loaded at %#lx: %s", entry.base, uri);
}

/* Objects keep their order, so each search goes on from where the last one succeeded. */
static bool is_known(struct entry entry, size_t *from)
{
    for (size_t i = *from; i < known_count; i++) {
        if (known[i].base == entry.base && known[i].name == entry.name) {
            *from = i + 1;
            return true;
        }
    }
    return false;
}

void trace_new_code_objects(uint64_t list)
{
    struct r_debug head;
    if (!list || !trace_enabled() || copy_from_user(&head, list, sizeof head) ||
        head.r_state != RT_CONSISTENT || atomic_flag_test_and_set(&busy))
        return;

    struct entry *present = calloc(MAX_CODE_OBJECTS, sizeof *present);
    size_t count = 0;
    size_t from = 0;
    struct link_map link = {.l_next = head.r_map};
    while (present && count < MAX_CODE_OBJECTS && link.l_next &&
           copy_from_user(&link, (uintptr_t)link.l_next, sizeof link) == 0) {
        present[count] = (struct entry){link.l_addr, (uintptr_t)link.l_name};
        if (!is_known(present[count], &from))
            trace_entry(present[count]);
        count++;
    }
    free(known);
    known = present;
    known_count = count;
    atomic_flag_clear(&busy);
}
