#include "tests/preload/early_library.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>

struct early_results early_results;

static void *map_page(void *unused)
{
    (void)unused;
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((constructor)) static void start_early(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, map_page, NULL);
    early_results.mapping = map_page(NULL);
    pthread_join(thread, &early_results.mapping_of_thread);
    early_results.kfd = open("/dev/kfd", O_RDWR);
}
