// Programs whose reports, status and side effects test_reports.py looks at. Runs the named cases.
#include "../../harness/hip_cases.hpp"

#include <hsa/hsa_ext_amd.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr unsigned COUNT = 1000;

static unsigned *allocate(size_t count = COUNT)
{
    unsigned *memory;
    HIP(hipMalloc(&memory, count * sizeof *memory));
    return memory;
}

static unsigned *zeros(size_t count = COUNT)
{
    unsigned *memory = allocate(count);
    HIP(hipMemset(memory, 0, count * sizeof *memory));
    return memory;
}

static void print_words(const unsigned *memory, size_t count)
{
    std::vector<unsigned> words(count);
    HIP(hipMemcpy(words.data(), memory, count * sizeof *memory, hipMemcpyDeviceToHost));
    for (unsigned word : words)
        printf("%u ", word);
    puts("");
}

__device__ __forceinline__ void put(unsigned *to, unsigned value)
{
    *to = value; // line: put
}

__global__ void fill(unsigned *out, unsigned last)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= last)
        put(&out[i], i); // line: fill
}

__global__ void count_up(unsigned *total)
{
    *total += 1; // line: count_up
}

__global__ void reverse(unsigned *out)
{
    __shared__ unsigned tile[256];
    tile[threadIdx.x] = threadIdx.x;
    out[threadIdx.x] = tile[255 - threadIdx.x];
}

__global__ void never_released(volatile unsigned *flag)
{
    if (threadIdx.x == 0)
        while (!*flag) // line: spin
            continue;
    __syncthreads(); // line: barrier
    flag[1] = 1;
}

__global__ void give_up(unsigned thread)
{
    if (threadIdx.x == thread)
        __builtin_trap(); // line: trap
}

NAMED_CASE(correct)
{
    fill<<<4, 256>>>(allocate(), COUNT - 1);
    HIP(hipDeviceSynchronize());
}

NAMED_CASE(overflow)
{
    fill<<<4, 256>>>(allocate(), COUNT);
    HIP(hipDeviceSynchronize());
}

NAMED_CASE(lost_updates)
{
    unsigned *total = zeros(1);
    count_up<<<100, 1>>>(total);
    print_words(total, 1);
}

NAMED_CASE(missing_barrier)
{
    unsigned *out = zeros();
    reverse<<<1, 256>>>(out);
    print_words(out, 256);
}

NAMED_CASE(fresh_memory)
{
    print_words(allocate(), 2);
    unsigned *managed;
    HIP(hipMallocManaged(&managed, 8));
    printf("%u %u\n", managed[0], managed[1]);
}

NAMED_CASE(null_pointer)
{
    fill<<<4, 256>>>(nullptr, 0);
    CHECK(hipDeviceSynchronize() != hipSuccess);
}

NAMED_CASE(long_freed)
{
    unsigned *memory = allocate(size_t{100} << 20);
    HIP(hipFree(memory));
    fill<<<1, 64>>>(memory + 5, 0);
    CHECK(hipDeviceSynchronize() != hipSuccess);
}

NAMED_CASE(trap)
{
    give_up<<<1, 128>>>(70);
    CHECK(hipDeviceSynchronize() != hipSuccess);
}

NAMED_CASE(deadlock)
{
    never_released<<<2, 256>>>(zeros());
    CHECK(hipDeviceSynchronize() != hipSuccess);
}

// The gaps and the memory that is held back must not show.
NAMED_CASE(allocator)
{
    void *start;
    size_t size;
    HIP(hipMemGetAddressRange(&start, &size, allocate() + 10));
    CHECK(size == COUNT * sizeof(unsigned));
    for (int round = 0; round < 20; round++)
        HIP(hipFree(allocate(size_t{25} << 20)));
}

static hsa_amd_pointer_info_t info_of(const void *pointer)
{
    hsa_amd_pointer_info_t info{};
    info.size = sizeof info;
    CHECK(hsa_amd_pointer_info(pointer, &info, nullptr, nullptr, nullptr) == HSA_STATUS_SUCCESS);
    return info;
}

NAMED_CASE(runtime_allocator)
{
    constexpr size_t SIZE = 3 << 20;
    char *memory;
    HIP(hipMalloc(&memory, SIZE));
    CHECK(info_of(memory + SIZE - 1).sizeInBytes == SIZE);
    CHECK(info_of(memory + SIZE).type == HSA_EXT_POINTER_TYPE_UNKNOWN);

    bool is_freed = false;
    const auto note = [](void *, void *flag) { *static_cast<bool *>(flag) = true; };
    CHECK(hsa_amd_register_deallocation_callback(memory + 8, note, &is_freed) ==
          HSA_STATUS_SUCCESS);
    HIP(hipFree(memory));
    CHECK(is_freed);

    HIP(hipMallocManaged(&memory, SIZE));
    CHECK(info_of(memory).sizeInBytes == SIZE);
}

NAMED_CASE(clean_child)
{
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

NAMED_CASE(exit_with_3)
{
    exit(3);
}

NAMED_CASE(exit_at_once)
{
    _exit(0);
}

NAMED_CASE(killed)
{
    raise(SIGKILL);
}

int main(int count, char **names)
{
    for (int i = 1; i < count; i++) {
        const auto named = std::ranges::find_if(
            cases, [&](const Case &known) { return strcmp(known.name, names[i]) == 0; });
        CHECK(named != cases.end());
        named->run();
    }
}
