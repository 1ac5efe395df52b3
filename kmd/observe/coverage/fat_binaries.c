#include "kmd/observe/coverage/fat_binaries.h"

#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "kmd/base/util.h"
#include "kmd/observe/coverage/array.h"
#include "kmd/observe/coverage/dwarf/cursor.h"
#include "kmd/observe/report/elf_file.h"
#include "kmd/profile/target.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define BUNDLE_ALIGNMENT 4096

struct search {
    const struct machine *machine;
    struct names *seen;
    code_object_visitor *visit;
    ARRAY_OF(const char *) new_paths;
};

/* An id is like hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-. */
static bool is_for_machine(struct byte_view id, const struct machine *machine)
{
    const char *colon = memchr(id.bytes, ':', id.size);
    size_t end = colon ? (size_t)(colon - id.bytes) : id.size;
    for (unsigned i = 0; i < machine->gpu_count; i++) {
        char target[32];
        size_t length = (size_t)snprintf(target, sizeof target, "-%s",
                                         target_name(machine->gpus[i].gfx_target_version).text);
        if (end >= length && memcmp(id.bytes + end - length, target, length) == 0)
            return true;
    }
    return false;
}

/* Returns how many of the bytes are known to belong to it. */
static uint64_t search_bundle(const struct search *search, struct byte_view bundle)
{
    struct cursor cursor = cursor_at(bundle, strlen(BUNDLE_MAGIC));
    if (cursor.has_failed || memcmp(bundle.bytes, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0)
        return 1;
    uint64_t end = 0;
    for (uint64_t left = read_fixed(&cursor, 8); left && !cursor.has_failed; left--) {
        uint64_t offset = read_fixed(&cursor, 8), size = read_fixed(&cursor, 8);
        uint64_t id_size = read_fixed(&cursor, 8);
        struct byte_view id = view_part(bundle, cursor.offset, id_size);
        struct byte_view code_object = view_part(bundle, offset, size);
        if (!cursor_skip(&cursor, id_size) || !code_object.size)
            continue;
        end = max_u64(end, offset + size);
        if (is_for_machine(id, search->machine))
            search->visit(code_object);
    }
    return max_u64(end, cursor.offset);
}

static void search_file(const struct search *search, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    off_t size = lseek(fd, 0, SEEK_END);
    void *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return;
    struct byte_view file = {bytes, (uint64_t)size}, bundles = {0};
    Elf64_Shdr section;
    if (elf_section_named(file, ".hip_fatbin", &section))
        bundles = elf_contents(file, &section);
    for (uint64_t at = 0; at < bundles.size;)
        at += round_up(search_bundle(search, view_part(bundles, at, bundles.size - at)),
                       BUNDLE_ALIGNMENT);
    munmap(bytes, (size_t)size);
}

/* Only notes it, as the dynamic loader's lock is held. */
static int note_file(struct dl_phdr_info *file, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    size_t known = search->seen->count;
    const char *path =
        keep_path(search->seen, *file->dlpi_name ? file->dlpi_name : "/proc/self/exe");
    return search->seen->count > known && !APPEND(&search->new_paths, path);
}

void visit_fat_binaries(const struct machine *machine, struct names *seen,
                        code_object_visitor *visit)
{
    struct search search = {machine, seen, visit, {0}};
    dl_iterate_phdr(note_file, &search);
    for (size_t i = 0; i < search.new_paths.count; i++)
        search_file(&search, search.new_paths.items[i]);
    free(search.new_paths.items);
}
