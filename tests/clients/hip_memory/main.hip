// HIP cases that change memory, or stop work, while a kernel runs: `NAME [ARGUMENT]`.
#include "../../harness/hip_cases.hpp"

#include <atomic>
#include <fstream>
#include <string_view>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

constexpr size_t size = 64 << 20; // more than malloc takes from its heap

__global__ void count_until(unsigned *counter, const volatile unsigned *stop)
{
    while (!*stop)
        atomicAdd_system(counter, 1);
}

static unsigned *pinned_word()
{
    unsigned *word;
    HIP(hipHostMalloc(&word, sizeof *word));
    *word = 0;
    return word;
}

static unsigned load(unsigned *word)
{
    return std::atomic_ref(*word).load();
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    HIP(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void await_change(unsigned *word)
{
    for (const unsigned old = load(word); load(word) == old;)
        usleep(100);
}

// The argument says how the pages go.
NAMED_CASE(lose_pages)
{
    const std::string_view how = case_argument;
    const int file = memfd_create("pages", 0);
    CHECK(ftruncate(file, size) == 0);
    void *pages = how == "free" ? calloc(1, size)
                                : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    unsigned *on_gpu;
    HIP(hipHostRegister(pages, size, hipHostRegisterDefault));
    HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&on_gpu), pages, 0));
    count_until<<<8, 64>>>(on_gpu, pinned_word());
    await_change(static_cast<unsigned *>(pages));

    if (how == "free")
        free(pages);
    else if (how == "munmap")
        CHECK(munmap(pages, size) == 0);
    else if (how == "mprotect")
        CHECK(mprotect(pages, size, PROT_READ) == 0);
    else
        CHECK(ftruncate(file, 0) == 0);
    CHECK(hipDeviceSynchronize() == hipErrorIllegalAddress);
    _Exit(0);
}

// KMD_FAULTS decides what becomes of the second kernel.
NAMED_CASE(fail_beside_a_kernel)
{
    unsigned *counter = pinned_word(), *go = pinned_word(), *stop = pinned_word();
    hipStream_t first = new_stream(), second = new_stream();
    count_until<<<8, 64, 0, first>>>(counter, go);
    await_change(counter);
    *stop = 1;
    count_until<<<1, 64, 0, second>>>(counter, stop);
    CHECK(hipStreamSynchronize(second) != hipSuccess);

    const unsigned last = load(counter);
    usleep(50000);
    CHECK(load(counter) == last);
    _Exit(0);
}

static size_t mapped_bytes()
{
    size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    return pages * getpagesize();
}

// hipFree waits for its own GPU's streams, so the kernel runs on a second.
NAMED_CASE(free_beside_a_kernel)
{
    constexpr size_t large = size_t(4) << 30;
    unsigned *counter = pinned_word(), *stop = pinned_word();
    count_until<<<8, 64>>>(counter, stop);
    await_change(counter);

    HIP(hipSetDevice(1));
    size_t after_first = 0;
    for (int i = 0; i < 20; i++) {
        void *buffer;
        HIP(hipMalloc(&buffer, large));
        HIP(hipMemset(buffer, 1, 4096));
        HIP(hipFree(buffer));
        after_first = i ? after_first : mapped_bytes();
    }
    CHECK(mapped_bytes() < after_first + large);
    await_change(counter);
    std::atomic_ref(*stop).store(1);
    HIP(hipSetDevice(0));
    HIP(hipDeviceSynchronize());
}

static std::atomic<unsigned> madvise_calls;

// The library asks Linux about pages this way. A program's definition comes before libc's.
extern "C" int madvise(void *address, size_t length, int advice) noexcept
{
    madvise_calls++;
    return static_cast<int>(syscall(SYS_madvise, address, length, advice));
}

constexpr size_t table_length = (256 << 20) / sizeof(unsigned);

__host__ __device__ static unsigned scattered_index(unsigned i)
{
    return noise(i) % table_length;
}

__global__ void gather(const unsigned *table, unsigned *results)
{
    results[thread_index()] = table[scattered_index(thread_index())];
}

// The argument is the kind of memory. Prints how often the kernel made the library call madvise.
NAMED_CASE(scattered_reads)
{
    constexpr size_t bytes = table_length * sizeof(unsigned);
    const std::string_view kind = case_argument;
    static unsigned *table; // kept until the program ends
    unsigned *on_gpu;
    if (kind == "managed")
        HIP(hipMallocManaged(&table, bytes));
    else
        table = static_cast<unsigned *>(malloc(bytes));
    on_gpu = table;
    if (kind == "registered") {
        HIP(hipHostRegister(table, bytes, hipHostRegisterDefault));
        HIP(hipHostGetDevicePointer(reinterpret_cast<void **>(&on_gpu), table, 0));
    }
    const Buffer<unsigned> results(8192);
    for (unsigned i = 0; i < results.count; i++)
        table[scattered_index(i)] = ~scattered_index(i);

    gather<<<1, 64>>>(on_gpu, results);
    HIP(hipDeviceSynchronize());
    const unsigned before = madvise_calls;
    gather<<<results.count / 256, 256>>>(on_gpu, results);
    HIP(hipDeviceSynchronize());
    printf("%u\n", madvise_calls - before);
    CHECK_EACH(results.read(), ~scattered_index(i));
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    case_argument = argc > 2 ? argv[2] : "";
    const auto found = std::ranges::find(cases, std::string_view(argv[1]), &Case::name);
    CHECK(found != cases.end());
    found->run();
    return 0;
}
