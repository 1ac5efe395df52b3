/* KMD_FAULTS, apart from the faults of dispatches. */
#include "kmd/base/faults.h"
#include "kmd/drm/drm.h"
#include "kmd/kfd/kfd.h"
#include "tests/unit/driver/rig.h"

TEST(bad_specifications_are_refused_by_name)
{
    static const char *const cases[][2] = {
        {"explode:1", "before the first colon"},
        {"hang", "hang:N"},
        {"hang:0", "N from 1"},
        {"reset:-1", "reset:N"},
        {"reset:1:2", "reset:N"},
        {"memory-fault:99999999999999999999", "memory-fault:N"},
        {"vram:1T", "vram:BYTES"},
        {"vram:1GB", "vram:BYTES"},
        {"vram:99999999999G", "vram:BYTES"},
        {"deny:renderD", "deny:kfd"},
        {"ioctl:SVM:1", "ioctl:NAME:N:ERRNO"},
        {"ioctl:SVM:1:EIO:1", "ioctl:NAME:N:ERRNO"},
        {"ioctl:MAKE_TEA:1:EIO", "no ioctl has that name"},
        {"ioctl:SVM:0:EIO", "a number from 1"},
        {"ioctl:SVM:1:5", "no errno has that name"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct faults faults;
        char text[128];
        char error[256];
        snprintf(text, sizeof text, "hang:3,%s,vram:1", cases[i][0]);
        assert_false(faults_parse(text, &faults, error, sizeof error));
        snprintf(text, sizeof text, "\"%s\"", cases[i][0]);
        assert_contains(error, text);
        assert_contains(error, cases[i][1]);
    }
}

TEST(a_bad_specification_leaves_no_device_and_one_line)
{
    setenv("KMD_FAULTS", "vram:lots", 1);
    struct machine *machine = load_text(MI300X, 0);
    struct device_file *file;
    assert_errno(kfd_open(machine, &file), ENODEV);
    assert_errno(drm_open(machine, machine->gpus, true, &file), ENODEV);
    assert_said("KMD_FAULTS: bad fault \"vram:lots\"");
    machine_free(machine);
}

TEST(only_the_nth_call_fails_and_it_does_nothing)
{
    setenv("KMD_FAULTS", "ioctl:create_event:2:enomem, ioctl:SYNCOBJ_CREATE:1:EIO", 1);
    start(MI300X);
    assert_int_equal(create_event(KFD_EVENT_SIGNAL, false), 1);
    assert_errno(KFD(CREATE_EVENT, .event_type = KFD_EVENT_SIGNAL), ENOMEM);
    assert_said("call 2 of CREATE_EVENT fails with ENOMEM");
    assert_int_equal(create_event(KFD_EVENT_SIGNAL, false), 2);
    assert_errno(DRM(rig.drm, SYNCOBJ_CREATE, .flags = 0), EIO);
    assert_said("call 1 of SYNCOBJ_CREATE");
}

TEST(vram_runs_out_at_the_limit)
{
    setenv("KMD_FAULTS", "vram:1G,vram:8m", 1);
    start(MI300X);
    assert_int_equal(available_vram(), 8 * MIB);
    struct memory memory = allocate(8 * MIB, KFD_MEM_VRAM);
    assert_errno(KFD(ALLOC_MEMORY_OF_GPU, GIB, 1, .gpu_id = rig.gpu_id, .flags = KFD_MEM_VRAM),
                 ENOMEM);
    free_memory(memory);
    allocate(8 * MIB, KFD_MEM_VRAM);
}

TEST(only_the_named_node_is_denied)
{
    setenv("KMD_FAULTS", "deny:card0", 1);
    start(MI300X);
    struct device_file *file;
    assert_errno(drm_open(rig.machine, rig.gpu, false, &file), EACCES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DRIVER_TEST(bad_specifications_are_refused_by_name),
        DRIVER_TEST(a_bad_specification_leaves_no_device_and_one_line),
        DRIVER_TEST(only_the_nth_call_fails_and_it_does_nothing),
        DRIVER_TEST(vram_runs_out_at_the_limit),
        DRIVER_TEST(only_the_named_node_is_denied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
