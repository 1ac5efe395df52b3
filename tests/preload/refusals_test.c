/* Emulated files refuse changes with the errors that sysfs gives a normal user, even to root. */
#include "tests/preload/support.h"

#include <sys/time.h>
#include <sys/xattr.h>

#define NEW_FILE "/sys/module/amdgpu/new"

TEST(opening_for_writing)
{
    assert_fails(open(INITSTATE, O_WRONLY), EACCES);
    assert_fails(open(INITSTATE, O_RDONLY | O_TRUNC), EACCES);
    assert_fails(open(INITSTATE, O_WRONLY | O_CREAT | O_EXCL, 0600), EEXIST);
    assert_fails(open(TOPOLOGY, O_WRONLY), EISDIR);
    assert_fails(open(TOPOLOGY, O_WRONLY | O_TMPFILE, 0600), EACCES);
    assert_fails(open(NEW_FILE, O_WRONLY), ENOENT);
    assert_fails(creat(NEW_FILE, 0600), EACCES);
    assert_fails_null(fopen(INITSTATE, "a"), EACCES);
    assert_fails_null(fopen("/proc/modules", "r+"), EACCES);
    assert_reads(open(INITSTATE, O_RDONLY | O_CREAT, 0600), "live\n");
}

TEST(access_foretells_it)
{
    assert_fails(access(INITSTATE, W_OK), EACCES);
    assert_fails(eaccess(TOPOLOGY, W_OK), EACCES);
    assert_fails(euidaccess(NEW_FILE, W_OK), ENOENT);
    assert_fails(access("/dev/kfd", X_OK), EACCES);
    assert_int_equal(faccessat(AT_FDCWD, RENDER_NODE, R_OK | W_OK, AT_EACCESS), 0);
}

TEST(changing_names)
{
    assert_fails(mkdir("/dev/dri", 0755), EEXIST);
    assert_fails(mkdir(NEW_FILE, 0755), EACCES);
    assert_fails(mkdir(NEW_FILE "/deeper", 0755), ENOENT);
    assert_fails(mkdir(TOPOLOGY "/new", 0755), EACCES);
    assert_fails(mkdir(TOPOLOGY "/new/deeper", 0755), ENOENT);
    assert_fails(mkdir(TOPOLOGY "/generation_id/new", 0755), ENOTDIR);
    assert_fails(mkfifo(NEW_FILE, 0600), EACCES);
    assert_fails(symlink("target", NEW_FILE), EACCES);
    assert_fails(unlink("/dev/kfd"), EACCES);
    assert_fails(remove(NEW_FILE), ENOENT);
    assert_fails(rmdir("/sys/module/amdgpu/holders"), EACCES);
    assert_fails(rename(INITSTATE, NEW_FILE), EACCES);
    assert_fails(link(INITSTATE, NEW_FILE), EPERM);
}

TEST(changing_attributes)
{
    assert_fails(chmod("/dev/kfd", 0600), EPERM);
    assert_fails(chown(INITSTATE, 1, 1), EPERM);
    assert_fails(truncate(INITSTATE, 0), EACCES);
    assert_fails(utimes(INITSTATE, NULL), EACCES);
    assert_fails(setxattr(INITSTATE, "user.key", "", 0, 0), EACCES);
}

TEST(through_descriptors)
{
    int directory = open("/sys/module/amdgpu", O_RDONLY);
    int kfd = open("/dev/kfd", O_RDWR);
    assert_fails(openat(directory, "initstate", O_WRONLY), EACCES);
    assert_fails(unlinkat(directory, "initstate", 0), EACCES);
    assert_fails(mkdirat(directory, "new", 0755), EACCES);
    assert_fails(renameat(directory, "initstate", directory, "new"), EACCES);
    assert_fails(fchmod(directory, 0777), EPERM);
    assert_fails(read(directory, &(char){0}, 1), EINVAL);
    assert_fails(fchmod(kfd, 0600), EPERM);
    assert_reads(openat(directory, "initstate", O_RDONLY), "live\n");
    close(kfd);
    close(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opening_for_writing), cmocka_unit_test(access_foretells_it),
        cmocka_unit_test(changing_names),      cmocka_unit_test(changing_attributes),
        cmocka_unit_test(through_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
