#include "kmd/kfd/events.h"

#include "kmd/base/host_pages.h"
#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/kfd/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>

#define FIRST_OTHER_ID ((uint32_t)1 << 30)
#define UNSIGNALLED UINT64_MAX
#define PAGE_BYTES (KFD_EVENT_SLOTS * sizeof(uint64_t))
#define SLOTS_BEFORE_MMAP 256
#define FIRST_VERSION_WITH_AGE 14
#define REPEATED_WAIT_DELAY (2 * MILLISECOND)

struct event {
    enum kfd_event_type type;
    bool auto_reset;
    bool signalled;
    uint64_t age;
    uint64_t reported_age; /* the last that a wait returned, or 0 */
    pthread_t reported_to;
    union kfd_event_payload exception;
    LIST_HEAD(, waiter) waiters;
};

/* One event of one wait. */
struct waiter {
    struct event *event; /* NULL once it is destroyed */
    atomic_uint *wakeups;
    bool activated;
    bool wants_age;
    bool was_waiting; /* not activated from the start */
    bool is_repeat;   /* activated only by an age that this thread has already been told */
    LIST_ENTRY(waiter) link;
};

bool events_init(struct event_table *table)
{
    /* Id 0 is never handed out: interrupts that are for no event carry it. */
    pthread_mutex_init(&table->lock, NULL);
    return handle_table_add(&table->signals, NULL, 1) == 0;
}

static void free_events(struct handle_table *events)
{
    for (uint32_t handle = 0; handle < events->count; handle++)
        free(handle_table_get(events, handle));
    handle_table_free(events);
}

void events_destroy(struct event_table *table)
{
    free_events(&table->signals);
    free_events(&table->others);
    if (table->page)
        buffer_put(table->page);
    pthread_mutex_destroy(&table->lock);
}

static struct handle_table *table_for(struct event_table *table, uint32_t id)
{
    return id & FIRST_OTHER_ID ? &table->others : &table->signals;
}

static struct event *find(struct event_table *table, uint32_t id)
{
    return handle_table_get(table_for(table, id), id & ~FIRST_OTHER_ID);
}

static _Atomic uint64_t *slot(const struct event_table *table, uint32_t id)
{
    return (_Atomic uint64_t *)table->page->host + id;
}

static void install_page(struct event_table *table, struct buffer *page, uint32_t usable_slots)
{
    table->page = page;
    table->usable_slots = usable_slots;
    for (uint32_t id = 0; id < KFD_EVENT_SLOTS; id++)
        atomic_store_explicit(slot(table, id), UNSIGNALLED, memory_order_relaxed);
}

static int adopt_page(struct kfd_process *process, uint64_t handle)
{
    const struct allocation *allocation = allocation_find(process, handle);
    if (process->events.page || !allocation || allocation->buffer->kind == BUFFER_USER_PAGES ||
        allocation->buffer->size < PAGE_BYTES)
        return -EINVAL;
    install_page(&process->events, buffer_get(allocation->buffer), KFD_EVENT_SLOTS);
    process->events.page_handle = handle;
    return 0;
}

int events_map_page(struct event_table *table, struct map_request *request)
{
    if (!table->page || request->length > round_up_to_host_page(PAGE_BYTES))
        return -EINVAL;
    int error = buffer_map(table->page, request);
    if (!error) {
        uint64_t mapped_slots = round_up_to_host_page(request->length) / sizeof(uint64_t);
        table->usable_slots = (uint32_t)min_u64(mapped_slots, KFD_EVENT_SLOTS);
    }
    return error;
}

/* Returns the event's id. */
static int add_signal_event(struct kfd_process *process, struct event *event)
{
    struct event_table *table = &process->events;
    if (!table->page) {
        struct buffer *page;
        if (buffer_create(process->gpus[0].gpu, BUFFER_REGISTERS, PAGE_BYTES, &page))
            return -ENOMEM;
        install_page(table, page, SLOTS_BEFORE_MMAP);
    }
    int id = handle_table_add(&table->signals, event, table->usable_slots);
    if (id >= 0)
        *slot(table, (uint32_t)id) = UNSIGNALLED;
    return id;
}

static int add_other_event(struct event_table *table, struct event *event)
{
    int handle = handle_table_add(&table->others, event, FIRST_OTHER_ID);
    return handle < 0 ? handle : handle | (int)FIRST_OTHER_ID;
}

int kfd_create_event(struct kfd_process *process, struct kfd_create_event *args)
{
    struct event *event = malloc(sizeof *event);
    if (!event)
        return -ENOMEM;
    *event = (struct event){.type = args->event_type, .auto_reset = args->auto_reset, .age = 1};
    bool has_slot = event->type == KFD_EVENT_SIGNAL || event->type == KFD_EVENT_DEBUG;

    pthread_mutex_lock(&process->events.lock);
    int id = args->event_page_offset ? adopt_page(process, args->event_page_offset) : 0;
    if (id == 0)
        id = has_slot ? add_signal_event(process, event) : add_other_event(&process->events, event);
    pthread_mutex_unlock(&process->events.lock);
    if (id < 0) {
        free(event);
        return id;
    }
    args->event_id = args->event_trigger_data = (uint32_t)id;
    args->event_page_offset = has_slot ? kfd_mmap_offset(KFD_MMAP_EVENTS, 0) : 0;
    if (has_slot)
        args->event_slot_index = (uint32_t)id;
    return 0;
}

int kfd_destroy_event(struct kfd_process *process, struct kfd_event_id *args)
{
    struct event_table *table = &process->events;
    pthread_mutex_lock(&table->lock);
    struct event *event =
        handle_table_take(table_for(table, args->event_id), args->event_id & ~FIRST_OTHER_ID);
    if (event) {
        struct waiter *waiter;
        LIST_FOREACH(waiter, &event->waiters, link)
        {
            waiter->event = NULL;
            announce_change(waiter->wakeups);
        }
    }
    pthread_mutex_unlock(&table->lock);
    free(event);
    return event ? 0 : -EINVAL;
}

/* An auto-reset event is used up by those who are waiting, if there are any. */
static void set(struct event *event)
{
    event->signalled = !event->auto_reset;
    event->age++;
    bool awaited = false;
    struct waiter *waiter;
    LIST_FOREACH(waiter, &event->waiters, link)
    {
        awaited |= waiter->was_waiting;
        waiter->activated = true;
        announce_change(waiter->wakeups);
    }
    event->signalled |= !awaited;
}

static int change_from_cpu(struct event_table *table, uint32_t id, bool signalled)
{
    pthread_mutex_lock(&table->lock);
    struct event *event = find(table, id);
    bool allowed = event && event->type == KFD_EVENT_SIGNAL;
    if (allowed && signalled)
        set(event);
    else if (allowed)
        event->signalled = false;
    pthread_mutex_unlock(&table->lock);
    return allowed ? 0 : -EINVAL;
}

int events_set(struct event_table *table, uint32_t id)
{
    return change_from_cpu(table, id, true);
}

int kfd_set_event(struct kfd_process *process, struct kfd_event_id *args)
{
    return change_from_cpu(&process->events, args->event_id, true);
}

int kfd_reset_event(struct kfd_process *process, struct kfd_event_id *args)
{
    return change_from_cpu(&process->events, args->event_id, false);
}

static bool set_if_slot_written(struct event_table *table, uint32_t id)
{
    struct event *event = handle_table_get(&table->signals, id);
    if (!event || atomic_exchange(slot(table, id), UNSIGNALLED) == UNSIGNALLED)
        return false;
    set(event);
    return true;
}

void events_interrupt(struct event_table *table, uint32_t id)
{
    pthread_mutex_lock(&table->lock);
    if (!set_if_slot_written(table, id)) {
        for (id = 1; id < table->signals.count; id++)
            set_if_slot_written(table, id);
    }
    pthread_mutex_unlock(&table->lock);
}

void events_raise(struct event_table *table, enum kfd_event_type type,
                  union kfd_event_payload payload)
{
    pthread_mutex_lock(&table->lock);
    for (uint32_t handle = 0; handle < table->others.count; handle++) {
        struct event *event = handle_table_get(&table->others, handle);
        if (event && event->type == type) {
            event->exception = payload;
            set(event);
        }
    }
    pthread_mutex_unlock(&table->lock);
}

struct wait {
    struct kfd_process *process;
    struct kfd_wait_events *args;
    struct kfd_wait_entry *entries;
    struct waiter *waiters;
    atomic_uint wakeups;
};

static int enlist(struct wait *wait)
{
    bool has_ages = wait->process->system->machine->kfd_minor_version >= FIRST_VERSION_WITH_AGE;
    for (uint32_t i = 0; i < wait->args->num_events; i++) {
        struct event *event = find(&wait->process->events, wait->entries[i].event_id);
        if (!event)
            return -EINVAL;
        uint64_t last_age = wait->entries[i].payload.last_event_age;
        struct waiter *waiter = &wait->waiters[i];
        waiter->event = event;
        waiter->wakeups = &wait->wakeups;
        waiter->wants_age = has_ages && event->type == KFD_EVENT_SIGNAL && last_age;
        waiter->activated = event->signalled || (waiter->wants_age && last_age != event->age);
        waiter->was_waiting = !waiter->activated;
        waiter->is_repeat = waiter->activated && !event->signalled &&
                            event->reported_age == event->age &&
                            pthread_equal(event->reported_to, pthread_self());
        event->signalled &= !event->auto_reset;
        LIST_INSERT_HEAD(&event->waiters, waiter, link);
    }
    return 0;
}

static enum kfd_wait_result test(const struct wait *wait)
{
    bool all_activated = true;
    for (uint32_t i = 0; i < wait->args->num_events; i++) {
        if (!wait->waiters[i].event)
            return KFD_WAIT_FAIL;
        if (wait->waiters[i].activated && !wait->args->wait_for_all)
            return KFD_WAIT_COMPLETE;
        all_activated &= wait->waiters[i].activated;
    }
    return all_activated ? KFD_WAIT_COMPLETE : KFD_WAIT_TIMEOUT;
}

/* Gives up both locks while it sleeps. */
static int sleep_until_woken(struct wait *wait, uint64_t deadline)
{
    struct kfd_process *process = wait->process;
    unsigned seen = wait->wakeups;
    pthread_mutex_unlock(&process->events.lock);
    gpu_system_unlock(process->system);
    int status = wait_for_change(&wait->wakeups, seen, deadline);
    gpu_system_lock(process->system);
    pthread_mutex_lock(&process->events.lock);
    return status;
}

/*
 * ROCr's thread of signal handlers loses the ages when it drops duplicates from its list of events,
 * and then repeats a wait that ends at once for as long as a kernel runs. It does so on a card too,
 * but here it takes a core from that kernel. So a wait that has nothing new to report is answered
 * late, or as soon as one of its events is set. The answer is the same.
 */
static void delay_if_repeated(struct wait *wait)
{
    if (!wait->args->timeout || !wait->args->num_events || test(wait) != KFD_WAIT_COMPLETE)
        return;
    for (uint32_t i = 0; i < wait->args->num_events; i++) {
        if (wait->waiters[i].activated && !wait->waiters[i].is_repeat)
            return;
    }
    uint64_t delay = min_u64(REPEATED_WAIT_DELAY, wait->args->timeout * MILLISECOND);
    sleep_until_woken(wait, monotonic_now() + delay);
}

/* After a signal, the timeout is what is left of it. */
static int sleep_until_decided(struct wait *wait)
{
    struct kfd_wait_events *args = wait->args;
    uint64_t deadline = args->timeout == KFD_WAIT_FOREVER
                            ? NO_DEADLINE
                            : monotonic_now() + args->timeout * MILLISECOND;
    int status = args->timeout ? 0 : -ETIMEDOUT;
    while ((args->wait_result = test(wait)) == KFD_WAIT_TIMEOUT && !status)
        status = sleep_until_woken(wait, deadline);
    if (args->wait_result != KFD_WAIT_TIMEOUT || status != -EINTR)
        return args->wait_result == KFD_WAIT_FAIL ? -EIO : 0;
    if (deadline != NO_DEADLINE)
        args->timeout = (uint32_t)((deadline - min_u64(deadline, monotonic_now())) / MILLISECOND);
    return -EINTR;
}

static int report_age(struct event *event, uint64_t payload)
{
    event->reported_age = event->age;
    event->reported_to = pthread_self();
    return copy_to_user(payload, &event->age, sizeof event->age);
}

static int report(const struct wait *wait)
{
    int error = 0;
    for (uint32_t i = 0; i < wait->args->num_events && !error; i++) {
        const struct waiter *waiter = &wait->waiters[i];
        struct event *event = waiter->event;
        uint64_t payload = wait->args->events_ptr + i * sizeof *wait->entries;
        if (!event)
            error = -EINVAL;
        else if (waiter->activated && waiter->wants_age)
            error = report_age(event, payload);
        else if (waiter->activated &&
                 (event->type == KFD_EVENT_MEMORY || event->type == KFD_EVENT_HW_EXCEPTION))
            error = copy_to_user(payload, &event->exception, sizeof event->exception);
    }
    return error;
}

/* An interrupted wait will be repeated, so it gives back the events that it has used up. */
static void delist(struct wait *wait, bool interrupted)
{
    for (uint32_t i = 0; i < wait->args->num_events; i++) {
        struct waiter *waiter = &wait->waiters[i];
        if (!waiter->event)
            continue;
        LIST_REMOVE(waiter, link);
        if (interrupted && waiter->activated && waiter->event->auto_reset)
            set(waiter->event);
    }
}

int kfd_wait_events(struct kfd_process *process, struct kfd_wait_events *args)
{
    struct wait wait = {.process = process, .args = args};
    if (args->num_events <= KFD_EVENT_SLOTS)
        wait.waiters = calloc(args->num_events + 1, sizeof *wait.waiters);
    int error = wait.waiters ? duplicate_from_user(&wait.entries, args->events_ptr,
                                                   args->num_events, sizeof *wait.entries)
                             : -ENOMEM;
    if (!error) {
        pthread_mutex_lock(&process->events.lock);
        error = enlist(&wait);
        if (!error) {
            delay_if_repeated(&wait);
            error = sleep_until_decided(&wait);
        }
        if (!error && args->wait_result == KFD_WAIT_COMPLETE)
            error = report(&wait);
        delist(&wait, error == -EINTR);
        pthread_mutex_unlock(&process->events.lock);
    }
    if (error)
        args->wait_result = KFD_WAIT_FAIL;
    free(wait.entries);
    free(wait.waiters);
    return error;
}
