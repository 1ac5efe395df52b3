/* Lends idle worker threads to a thread that has work to share. */
#pragma once

#include "kmd/shader/shader.h"

struct pool_job {
    void (*run)(void *context); /* returns when there is nothing left for one more thread to do */
    void *context;
    /* The rest is the pool's, under its lock. */
    struct pool_job *next;
    unsigned wanted, running;
};

unsigned pool_thread_count(const struct shader_pool *pool);

/* Has up to helpers workers call job->run as they become idle. */
void pool_offer(struct shader_pool *pool, struct pool_job *job, unsigned helpers);

/* Takes an offer back, and waits for the workers that took it. */
void pool_withdraw(struct shader_pool *pool, struct pool_job *job);
