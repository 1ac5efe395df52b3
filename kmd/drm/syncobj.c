#include "kmd/drm/syncobj.h"

#include "kmd/base/user_memory.h"
#include "kmd/base/util.h"
#include "kmd/base/wait.h"
#include "kmd/drm/eventfd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* An eventfd to signal, once, when its object reaches a point. */
struct notification {
    struct notification *next;
    uint64_t point;
    int eventfd;
};

/* It is a device_file so that a descriptor can stand for it; handles hold references too. */
struct syncobj {
    struct device_file file;
    bool has_fence;
    uint64_t point;
    struct notification *notifications;
};

/* Objects named in a user's array, each held while the call may sleep. */
struct syncobj_list {
    struct syncobj **objects;
    uint64_t *points;
    uint32_t count;
};

static atomic_uint changes;

static void remove_notification(struct notification **link)
{
    struct notification *notification = *link;
    *link = notification->next;
    eventfd_release(notification->eventfd);
    free(notification);
}

static void release(struct device_file *file)
{
    struct syncobj *syncobj = CONTAINER_OF(file, struct syncobj, file);
    while (syncobj->notifications)
        remove_notification(&syncobj->notifications);
    free(syncobj);
}

static const struct device_operations operations = {.release = release};

static struct syncobj *hold(struct syncobj *syncobj)
{
    syncobj->file.references++;
    return syncobj;
}

struct syncobj *syncobj_find(const struct drm_file *file, uint32_t handle)
{
    return handle_table_get(&file->syncobjs, handle - 1);
}

static bool has_reached(const struct syncobj *syncobj, uint64_t point)
{
    return syncobj->has_fence && syncobj->point >= point;
}

static void send_notifications(struct syncobj *syncobj)
{
    for (struct notification **link = &syncobj->notifications; *link;) {
        if (has_reached(syncobj, (*link)->point)) {
            eventfd_signal((*link)->eventfd);
            remove_notification(link);
        } else {
            link = &(*link)->next;
        }
    }
}

void syncobj_signal_point(struct syncobj *syncobj, uint64_t point)
{
    syncobj->has_fence = true;
    syncobj->point = point ? max_u64(syncobj->point, point) : 0;
    announce_change(&changes);
    send_notifications(syncobj);
}

/* Takes over the reference. */
static int add_handle(struct drm_file *file, struct syncobj *syncobj, uint32_t *handle)
{
    int slot = handle_table_add(&file->syncobjs, syncobj, INT32_MAX);
    if (slot < 0) {
        device_file_put(&syncobj->file);
        return slot;
    }
    *handle = (uint32_t)slot + 1;
    return 0;
}

int drm_syncobj_create(struct drm_file *file, struct drm_syncobj_create *args)
{
    if (args->flags & ~(uint32_t)DRM_SYNCOBJ_CREATE_SIGNALED)
        return -EINVAL;
    struct syncobj *syncobj = malloc(sizeof *syncobj);
    if (!syncobj)
        return -ENOMEM;
    *syncobj = (struct syncobj){.file = {.operations = &operations, .references = 1},
                                .has_fence = args->flags != 0};
    return add_handle(file, syncobj, &args->handle);
}

int drm_syncobj_destroy(struct drm_file *file, struct drm_syncobj_destroy *args)
{
    struct syncobj *syncobj =
        args->pad ? NULL : handle_table_take(&file->syncobjs, args->handle - 1);
    if (!syncobj)
        return -EINVAL;
    device_file_put(&syncobj->file);
    return 0;
}

void syncobj_close_all(struct drm_file *file)
{
    for (uint32_t handle = 1; handle <= file->syncobjs.count; handle++)
        drm_syncobj_destroy(file, &(struct drm_syncobj_destroy){.handle = handle});
    handle_table_free(&file->syncobjs);
}

/* Flags ask for sync files, which only command submission would have a use for. */
int drm_syncobj_handle_to_fd(struct drm_file *file, struct drm_syncobj_handle *args)
{
    struct syncobj *syncobj = syncobj_find(file, args->handle);
    if (!syncobj || args->flags || args->pad)
        return -EINVAL;
    int fd = descriptor_install(&hold(syncobj)->file, O_CLOEXEC);
    if (fd < 0)
        return fd;
    args->fd = fd;
    return 0;
}

int drm_syncobj_fd_to_handle(struct drm_file *file, struct drm_syncobj_handle *args)
{
    struct device_file *found =
        args->flags || args->pad ? NULL : descriptor_get_kind(args->fd, &operations);
    return found ? add_handle(file, CONTAINER_OF(found, struct syncobj, file), &args->handle)
                 : -EINVAL;
}

static void close_list(struct syncobj_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        device_file_put(&list->objects[i]->file);
    free(list->objects);
    free(list->points);
}

/* points may be 0, for all zeros. The list must be closed whatever the result. */
static int open_list(const struct drm_file *file, uint64_t handles, uint64_t points, uint32_t count,
                     struct syncobj_list *list)
{
    *list = (struct syncobj_list){0};
    uint32_t *numbers;
    int error = count ? duplicate_from_user(&numbers, handles, count, sizeof *numbers) : -EINVAL;
    if (error)
        return error;
    list->objects = calloc(count, sizeof(struct syncobj *));
    list->points = calloc(count, sizeof *list->points);
    if (!list->objects || !list->points)
        error = -ENOMEM;
    else if (points)
        error = copy_from_user(list->points, points, count * sizeof *list->points);

    while (!error && list->count < count) {
        struct syncobj *syncobj = syncobj_find(file, numbers[list->count]);
        if (syncobj)
            list->objects[list->count++] = hold(syncobj);
        else
            error = -ENOENT;
    }
    free(numbers);
    return error;
}

/* Returns how many have reached their points, and the first of those in *first. */
static uint32_t count_reached(const struct syncobj_list *list, uint32_t *first)
{
    uint32_t reached = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        if (has_reached(list->objects[i], list->points[i]) && reached++ == 0)
            *first = i;
    }
    return reached;
}

int syncobj_require_fences(const struct drm_file *file, uint64_t handles, uint32_t count)
{
    if (!count)
        return 0;
    struct syncobj_list list;
    uint32_t first;
    int error = open_list(file, handles, 0, count, &list);
    if (!error && count_reached(&list, &first) < count)
        error = -EINVAL;
    close_list(&list);
    return error;
}

static int wait_for_list(struct gpu_system *system, const struct syncobj_list *list,
                         struct drm_syncobj_timeline_wait *args)
{
    uint32_t needed = args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL ? list->count : 1;
    bool waits_for_fences = args->flags & (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                                           DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
    if (!waits_for_fences)
        return count_reached(list, &args->first_signaled) == list->count ? 0 : -EINVAL;

    int status = 0;
    while (count_reached(list, &args->first_signaled) < needed) {
        if (status)
            return status == -ETIMEDOUT ? -ETIME : status;
        unsigned seen = changes;
        gpu_system_unlock(system);
        status = wait_for_change(&changes, seen,
                                 args->timeout_nsec < 0 ? 0 : (uint64_t)args->timeout_nsec);
        gpu_system_lock(system);
    }
    return 0;
}

int drm_syncobj_timeline_wait(struct drm_file *file, struct drm_syncobj_timeline_wait *args)
{
    enum {
        KNOWN = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE | DRM_SYNCOBJ_WAIT_WITH_DEADLINE
    };
    if (args->flags & ~KNOWN)
        return -EINVAL;
    if (!args->count_handles)
        return 0;
    struct syncobj_list list;
    int error = open_list(file, args->handles, args->points, args->count_handles, &list);
    if (!error)
        error = wait_for_list(file->vm.gpu->system, &list, args);
    close_list(&list);
    return error;
}

int drm_syncobj_wait(struct drm_file *file, struct drm_syncobj_wait *args)
{
    if (args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE)
        return -EINVAL;
    struct drm_syncobj_timeline_wait wait = {.handles = args->handles,
                                             .timeout_nsec = args->timeout_nsec,
                                             .count_handles = args->count_handles,
                                             .flags = args->flags};
    int error = drm_syncobj_timeline_wait(file, &wait);
    args->first_signaled = wait.first_signaled;
    return error;
}

int drm_syncobj_eventfd(struct drm_file *file, struct syncobj_eventfd *args)
{
    if (args->flags & ~(uint32_t)DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE || args->pad)
        return -EINVAL;
    struct syncobj *syncobj = syncobj_find(file, args->handle);
    if (!syncobj)
        return -ENOENT;
    int eventfd = eventfd_hold(args->fd);
    if (eventfd < 0)
        return eventfd;
    struct notification *notification = malloc(sizeof *notification);
    if (!notification) {
        eventfd_release(eventfd);
        return -ENOMEM;
    }
    *notification = (struct notification){syncobj->notifications, args->point, eventfd};
    syncobj->notifications = notification;
    send_notifications(syncobj);
    return 0;
}

int drm_syncobj_timeline_signal(struct drm_file *file, struct drm_syncobj_timeline_array *args)
{
    if (args->flags)
        return -EINVAL;
    struct syncobj_list list;
    int error = open_list(file, args->handles, args->points, args->count_handles, &list);
    for (uint32_t i = 0; !error && i < list.count; i++)
        syncobj_signal_point(list.objects[i], list.points[i]);
    close_list(&list);
    return error;
}

int drm_syncobj_signal(struct drm_file *file, struct drm_syncobj_array *args)
{
    return drm_syncobj_timeline_signal(file, &(struct drm_syncobj_timeline_array){
                                                 args->handles, 0, args->count_handles, args->pad});
}

int drm_syncobj_reset(struct drm_file *file, struct drm_syncobj_array *args)
{
    if (args->pad)
        return -EINVAL;
    struct syncobj_list list;
    int error = open_list(file, args->handles, 0, args->count_handles, &list);
    for (uint32_t i = 0; !error && i < list.count; i++) {
        list.objects[i]->has_fence = false;
        list.objects[i]->point = 0;
    }
    close_list(&list);
    return error;
}

int drm_syncobj_query(struct drm_file *file, struct drm_syncobj_timeline_array *args)
{
    if (args->flags & ~(uint32_t)DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED)
        return -EINVAL;
    struct syncobj_list list;
    int error = open_list(file, args->handles, 0, args->count_handles, &list);
    for (uint32_t i = 0; i < list.count; i++)
        list.points[i] = list.objects[i]->point;
    if (!error)
        error = copy_to_user(args->points, list.points, list.count * sizeof *list.points);
    close_list(&list);
    return error;
}

int drm_syncobj_transfer(struct drm_file *file, struct drm_syncobj_transfer *args)
{
    if (args->pad)
        return -EINVAL;
    const struct syncobj *source = syncobj_find(file, args->src_handle);
    struct syncobj *destination = syncobj_find(file, args->dst_handle);
    if (!source || !destination)
        return -ENOENT;
    if (!has_reached(source, args->src_point))
        return args->flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT ? -ETIME : -EINVAL;
    syncobj_signal_point(destination, args->dst_point);
    return 0;
}
