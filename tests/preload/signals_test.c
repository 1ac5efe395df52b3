/* A program's own SIGSEGV and SIGBUS, beside the handlers that catch the GPU's. */
#include "kmd/abi/kfd.h"
#include "kmd/base/host_pages.h"
#include "tests/preload/support.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define PAGE host_page_size()
#define DOORBELLS_SIZE round_up_to_host_page(8 * KIB)

/* Each case runs in a child, which starts with the default dispositions and may die. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static int kfd;
static uint32_t gpu_id;
static uint32_t *ring;
static _Atomic uint64_t *doorbell;

#define CALL(name, arguments) REQUIRE(ioctl(kfd, KFD_REQUEST(name), arguments) == 0)

static void *new_page(int protection)
{
    return mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *registered_page(void)
{
    void *page = new_page(PROT_READ | PROT_WRITE);
    struct kfd_alloc_memory_of_gpu made = {.va_addr = (uintptr_t)page,
                                           .size = PAGE,
                                           .mmap_offset = (uintptr_t)page,
                                           .gpu_id = gpu_id,
                                           .flags = KFD_MEM_USERPTR | KFD_MEM_WRITABLE};
    CALL(ALLOC_MEMORY_OF_GPU, &made);
    CALL(MAP_MEMORY_TO_GPU, (&(struct kfd_map_memory){made.handle, (uintptr_t)&gpu_id, 1, 0}));
    return page;
}

static void start_queue(void)
{
    char text[16] = "";
    REQUIRE(read(open(TOPOLOGY "/nodes/1/gpu_id", O_RDONLY), text, sizeof text - 1) > 0);
    gpu_id = (uint32_t)strtoul(text, NULL, 10);
    kfd = open("/dev/kfd", O_RDWR);
    CALL(ACQUIRE_VM, (&(struct kfd_acquire_vm){(uint32_t)open(RENDER_NODE, O_RDWR), gpu_id}));

    ring = registered_page();
    struct kfd_create_queue queue = {.ring_base_address = (uintptr_t)ring,
                                     .write_pointer_address = (uintptr_t)registered_page(),
                                     .read_pointer_address = (uintptr_t)registered_page(),
                                     .ring_size = PAGE,
                                     .gpu_id = gpu_id,
                                     .queue_type = KFD_QUEUE_SDMA,
                                     .queue_percentage = 100};
    CALL(CREATE_QUEUE, &queue);
    doorbell = mmap(NULL, DOORBELLS_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, kfd,
                    (off_t)(queue.doorbell_offset & -DOORBELLS_SIZE));
}

/* Has the queue write to a protected page, and waits for the GPU's memory event. */
static void fault_on_gpu(void)
{
    enum {
        SDMA_FENCE = 5
    };
    struct kfd_create_event event = {.event_type = KFD_EVENT_MEMORY};
    CALL(CREATE_EVENT, &event);
    void *page = registered_page();
    mprotect(page, PAGE, PROT_NONE);
    ring[0] = SDMA_FENCE;
    memcpy(&ring[1], &page, sizeof page);

    int errors = dup(STDERR_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    *doorbell = 4 * sizeof *ring;
    struct kfd_wait_entry entry = {.event_id = event.event_id};
    struct kfd_wait_events wait = {(uintptr_t)&entry, 1, .timeout = 30000};
    int result = ioctl(kfd, KFD_REQUEST(WAIT_EVENTS), &wait);
    dup2(errors, STDERR_FILENO);
    REQUIRE(result == 0 && wait.wait_result == KFD_WAIT_COMPLETE);
    REQUIRE(entry.payload.memory.va == (uintptr_t)page);
}

static int status_of(void (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        alarm(60);
        signal(SIGSEGV, SIG_DFL);
        signal(SIGBUS, SIG_DFL);
        run();
        _exit(0);
    }
    int status = wait_for(child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

/* The status is the exit code, or the negative of the signal that kills. */
#define CASE(name, status)                                                                         \
    static void name##_in_child(void);                                                             \
    TEST(name)                                                                                     \
    {                                                                                              \
        assert_int_equal(status_of(name##_in_child), status);                                      \
    }                                                                                              \
    static void name##_in_child(void)

static volatile sig_atomic_t calls;
static void *volatile fault_address;
static sigset_t blocked_in_handler;

static void count_call(int number)
{
    (void)number;
    calls++;
}

/* As a garbage collector's write barrier does. */
static void unprotect(int number, siginfo_t *info, void *context)
{
    (void)context;
    count_call(number);
    fault_address = info->si_addr;
    sigprocmask(SIG_BLOCK, NULL, &blocked_in_handler);
    mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE);
}

static void *fault_on_cpu(void)
{
    char *page = new_page(PROT_NONE);
    *(volatile char *)page = 1;
    return page;
}

static void set_action(int number, void (*handler)(int, siginfo_t *, void *), unsigned flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = (int)(flags | SA_SIGINFO)};
    sigaddset(&action.sa_mask, SIGUSR2);
    REQUIRE(sigaction(number, &action, NULL) == 0);
}

static struct sigaction action_of(int number)
{
    struct sigaction action;
    REQUIRE(sigaction(number, NULL, &action) == 0);
    return action;
}

static bool linux_has_handler(int number)
{
    uintptr_t action[4];
    return syscall(SYS_rt_sigaction, number, NULL, action, sizeof(uint64_t)) == 0 && action[0];
}

static void require_each_gets_its_own_faults(void)
{
    fault_on_gpu();
    REQUIRE(calls == 0);
    void *page = fault_on_cpu();
    REQUIRE(calls == 1 && fault_address == page);
    REQUIRE(sigismember(&blocked_in_handler, SIGSEGV) && sigismember(&blocked_in_handler, SIGUSR2));
    REQUIRE(!sigismember(&blocked_in_handler, SIGUSR1));
    REQUIRE(action_of(SIGSEGV).sa_sigaction == unprotect);
}

CASE(there_is_no_handler_until_the_first_queue, 0)
{
    REQUIRE(answers_as_kfd(open("/dev/kfd", O_RDWR)));
    REQUIRE(!linux_has_handler(SIGSEGV) && !linux_has_handler(SIGBUS));
    start_queue();
    REQUIRE(linux_has_handler(SIGSEGV) && linux_has_handler(SIGBUS));
    REQUIRE(action_of(SIGSEGV).sa_handler == SIG_DFL && action_of(SIGBUS).sa_handler == SIG_DFL);
}

CASE(an_earlier_handler_gets_its_own_faults, 0)
{
    set_action(SIGSEGV, unprotect, 0);
    start_queue();
    require_each_gets_its_own_faults();
}

CASE(a_later_handler_gets_its_own_faults, 0)
{
    start_queue();
    set_action(SIGSEGV, unprotect, 0);
    require_each_gets_its_own_faults();
}

CASE(a_handler_set_through_libcs_own_handle_gets_its_own_faults, 0)
{
    __typeof__(sigaction) *from_handle = dlsym(dlopen("libc.so.6", RTLD_NOW), "sigaction");
    start_queue();
    set_action(SIGUSR1, unprotect, 0);
    struct sigaction action = action_of(SIGUSR1);
    from_handle(SIGSEGV, &action, NULL);
#ifndef __SANITIZE_ADDRESS__ /* it wraps sigaction too, so libc's is left as it is */
    require_each_gets_its_own_faults();
#endif
}

/* libc itself serves SIGUSR1, so that shows what each call must do. */
static void require_like_libc(int number)
{
    const unsigned flags = SA_RESTART | SA_RESETHAND | SA_NODEFER | SA_SIGINFO | SA_ONSTACK;
    struct sigaction ours = action_of(number), libcs = action_of(SIGUSR1);
    REQUIRE(ours.sa_handler == libcs.sa_handler);
    REQUIRE((ours.sa_flags & flags) == (libcs.sa_flags & flags));
    REQUIRE(sigismember(&ours.sa_mask, number) == sigismember(&libcs.sa_mask, SIGUSR1));
}

CASE(every_way_to_set_a_disposition_acts_as_libcs, 0)
{
    const char *names[] = {"sigset",  "signal",      "bsd_signal",
                           "ssignal", "sysv_signal", "__sysv_signal"};
    const sighandler_t handlers[] = {count_call, SIG_HOLD, SIG_IGN, SIG_DFL};
    start_queue();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        sighandler_t (*set)(int, sighandler_t) = dlsym(RTLD_DEFAULT, names[i]);
        for (size_t j = 0; j < sizeof handlers / sizeof *handlers; j++) {
            sighandler_t previous = set(SIGUSR1, handlers[j]);
            REQUIRE(set(SIGSEGV, handlers[j]) == previous && set(SIGBUS, handlers[j]) == previous);
            require_like_libc(SIGSEGV);
            require_like_libc(SIGBUS);
            REQUIRE(linux_has_handler(SIGSEGV));
        }
    }
    REQUIRE(signal(SIGSEGV, SIG_ERR) == SIG_ERR && errno == EINVAL);
    REQUIRE(FUNCTION("sigignore", int, int)(SIGSEGV) == 0);
    REQUIRE(action_of(SIGSEGV).sa_handler == SIG_IGN);
    fault_on_gpu();
}

static sigjmp_buf recovery;

static void recover(int number, siginfo_t *info, void *context)
{
    (void)info;
    (void)context;
    siglongjmp(recovery, number);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int overflow_stack(const volatile char *callers)
{
    volatile char frame[1024] = {*callers};
    return frame[0] ? 0 : overflow_stack(frame) + frame[1];
}

CASE(a_stack_overflow_is_handled_on_the_alternate_stack, 0)
{
    static char stack[1 << 16];
    setrlimit(RLIMIT_STACK, &(struct rlimit){8 << 20, 8 << 20});
    start_queue();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    set_action(SIGSEGV, recover, SA_ONSTACK);
    fault_on_gpu();
    if (sigsetjmp(recovery, true) != SIGSEGV)
        _exit(2 + overflow_stack(""));
}

CASE(a_crash_kills, -SIGSEGV)
{
    start_queue();
    fault_on_gpu();
    fault_on_cpu();
}

CASE(a_bus_error_kills, -SIGBUS)
{
    start_queue();
    *(volatile char *)mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0) = 1;
}

CASE(an_address_that_no_page_could_have_kills, -SIGSEGV)
{
    start_queue();
    char *volatile address = (char *)((uintptr_t)1 << 60);
    *address = 1;
}

CASE(a_signal_that_is_sent_kills, -SIGBUS)
{
    start_queue();
    kill(getpid(), SIGBUS);
    pause();
}

CASE(a_signal_that_is_sent_can_be_ignored, 0)
{
    start_queue();
    signal(SIGSEGV, SIG_IGN);
    raise(SIGSEGV);
    fault_on_gpu();
}

CASE(a_crash_cannot_be_ignored, -SIGSEGV)
{
    start_queue();
    signal(SIGSEGV, SIG_IGN);
    fault_on_cpu();
}

CASE(a_handler_for_one_use_is_used_once, 0)
{
    start_queue();
    set_action(SIGSEGV, unprotect, SA_RESETHAND | SA_NODEFER);
    fault_on_cpu();
    REQUIRE(!sigismember(&blocked_in_handler, SIGSEGV));
    REQUIRE(action_of(SIGSEGV).sa_handler == SIG_DFL);
    fault_on_gpu();
}

static struct sigaction saved;

/* As Python's faulthandler does, once it has printed a traceback. */
static void restore_and_raise(int number)
{
    sigaction(number, &saved, NULL);
    raise(number);
}

CASE(a_handler_can_hand_a_crash_back, -SIGSEGV)
{
    start_queue();
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = restore_and_raise, .sa_flags = SA_NODEFER},
              &saved);
    fault_on_gpu();
    fault_on_cpu();
}

/* Python's subprocess resets every handler in the child of a vfork. */
CASE(a_child_that_shares_memory_has_its_own_dispositions, 0)
{
    start_queue();
    set_action(SIGSEGV, unprotect, 0);
    /* NOLINTBEGIN(clang-analyzer-*) */
    pid_t child = vfork();
    if (child == 0)
        _exit(signal(SIGSEGV, SIG_DFL) == SIG_DFL || linux_has_handler(SIGSEGV));
    /* NOLINTEND(clang-analyzer-*) */
    REQUIRE(wait_for(child) == 0);
    require_each_gets_its_own_faults();
}

CASE(a_forked_child_inherits_the_handler_and_can_use_a_gpu, 0)
{
    start_queue();
    set_action(SIGSEGV, unprotect, 0);
    pid_t child = fork();
    if (child) {
        REQUIRE(wait_for(child) == 0);
        return;
    }
    start_queue();
    require_each_gets_its_own_faults();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_no_handler_until_the_first_queue),
        cmocka_unit_test(an_earlier_handler_gets_its_own_faults),
        cmocka_unit_test(a_later_handler_gets_its_own_faults),
        cmocka_unit_test(a_handler_set_through_libcs_own_handle_gets_its_own_faults),
        cmocka_unit_test(every_way_to_set_a_disposition_acts_as_libcs),
        cmocka_unit_test(a_stack_overflow_is_handled_on_the_alternate_stack),
        cmocka_unit_test(a_crash_kills),
        cmocka_unit_test(a_bus_error_kills),
        cmocka_unit_test(an_address_that_no_page_could_have_kills),
        cmocka_unit_test(a_signal_that_is_sent_kills),
        cmocka_unit_test(a_signal_that_is_sent_can_be_ignored),
        cmocka_unit_test(a_crash_cannot_be_ignored),
        cmocka_unit_test(a_handler_for_one_use_is_used_once),
        cmocka_unit_test(a_handler_can_hand_a_crash_back),
        cmocka_unit_test(a_child_that_shares_memory_has_its_own_dispositions),
        cmocka_unit_test(a_forked_child_inherits_the_handler_and_can_use_a_gpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
