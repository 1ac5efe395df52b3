/* How the failures of ioctls reach a program. */
#include "kmd/abi/kfd.h"
#include "tests/harness/check.h"

#include <errno.h>
#include <fcntl.h>

int main(void)
{
    int kfd = open("/dev/kfd", O_RDWR);
    struct kfd_get_version version;
    struct kfd_event_id no_event = {.event_id = 5};
    CHECK(ioctl(kfd, _IOWR('K', 0x7f, uint64_t), &version) == -1 && errno == ENOTTY);
    CHECK(ioctl(kfd, KFD_REQUEST(SET_EVENT), &no_event) == -1 && errno == EINVAL);
    CHECK(ioctl(kfd, KFD_REQUEST(GET_VERSION), NULL) == -1 && errno == EFAULT);
    errno = EDOM;
    CHECK(ioctl(kfd, KFD_REQUEST(GET_VERSION), &version) == 0 && errno == EDOM);
    return 0;
}
