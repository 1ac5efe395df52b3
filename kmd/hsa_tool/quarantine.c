#include "kmd/hsa_tool/quarantine.h"

#include <pthread.h>
#include <sys/mman.h>

#include "kmd/base/util.h"

#define MAX_BYTES (256 * MIB)
#define MAX_BLOCKS 4096
#define ADDRESS_DISCOUNT 4096 /* so many bytes of addresses count as one of memory */

struct block {
    void *pointer;
    uint64_t size, weight;
    releaser *release;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block blocks[MAX_BLOCKS];
static uint64_t first, end, held_bytes;

/* Needs the lock. */
static void release_oldest(void)
{
    struct block block = blocks[first++ % MAX_BLOCKS];
    held_bytes -= block.weight;
    block.release(block.pointer, block.size);
}

static void hold(struct block block)
{
    pthread_mutex_lock(&lock);
    while (first != end && (held_bytes + block.weight > MAX_BYTES || end - first == MAX_BLOCKS))
        release_oldest();
    blocks[end++ % MAX_BLOCKS] = block;
    held_bytes += block.weight;
    pthread_mutex_unlock(&lock);
}

static void unmap(void *pointer, uint64_t size)
{
    munmap(pointer, size);
}

void quarantine_add(void *pointer, uint64_t size, releaser *release)
{
    if (size <= MAX_BYTES) {
        hold((struct block){pointer, size, size, release});
        return;
    }
    /* Of a larger block only the addresses are held, so that a use of it faults. */
    release(pointer, size);
    void *addresses =
        mmap(pointer, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (addresses == pointer)
        hold((struct block){pointer, size, size / ADDRESS_DISCOUNT, unmap});
    else if (addresses != MAP_FAILED)
        unmap(addresses, size);
}

bool quarantine_empty(void)
{
    pthread_mutex_lock(&lock);
    bool had_any = first != end;
    while (first != end)
        release_oldest();
    pthread_mutex_unlock(&lock);
    return had_any;
}

void quarantine_forget(void)
{
    pthread_mutex_lock(&lock);
    first = end = held_bytes = 0;
    pthread_mutex_unlock(&lock);
}
