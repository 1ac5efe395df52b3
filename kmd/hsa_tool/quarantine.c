#include "kmd/hsa_tool/quarantine.h"

#include <pthread.h>

#include "kmd/base/util.h"

#define MAX_BYTES (256 * MIB)
#define MAX_BLOCKS 4096

struct block {
    void *pointer;
    uint64_t size;
    releaser *release;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct block blocks[MAX_BLOCKS];
static uint64_t first, end, held_bytes;

/* Needs the lock. */
static void release_oldest(void)
{
    struct block block = blocks[first++ % MAX_BLOCKS];
    held_bytes -= block.size;
    block.release(block.pointer, block.size);
}

void quarantine_add(void *pointer, uint64_t size, releaser *release)
{
    if (size > MAX_BYTES) {
        release(pointer, size);
        return;
    }
    pthread_mutex_lock(&lock);
    while (held_bytes + size > MAX_BYTES || end - first == MAX_BLOCKS)
        release_oldest();
    blocks[end++ % MAX_BLOCKS] = (struct block){pointer, size, release};
    held_bytes += size;
    pthread_mutex_unlock(&lock);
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
