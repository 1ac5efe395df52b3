// HIP cases for restricted containers: `NAME [NUMBER]`. Each checks its own results.
#include "../../harness/hip_cases.hpp"

#include <chrono>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <string>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

constexpr size_t mib = 1 << 20;

static size_t number()
{
    return strtoul(case_argument, nullptr, 10);
}

// Runs kernels on the first and last 64 words.
static void use_ends(unsigned *memory, size_t bytes)
{
    const size_t words = bytes / sizeof *memory;
    for (unsigned *end : {memory, memory + words - 64}) {
        unsigned result;
        triple_and_add<<<1, 64>>>(end, 2);
        triple_and_add<<<1, 64>>>(end, 1);
        HIP(hipMemcpy(&result, end + 63, sizeof result, hipMemcpyDeviceToHost));
        CHECK(result == 7);
    }
}

// Loops for long enough to be turned into machine code.
__host__ __device__ static unsigned stir(unsigned value)
{
    for (int round = 0; round < 2000; round++)
        value = noise(value);
    return value;
}

// Each kind of memory, and copies that are staged as well as copies that pin the program's pages.
NAMED_CASE(compute)
{
    CHECK_EACH(tabulate<unsigned>(16, 256, [] __device__(unsigned i) { return stir(i); }), stir(i));

    constexpr size_t count = 2 * mib;
    Buffer<unsigned> device(noise_vector<unsigned>(count));
    triple_and_add<<<count / 256, 256>>>(device, 5);
    CHECK_EACH(device.read(), noise(i) * 3 + 5);

    unsigned *pinned, *managed, *alias;
    std::vector<unsigned> registered(mib / sizeof(unsigned));
    HIP(hipHostMalloc(&pinned, mib));
    HIP(hipMallocManaged(&managed, mib));
    HIP(hipHostRegister(registered.data(), mib, hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&alias), registered.data(), 0));
    for (unsigned *memory : {pinned, managed, alias}) {
        HIP(hipMemset(memory, 0, mib));
        use_ends(memory, mib);
    }
    CHECK(pinned[0] == 7 && managed[0] == 7 && registered[0] == 7);
    HIP(hipHostUnregister(registered.data()));
    HIP(hipFree(managed));
    HIP(hipHostFree(pinned));
}

// Allocates and frees NUMBER MiB 200 times, and leaves a smaller buffer behind each time.
NAMED_CASE(churn)
{
    std::vector<unsigned *> kept(200);
    for (unsigned i = 0; i < kept.size(); i++) {
        unsigned *passing;
        HIP(hipMalloc(&passing, number() * mib));
        use_ends(passing, number() * mib);
        HIP(hipMalloc(&kept[i], mib / 4));
        HIP(hipMemsetD32(kept[i], i, 64));
        HIP(hipFree(passing));
    }
    for (unsigned i = 0; i < kept.size(); i++) {
        unsigned result;
        triple_and_add<<<1, 64>>>(kept[i], 1);
        HIP(hipMemcpy(&result, kept[i], sizeof result, hipMemcpyDeviceToHost));
        CHECK(result == i * 3 + 1);
    }
}

// Prints how many buffers of NUMBER MiB fit, and goes on working once they are freed.
NAMED_CASE(exhaust)
{
    compute();
    std::vector<unsigned *> buffers;
    unsigned *buffer;
    while (hipMalloc(&buffer, number() * mib) == hipSuccess)
        buffers.push_back(buffer);
    CHECK(hipGetLastError() == hipErrorOutOfMemory);
    printf("%zu\n", buffers.size());
    for (unsigned *each : buffers) {
        use_ends(each, number() * mib);
        HIP(hipFree(each));
    }
    compute();
}

constexpr size_t page_words = 4096 / sizeof(unsigned);

__global__ void mark_pages(unsigned *memory)
{
    memory[thread_index() * page_words] = 1;
}

// Has mark set the first word of each page of NUMBER MiB of VRAM to 1.
template <class Mark> static void touch(Mark mark)
{
    unsigned *memory, last;
    const size_t pages = number() * mib / 4096;
    HIP(hipMalloc(&memory, number() * mib));
    mark(memory, pages);
    HIP(hipMemcpy(&last, memory + (pages - 1) * page_words, sizeof last, hipMemcpyDeviceToHost));
    CHECK(last == 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(100)); // time for a false alarm
    HIP(hipFree(memory));
}

NAMED_CASE(touch_with_a_kernel)
{
    touch([](unsigned *memory, size_t pages) { mark_pages<<<pages / 256, 256>>>(memory); });
}

NAMED_CASE(touch_with_copies)
{
    touch([](unsigned *memory, size_t pages) {
        const std::vector<unsigned> ones(256 * page_words, 1);
        for (size_t page = 0; page < pages; page += 256)
            HIP(hipMemcpy(memory + page * page_words, ones.data(), mib, hipMemcpyHostToDevice));
    });
}

NAMED_CASE(touch_with_the_cpu)
{
    touch([](unsigned *memory, size_t pages) {
        for (size_t page = 0; page < pages; page++)
            memory[page * page_words] = 1;
    });
}

NAMED_CASE(touch_and_free_repeatedly)
{
    for (int round = 0; round < 4; round++)
        touch_with_a_kernel();
}

NAMED_CASE(leave_untouched)
{
    unsigned *memory;
    HIP(hipMalloc(&memory, number() * mib));
    use_ends(memory, number() * mib);
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

// Prints how many threads a large launch ran on.
NAMED_CASE(count_threads)
{
    CHECK_EACH(tabulate<unsigned>(64, 256, [] __device__(unsigned i) { return stir(i); }), stir(i));
    int threads = 1; // the queue's own
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::string name;
        std::ifstream(task.path() / "comm") >> name;
        threads += name == "kmd-shader";
    }
    printf("%d\n", threads);
}

struct AvailableMemory {
    uint64_t available;
    uint32_t gpu_id, padding;
};

// Asks as amd-smi does, from a child for which no fork handler runs.
static uint64_t ask_from_raw_child(uint32_t gpu_id)
{
    AvailableMemory query = {0, gpu_id, 0};
    int ends[2];
    CHECK(pipe(ends) == 0);
    const long child = syscall(SYS_clone, SIGCHLD, nullptr, nullptr, nullptr, 0);
    if (child == 0) {
        alarm(20);
        close(ends[0]);
        const int kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
        _exit(ioctl(kfd, _IOWR('K', 0x23, AvailableMemory), &query) != 0 || close(kfd) != 0 ||
              write(ends[1], &query, sizeof query) != sizeof query);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(read(ends[0], &query, sizeof query) == sizeof query);
    close(ends[0]);
    close(ends[1]);
    return query.available;
}

NAMED_CASE(raw_children_beside_allocations)
{
    uint32_t gpu_id = 0;
    for (const auto &node :
         std::filesystem::directory_iterator("/sys/class/kfd/kfd/topology/nodes"))
        if (!gpu_id)
            std::ifstream(node.path() / "gpu_id") >> gpu_id;
    compute();
    const uint64_t before = ask_from_raw_child(gpu_id);
    void *held;
    HIP(hipMalloc(&held, 1024 * mib));
    CHECK(before - ask_from_raw_child(gpu_id) == 1024 * mib);

    std::jthread allocator([](const std::stop_token &stop) {
        for (void *memory; !stop.stop_requested();) {
            HIP(hipMalloc(&memory, 8 * mib));
            HIP(hipFree(memory));
        }
    });
    for (int i = 0; i < 100; i++)
        CHECK(ask_from_raw_child(gpu_id) < before);
    compute();
}

int main(int argc, char **argv)
{
    const auto wanted = std::ranges::find(cases, std::string_view(argc > 1 ? argv[1] : ""),
                                          [](const Case &each) { return each.name; });
    CHECK(wanted != cases.end());
    case_argument = argc > 2 ? argv[2] : "";
    wanted->run();
    return 0;
}
