/* The descriptor is one end of a socket pair, so that read, write and poll need no wrapper. */
#include "kmd/kfd/smi.h"

#include "kmd/kfd/process.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct smi_client {
    struct smi_client *next;
    const struct gpu *gpu;
    struct {
        int fd;
        ino_t inode; /* the program may close the number behind the library's back */
    } socket;
    uint64_t wanted; /* bit n - 1 for kind n */
};

static bool has_socket(const struct smi_client *client)
{
    struct stat status;
    return fstat(client->socket.fd, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == client->socket.inode;
}

/* Takes in the masks written since last time. False if either end has been closed. */
static bool refresh(struct smi_client *client)
{
    if (!has_socket(client))
        return false;
    uint64_t mask;
    ssize_t length;
    while ((length = recv(client->socket.fd, &mask, sizeof mask, 0)) == sizeof mask)
        client->wanted = mask;
    if (length > 0 || (length < 0 && errno == EAGAIN))
        return true;
    close(client->socket.fd);
    return false;
}

/* Needs the table's lock. */
static void refresh_all(struct event_table *table)
{
    for (struct smi_client **link = &table->smi_clients; *link;) {
        struct smi_client *client = *link;
        if (refresh(client)) {
            link = &client->next;
        } else {
            *link = client->next;
            free(client);
        }
    }
}

int kfd_smi_events(struct kfd_process *process, struct kfd_smi_events *args)
{
    const struct gpu *gpu = gpu_by_id(process->system, args->gpuid);
    if (!gpu)
        return -EINVAL;
    struct smi_client *client = malloc(sizeof *client);
    int ends[2];
    struct stat status;
    if (!client || socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) < 0) {
        free(client);
        return client ? -EMFILE : -ENOMEM;
    }
    fstat(ends[1], &status);
    args->anon_fd = (uint32_t)ends[0];

    struct event_table *table = &process->events;
    pthread_mutex_lock(&table->lock);
    refresh_all(table);
    *client = (struct smi_client){table->smi_clients, gpu, {ends[1], status.st_ino}, 0};
    table->smi_clients = client;
    pthread_mutex_unlock(&table->lock);
    return 0;
}

void smi_report(struct event_table *table, const struct gpu *gpu, enum kfd_smi_kind kind,
                const char *details)
{
    char line[SMI_DETAILS_SIZE + 16];
    int length = snprintf(line, sizeof line, "%x %.*s\n", kind, SMI_DETAILS_SIZE, details);
    pthread_mutex_lock(&table->lock);
    refresh_all(table);
    for (struct smi_client *client = table->smi_clients; client; client = client->next) {
        if (client->gpu == gpu && client->wanted >> (kind - 1) & 1)
            send(client->socket.fd, line, (size_t)length, MSG_NOSIGNAL);
    }
    pthread_mutex_unlock(&table->lock);
}

void smi_close_all(struct event_table *table)
{
    while (table->smi_clients) {
        struct smi_client *client = table->smi_clients;
        table->smi_clients = client->next;
        if (has_socket(client))
            close(client->socket.fd);
        free(client);
    }
}
