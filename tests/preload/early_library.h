/* A library whose constructor runs before that of any preloaded one, and uses the wrappers. */
#pragma once

struct early_results {
    void *mapping;
    void *mapping_of_thread;
    int kfd;
};

extern struct early_results early_results;
