/* dma-bufs and IPC handles, within a process and between two. */
#include "kmd/gpu/memory/usage.h"
#include "tests/unit/driver/ring.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

static int export_fd(struct memory memory)
{
    return (int)KFD_ANSWER(EXPORT_DMABUF, memory.handle, .flags = O_CLOEXEC).dmabuf_fd;
}

/* Asking for the available memory is what makes the owner look for holders that have gone. */
static uint64_t vram_in_use(void)
{
    available_vram();
    return gpu_memory_usage(0).vram;
}

static int import_handle(const uint32_t handle[4], uint32_t **words)
{
    struct kfd_ipc_import_handle import = {.va_addr = GIB, .gpu_id = rig.gpu_id};
    memcpy(import.share_handle, handle, sizeof import.share_handle);
    int error = kfd_call(KFD_REQUEST(IPC_IMPORT_HANDLE), &import);
    *words = (uint32_t *)map_render_node(rig.drm, NULL, PAGE, import.mmap_offset);
    return error ? error : map_to_gpu(import.handle, rig.gpu_id);
}

TEST(a_dmabuf_keeps_its_buffer_alive)
{
    start(MI300X);
    struct memory memory = allocate(MIB, WRITABLE_VRAM | KFD_MEM_PUBLIC);
    memory.words[0] = 31;
    int fd = export_fd(memory);
    assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
    free_memory(memory);
    assert_int_equal(vram_in_use(), MIB);

    struct kfd_get_dmabuf_info info = KFD_ANSWER(GET_DMABUF_INFO, .dmabuf_fd = fd);
    assert_true(info.size == MIB && info.gpu_id == rig.gpu_id);
    assert_int_equal(info.flags, KFD_MEM_VRAM | KFD_MEM_PUBLIC);
    uint64_t handle = KFD_ANSWER(IMPORT_DMABUF, GIB, 0, rig.gpu_id, fd).handle;
    close(fd);
    assert_ok(map_to_gpu(handle, rig.gpu_id));
    assert_int_equal(vram_in_use(), MIB);
    assert_int_equal(read_as_gpu(GIB), 31);
    free_memory((struct memory){.handle = handle});
    assert_int_equal(vram_in_use(), 0);
}

TEST(drm_and_kfd_see_one_buffer)
{
    start(MI300X);
    int fd = export_fd(allocate(PAGE, WRITABLE_GTT));
    uint32_t buffer = DRM_ANSWER(rig.drm, PRIME_FD_TO_HANDLE, .fd = fd).handle;
    int again = DRM_ANSWER(rig.drm, PRIME_HANDLE_TO_FD, .handle = buffer).fd;
    assert_int_equal(DRM_ANSWER(rig.drm, PRIME_FD_TO_HANDLE, .fd = again).handle, buffer);

    assert_ok(DRM(rig.drm, AMDGPU_GEM_METADATA, buffer, AMDGPU_GEM_METADATA_OP_SET_METADATA,
                  {.data_size_bytes = 8, .data = {5, 6}}));
    uint32_t metadata[2] = {0};
    assert_errno(KFD(GET_DMABUF_INFO, 0, (uintptr_t)metadata, 4, .dmabuf_fd = fd), EINVAL);
    assert_ok(KFD(GET_DMABUF_INFO, 0, (uintptr_t)metadata, 8, .dmabuf_fd = fd));
    assert_int_equal(metadata[1], 6);
    close(fd);
    close(again);
}

TEST(other_files_and_stale_handles_are_refused)
{
    start(MI300X);
    assert_errno(KFD(IMPORT_DMABUF, GIB, 0, rig.gpu_id, rig.drm), EINVAL);
    assert_errno(KFD(IMPORT_DMABUF, GIB, 0, rig.gpu_id, 999), EBADF);
    assert_errno(KFD(EXPORT_DMABUF, .handle = 5), EINVAL);
    uint64_t user_pages = KFD_ANSWER(ALLOC_MEMORY_OF_GPU, GIB, PAGE, 0, (uintptr_t)host_pages(PAGE),
                                     rig.gpu_id, KFD_MEM_USERPTR)
                              .handle;
    assert_errno(KFD(EXPORT_DMABUF, .handle = user_pages), EPERM);

    struct memory memory = allocate(PAGE, WRITABLE_VRAM);
    struct kfd_ipc_export_handle export =
        KFD_ANSWER(IPC_EXPORT_HANDLE, memory.handle, .gpu_id = rig.gpu_id);
    uint32_t *words;
    export.share_handle[3] ^= 2;
    assert_errno(import_handle(export.share_handle, &words), EINVAL);
    export.share_handle[3] ^= 2;
    free_memory(memory);
    assert_errno(import_handle(export.share_handle, &words), EINVAL);
    assert_errno(import_handle((uint32_t[4]){0}, &words), EINVAL);
}

/* Runs a function in a new process, which then stays until it is killed. */
static pid_t start_peer(void (*run)(uint32_t handle[4]), uint32_t handle[4])
{
    pid_t peer = fork();
    if (peer == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        start(MI300X);
        run(handle);
        raise(SIGSTOP);
        _exit(0);
    }
    int status;
    assert_true(waitpid(peer, &status, WUNTRACED) == peer && WIFSTOPPED(status));
    return peer;
}

static void kill_peer(pid_t peer)
{
    assert_true(kill(peer, SIGKILL) == 0 && waitpid(peer, NULL, 0) == peer);
}

static void import_and_write(uint32_t handle[4])
{
    uint32_t *words;
    assert_ok(import_handle(handle, &words));
    words[1] = words[0] + 1;
}

TEST(a_killed_importer_lets_go_of_the_buffer)
{
    start(MI300X);
    struct memory memory = allocate(MIB, WRITABLE_VRAM);
    memory.words[0] = 50;
    struct kfd_ipc_export_handle export =
        KFD_ANSWER(IPC_EXPORT_HANDLE, memory.handle, .gpu_id = rig.gpu_id);
    pid_t importer = start_peer(import_and_write, export.share_handle);
    uint32_t written = memory.words[1];
    free_memory(memory);
    uint64_t held = vram_in_use();
    kill_peer(importer);
    assert_int_equal(written, 51);
    assert_int_equal(held, MIB);
    assert_int_equal(vram_in_use(), 0);
}

static void write_and_export(uint32_t handle[4])
{
    struct memory memory = allocate(MIB, WRITABLE_VRAM);
    memory.words[0] = 60;
    struct kfd_ipc_export_handle export =
        KFD_ANSWER(IPC_EXPORT_HANDLE, memory.handle, .gpu_id = rig.gpu_id);
    memcpy(handle, export.share_handle, sizeof export.share_handle);
}

TEST(a_buffer_outlives_its_killed_exporter)
{
    uint32_t *handle = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start(MI300X);
    pid_t exporter = start_peer(write_and_export, handle);
    uint32_t *words;
    int error = import_handle(handle, &words);
    kill_peer(exporter);
    assert_ok(error);
    assert_int_equal(read_as_gpu(GIB), 60);
    write_as_gpu(GIB, 61);
    assert_int_equal(words[0], 61);
    assert_int_equal(vram_in_use(), 0);
    assert_errno(import_handle(handle, &words), EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(a_dmabuf_keeps_its_buffer_alive),
        DRIVER_TEST(drm_and_kfd_see_one_buffer),
        DRIVER_TEST(other_files_and_stale_handles_are_refused),
        DRIVER_TEST(a_killed_importer_lets_go_of_the_buffer),
        DRIVER_TEST(a_buffer_outlives_its_killed_exporter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
