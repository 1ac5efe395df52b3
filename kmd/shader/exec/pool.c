#include "kmd/shader/exec/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "kmd/base/thread.h"

/* With more threads than this, two of them on one core cost little, and steering costs more. */
#define MOST_STEERED_THREADS 4

struct shader_pool {
    unsigned thread_count;
    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t offered, finished;
    struct pool_job *jobs;
    bool closing;
    unsigned worker_count;
    int avoided_cpu; /* by all workers, or -1 */
    pthread_t workers[];
};

static void *work(void *argument)
{
    struct shader_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct pool_job *job = pool->jobs;
        while (job && !job->wanted)
            job = job->next;
        if (!job) {
            pthread_cond_wait(&pool->offered, &pool->lock);
            continue;
        }
        job->wanted--;
        job->running++;
        pthread_mutex_unlock(&pool->lock);
        job->run(job->context);
        pthread_mutex_lock(&pool->lock);
        if (--job->running == 0)
            pthread_cond_broadcast(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* A launch finishes on any number of threads, so one that cannot start is no error. */
static void start_workers(struct shader_pool *pool, unsigned count)
{
    while (pool->worker_count < count &&
           start_thread(&pool->workers[pool->worker_count], "kmd-shader", work, pool) == 0)
        pool->worker_count++;
    pool->avoided_cpu = -1;
}

/*
 * While HIP's caller spins, no core may be idle. Linux then tends to wake a worker on the core of
 * the thread that woke it, and leaves a whole core to the spinning.
 */
static void steer_workers_away(struct shader_pool *pool)
{
    int cpu = sched_getcpu();
    if (cpu < 0 || cpu == pool->avoided_cpu || pool->thread_count > MOST_STEERED_THREADS)
        return;
    pool->avoided_cpu = cpu;
    cpu_set_t others;
    if (sched_getaffinity(0, sizeof others, &others) < 0)
        return;
    CPU_CLR(cpu, &others);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_setaffinity_np(pool->workers[i], sizeof others, &others);
}

struct shader_pool *shader_pool_create(unsigned thread_count)
{
    struct shader_pool *pool = calloc(1, sizeof(*pool) + thread_count * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->thread_count = thread_count ? thread_count : 1;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->offered, NULL);
    pthread_cond_init(&pool->finished, NULL);
    return pool;
}

void shader_pool_destroy(struct shader_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->worker_count; i++)
        pthread_join(pool->workers[i], NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->offered);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

unsigned pool_thread_count(const struct shader_pool *pool)
{
    return pool->thread_count;
}

void pool_offer(struct shader_pool *pool, struct pool_job *job, unsigned helpers)
{
    pthread_mutex_lock(&pool->lock);
    job->wanted = helpers < pool->thread_count ? helpers : pool->thread_count - 1;
    job->running = 0;
    job->next = pool->jobs;
    pool->jobs = job;
    if (pool->worker_count < job->wanted)
        start_workers(pool, job->wanted);
    if (job->wanted)
        steer_workers_away(pool);
    for (unsigned i = 0; i < job->wanted; i++)
        pthread_cond_signal(&pool->offered);
    pthread_mutex_unlock(&pool->lock);
}

void pool_withdraw(struct shader_pool *pool, struct pool_job *job)
{
    pthread_mutex_lock(&pool->lock);
    struct pool_job **link = &pool->jobs;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    while (job->running)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
