// The benchmark's HIP processes: one copies, one sleeps, and one holds many allocations.
#include "../timing.hpp"
#include "driver.hpp"

#include <hip/hip_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#define HIP(call) CHECK((call) == hipSuccess)

namespace
{

unsigned repetitions;
bool is_small;

template <class Work> void measure(const std::string &name, unsigned calls, const Work &work)
{
    take_samples(name.c_str(), repetitions, calls, work);
}

__global__ void count(unsigned *counter)
{
    atomicAdd(counter, 1);
}

// A kernel that can be shown to have run each time.
class Counter
{
  public:
    Counter()
    {
        HIP(hipMalloc(&on_gpu, sizeof *on_gpu));
        HIP(hipMemset(on_gpu, 0, sizeof *on_gpu));
        HIP(hipDeviceSynchronize());
    }

    void launch_and_wait(hipStream_t stream)
    {
        count<<<1, 1, 0, stream>>>(on_gpu);
        HIP(hipStreamSynchronize(stream));
        launches++;
    }

    void check() const
    {
        unsigned counted;
        HIP(hipMemcpy(&counted, on_gpu, sizeof counted, hipMemcpyDeviceToHost));
        CHECK(counted == launches);
    }

  private:
    unsigned *on_gpu = nullptr;
    unsigned launches = 0;
};

void copy()
{
    const size_t size = (is_small ? 4 : 256) << 20;
    std::vector<uint32_t> source(size / 4), by_memcpy(size / 4), by_gpu(size / 4);
    std::iota(source.begin(), source.end(), 1);
    void *on_gpu;
    HIP(hipMalloc(&on_gpu, size));
    measure("memcpy", 1, [&] { memcpy(by_memcpy.data(), source.data(), size); });
    measure("upload", 1,
            [&] { HIP(hipMemcpy(on_gpu, source.data(), size, hipMemcpyHostToDevice)); });
    measure("download", 1,
            [&] { HIP(hipMemcpy(by_gpu.data(), on_gpu, size, hipMemcpyDeviceToHost)); });
    CHECK(by_gpu == by_memcpy);
}

void idle()
{
    Counter counter;
    std::vector<hipStream_t> streams(4);
    for (hipStream_t &stream : streams) {
        HIP(hipStreamCreate(&stream));
        counter.launch_and_wait(stream);
    }
    measure("idle", 1, [] { usleep(is_small ? 10'000 : 500'000); });
    for (hipStream_t stream : streams) {
        counter.launch_and_wait(stream);
        HIP(hipStreamDestroy(stream));
    }
    counter.check();
}

void crowd()
{
    Counter counter;
    const Driver driver;
    const size_t few = 1000, many = is_small ? 2 * few : 100'000;
    const unsigned calls = is_small ? 10 : 1000;
    char *addresses = static_cast<char *>(
        mmap(nullptr, (many + 1) * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    CHECK(addresses != MAP_FAILED);

    // The others grow outward from the page that is timed, so it is at neither end of any table.
    char *middle = addresses + many / 2 * PAGE;
    size_t live = 0;
    for (const size_t wanted : {few, many}) {
        for (; live < wanted; live++) {
            const size_t distance = (live / 2 + 1) * PAGE;
            driver.map(driver.allocate_page(live % 2 ? middle - distance : middle + distance));
        }
        const std::string suffix = wanted == few ? "-few" : "-many";
        measure("allocation" + suffix, calls,
                [&] { driver.release(driver.allocate_page(middle)); });
        const uint64_t handle = driver.allocate_page(middle);
        measure("map" + suffix, calls, [&] {
            driver.map(handle);
            driver.unmap(handle);
        });
        driver.release(handle);
        measure("event" + suffix, calls, [&] { driver.use_an_event(); });
        measure("launch" + suffix, calls, [&] { counter.launch_and_wait(nullptr); });
    }
    counter.check();
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    const std::string work = argc == 4 ? argv[1] : "";
    const auto run = work == "copy"    ? copy
                     : work == "idle"  ? idle
                     : work == "crowd" ? crowd
                                       : nullptr;
    if (!run) {
        fprintf(stderr, "usage: %s copy|idle|crowd REPETITIONS full|small\n", argv[0]);
        return 2;
    }
    repetitions = std::stoul(argv[2]);
    is_small = strcmp(argv[3], "small") == 0;
    run();
    return 0;
}
