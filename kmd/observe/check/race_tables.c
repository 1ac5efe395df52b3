/* Keeps the tables of finished dispatches, whose pages are costly to get again. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kmd/observe/check/race.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct race_tables *unused;

static struct race_tables *create_tables(void)
{
    struct race_tables *tables =
        mmap(NULL, sizeof *tables, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (tables == MAP_FAILED)
        return NULL;
    pthread_mutex_init(&tables->sites.lock, NULL);
    if (global_history_init(&tables->history))
        return tables;
    munmap(tables, sizeof *tables);
    return NULL;
}

struct race_tables *race_tables_take(uint64_t wave_count)
{
    pthread_mutex_lock(&lock);
    struct race_tables *tables = unused;
    if (tables)
        unused = tables->next_unused;
    pthread_mutex_unlock(&lock);
    if (!tables && !(tables = create_tables()))
        return NULL;

    memset(&tables->clocks, 0, sizeof tables->clocks);
    memset(tables->unfinished_stores, 0, sizeof tables->unfinished_stores);
    global_history_forget(&tables->history);
    site_table_clear(&tables->sites);
    tables->clocks.logs = calloc(wave_count, sizeof *tables->clocks.logs);
    if (tables->clocks.logs)
        return tables;
    race_tables_return(tables);
    return NULL;
}

void race_tables_return(struct race_tables *tables)
{
    free(tables->clocks.logs);
    pthread_mutex_lock(&lock);
    tables->next_unused = unused;
    unused = tables;
    pthread_mutex_unlock(&lock);
}

void race_tables_forget_parent(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
