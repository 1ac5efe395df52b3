/* Directory listings. The walks are compared with libc's own over a real copy of the files. */
#include "tests/preload/support.h"

#include <dirent.h>
#include <fts.h>
#include <ftw.h>
#include <glob.h>
#include <spawn.h>

/* How often name is listed, with this type. Closes stream. */
static int count_entries(DIR *stream, const char *name, unsigned char type)
{
    int count = 0;
    assert_non_null(stream);
    for (const struct dirent *entry; (entry = readdir(stream));)
        count += strcmp(entry->d_name, name) == 0 && entry->d_type == type;
    closedir(stream);
    return count;
}

TEST(parents_list_the_hosts_entries_and_ours)
{
    assert_int_equal(count_entries(opendir("/dev"), "kfd", DT_CHR), 1);
    assert_int_equal(count_entries(opendir("/dev/"), "dri", DT_DIR), 1);
    assert_int_equal(count_entries(opendir("/dev"), "fd", DT_LNK), 1);
    assert_int_equal(count_entries(opendir("/dev"), "..", DT_DIR), 1);
    assert_int_equal(count_entries(opendir("/dev/dri"), "renderD128", DT_CHR), 1);
    assert_int_equal(count_entries(opendir("/sys"), "class", DT_DIR), 1);
    assert_int_equal(count_entries(opendir("/sys/module"), "amdgpu", DT_DIR), 1);
    assert_int_equal(count_entries(opendir("/sys/dev/char"), "226:128", DT_LNK), 1);
    assert_int_equal(count_entries(fdopendir(open("/sys/class", O_RDONLY)), "kfd", DT_DIR), 1);
}

TEST(a_listing_can_be_repeated)
{
    DIR *stream = opendir("/dev");
    assert_non_null(readdir(stream));
    long position = telldir(stream);
    char second[NAME_MAX + 1];
    snprintf(second, sizeof second, "%s", readdir64(stream)->d_name);
    errno = 0;
    while (readdir(stream))
        continue;
    assert_int_equal(errno, 0);
    seekdir(stream, position);
    assert_string_equal(readdir(stream)->d_name, second);
    rewinddir(stream);
    assert_int_equal(count_entries(stream, "kfd", DT_CHR), 1);
}

TEST(a_stream_has_its_descriptor)
{
    int fd = open("/sys/module/amdgpu", O_RDONLY);
    DIR *stream = fdopendir(fd);
    assert_int_equal(dirfd(stream), fd);
    assert_reads(openat(dirfd(stream), "initstate", O_RDONLY), "live\n");
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        assert_int_equal(fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW), 0);
        assert_true(entry->d_ino == status.st_ino || strcmp(entry->d_name, "..") == 0);
        assert_int_equal(entry->d_type, IFTODT(status.st_mode));
    }
    assert_int_equal(closedir(stream), 0);
    assert_fails(close(fd), EBADF);

    fd = open(INITSTATE, O_RDONLY);
    assert_fails_null(fdopendir(fd), ENOTDIR);
    assert_fails(openat(fd, "..", O_RDONLY), ENOTDIR);
    close(fd);
}

TEST(getdents64_lists_in_parts)
{
    ssize_t (*list)(int, void *, size_t) = FUNCTION("getdents64", ssize_t, int, void *, size_t);
    int fd = open("/dev/dri", O_RDONLY);
    for (int pass = 0; pass < 2; pass++) {
        _Alignas(struct dirent) char buffer[64];
        int count = 0, devices = 0;
        assert_fails(list(fd, buffer, 8), EINVAL);
        for (ssize_t size; (size = list(fd, buffer, sizeof buffer)) > 0;) {
            for (char *at = buffer; at < buffer + size; count++) {
                const struct dirent *entry = (void *)at;
                devices += entry->d_type == DT_CHR;
                at += entry->d_reclen;
            }
        }
        assert_int_equal(count, 7); /* with the dots and by-path */
        assert_int_equal(devices, 4);
        assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
    }
    close(fd);
}

static int is_card(const struct dirent *entry)
{
    return strncmp(entry->d_name, "card", 4) == 0;
}

TEST(scandir_filters_and_sorts)
{
    int devices = open("/dev", O_RDONLY);
    for (int relative = 0; relative < 2; relative++) {
        struct dirent **list;
        assert_int_equal(relative ? scandirat(devices, "dri", &list, is_card, alphasort)
                                  : scandir("/dev/dri", &list, is_card, alphasort),
                         2);
        assert_true(strcmp(list[0]->d_name, list[1]->d_name) < 0);
        free(list[0]);
        free(list[1]);
        free(list);
    }
    close(devices);
}

TEST(glob_matches_through_parents)
{
    glob_t matches;
    assert_int_equal(glob("/d?v/dr*/renderD*", 0, NULL, &matches), 0);
    assert_int_equal(matches.gl_pathc, 2);
    assert_string_equal(matches.gl_pathv[0], RENDER_NODE);
    assert_int_equal(glob("/sys/class/kf*/kfd/topology", GLOB_APPEND | GLOB_MARK, NULL, &matches),
                     0);
    assert_string_equal(matches.gl_pathv[2], "/sys/class/kfd/kfd/topology/");
    globfree(&matches);
}

#define WALK_ROOT "/sys/module/amdgpu"

static FILE *record;
static int hidden_length; /* of what is in front of the emulated path */

typedef void walker(char *root, int flags);

static char *record_walk(walker *walk, char *root, size_t prefix_length, int flags)
{
    char *text;
    size_t size;
    record = open_memstream(&text, &size);
    hidden_length = (int)prefix_length;
    walk(root, flags);
    fclose(record);
    return text;
}

static char copy[] = "/tmp/kmd-test-XXXXXX";

static int run(char *const *command)
{
    pid_t child;
    return posix_spawnp(&child, command[0], NULL, NULL, command, environ) ? -1 : wait_for(child);
}

static int make_copy(void **state)
{
    (void)state;
    return !mkdtemp(copy) || chdir("/") ||
           run((char *[]){"cp", "-r", "--parents", "--no-preserve=mode", &TOPOLOGY[1],
                          &WALK_ROOT[1], "sys/bus/pci/drivers/amdgpu", copy, NULL});
}

static int remove_copy(void **state)
{
    (void)state;
    return run((char *[]){"rm", "-rf", copy, NULL});
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Splits text. The last of the lines is NULL. */
static char **sorted_lines(char *text)
{
    char **lines = calloc(strlen(text) + 1, sizeof *lines);
    size_t count = 0;
    while (text)
        lines[count++] = strsep(&text, "\n");
    qsort(lines, count, sizeof *lines, by_text);
    return lines;
}

static void assert_same_lines(char *actual_text, char *expected_text)
{
    assert_int_equal(strlen(actual_text), strlen(expected_text));
    char **actual = sorted_lines(actual_text), **expected = sorted_lines(expected_text);
    for (size_t i = 0; expected[i]; i++)
        assert_string_equal(actual[i], expected[i]);
    free(actual);
    free(expected);
}

/*
 * Each file system has its own order. So the order is checked on the copy, which a path through
 * /dev/dri has the library walk, and the emulated files need only give the same lines.
 */
static void assert_walks_agree(walker *walk, char *root, int flags, bool depends_on_order)
{
    char real[PATH_MAX / 2], detour[PATH_MAX];
    snprintf(real, sizeof real, "%s%s", copy, root);
    snprintf(detour, sizeof detour, "/dev/dri/../..%s", real);

    char *expected = record_walk(walk, real, strlen(real) - strlen(root), flags);
    char *of_copy = record_walk(walk, detour, strlen(detour) - strlen(root), flags);
    char *emulated = record_walk(walk, root, 0, flags);
    assert_non_null(strstr(expected, root));
    assert_string_equal(of_copy, expected);
    if (!depends_on_order)
        assert_same_lines(emulated, expected);
    free(expected);
    free(of_copy);
    free(emulated);
}

static int record_visit(const char *path, const struct stat *status, int type, struct FTW *place)
{
    fprintf(record, "%s %s %o %d %d %d\n", path + hidden_length, path + place->base,
            status->st_mode & S_IFMT, type, place->level, access(path + place->base, F_OK));
    return 0;
}

static int record_and_prune(const char *path, const struct stat *status, int type,
                            struct FTW *place)
{
    record_visit(path, status, type, place);
    if (strcmp(path + place->base, "caches") == 0)
        return FTW_SKIP_SUBTREE;
    return strcmp(path + place->base, "gpu_id") == 0 ? FTW_SKIP_SIBLINGS : FTW_CONTINUE;
}

static void walk_with_nftw(char *root, int flags)
{
    assert_int_equal(
        nftw(root, flags & FTW_ACTIONRETVAL ? record_and_prune : record_visit, 8, flags), 0);
}

TEST(nftw_walks_as_libcs)
{
    assert_walks_agree(walk_with_nftw, TOPOLOGY, 0, false);
    assert_walks_agree(walk_with_nftw, TOPOLOGY, FTW_ACTIONRETVAL, true);
    assert_walks_agree(walk_with_nftw, WALK_ROOT, FTW_PHYS | FTW_DEPTH | FTW_MOUNT, false);
    assert_walks_agree(walk_with_nftw, WALK_ROOT, FTW_PHYS | FTW_CHDIR, false);
    assert_walks_agree(walk_with_nftw, WALK_ROOT, FTW_PHYS | FTW_CHDIR | FTW_DEPTH, false);
}

static int stop_at_render_node(const char *path, const struct stat *status, int type)
{
    return type == FTW_F && S_ISCHR(status->st_mode) && strcmp(path, RENDER_NODE) == 0 ? 7 : 0;
}

TEST(ftw_sees_devices)
{
    assert_int_equal(ftw("/dev/dri/", stop_at_render_node, 8), 7);
    assert_fails(ftw("/dev/dri/missing", stop_at_render_node, 8), ENOENT);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void walk_with_fts(char *root, int flags)
{
    FTS *fts = fts_open((char *[]){root, root, NULL}, flags, flags & FTS_SEEDOT ? NULL : by_name);
    for (FTSENT *entry; (entry = fts_read(fts));) {
        fprintf(record, "%s %s %d %d\n", entry->fts_path + hidden_length, entry->fts_name,
                entry->fts_info, entry->fts_level);
        if (strcmp(entry->fts_name, "caches") == 0 && entry->fts_info == FTS_D)
            fts_set(fts, entry, FTS_SKIP);
        else if (entry->fts_level == 1)
            for (FTSENT *child = fts_children(fts, 0); child; child = child->fts_link)
                fprintf(record, "child %s\n", child->fts_name);
    }
    assert_int_equal(errno, 0);
    assert_int_equal(fts_close(fts), 0);
}

TEST(fts_walks_as_libcs)
{
    assert_walks_agree(walk_with_fts, TOPOLOGY, FTS_LOGICAL, false);
    assert_walks_agree(walk_with_fts, WALK_ROOT, FTS_PHYSICAL | FTS_NOCHDIR | FTS_SEEDOT, false);

    FTS *abandoned = fts_open((char *[]){TOPOLOGY, "/dev/kfd", NULL}, FTS_PHYSICAL, by_name);
    assert_true(S_ISCHR(fts_read(abandoned)->fts_statp->st_mode));
    assert_int_equal(fts_read(abandoned)->fts_info, FTS_D);
    assert_int_equal(fts_read(abandoned)->fts_level, 1);
    assert_int_equal(fts_close(abandoned), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parents_list_the_hosts_entries_and_ours),
        cmocka_unit_test(a_listing_can_be_repeated),
        cmocka_unit_test(a_stream_has_its_descriptor),
        cmocka_unit_test(getdents64_lists_in_parts),
        cmocka_unit_test(scandir_filters_and_sorts),
        cmocka_unit_test(glob_matches_through_parents),
        cmocka_unit_test(nftw_walks_as_libcs),
        cmocka_unit_test(ftw_sees_devices),
        cmocka_unit_test(fts_walks_as_libcs),
    };
    return cmocka_run_group_tests(tests, make_copy, remove_copy);
}
