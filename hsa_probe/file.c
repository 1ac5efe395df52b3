#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *map_descriptor(int fd, struct span *file)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return "not a regular file";
    if (status.st_size == 0)
        return "the file is empty";
    if (status.st_size > 4LL << 30)
        return "the file is over the limit of 4 GiB";
    void *bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return strerror(errno);
    *file = (struct span){bytes, status.st_size};
    return NULL;
}

const char *file_map(const char *path, struct span *file)
{
    /* Opening a FIFO would otherwise wait for a writer. */
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    const char *problem = map_descriptor(fd, file);
    close(fd);
    return problem;
}

void file_unmap(struct span file)
{
    munmap(file.bytes, file.size);
}

void add_sha256(cJSON *object, struct span data)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((unsigned char *)data.bytes, data.size, digest))
        return;
    char text[2 * sizeof digest + 1];
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(text + 2 * i, 3, "%02x", digest[i]);
    cJSON_AddStringToObject(object, "sha256", text);
}
