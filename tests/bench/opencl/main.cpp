// The inputs and grids of kernels.cl. Runs those named on the first OpenCL device.
#include "run.hpp"

#include <cstdint>
#include <map>
#include <span>
#include <thread>

namespace
{

constexpr unsigned GROUP = 256, TILE = 16, MEGA = 1 << 20;

uint32_t random_bits()
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 32;
}

// Integers have any value, and others are in [0, 1).
template <class T> std::vector<T> random(size_t count)
{
    std::vector<T> values(count);
    for (T &value : values)
        value = std::is_integral_v<T> ? T(random_bits()) : T(random_bits() >> 8) / T(1 << 24);
    return values;
}

Grid line(size_t count)
{
    return {{count}, {GROUP}};
}

Grid square(size_t side)
{
    return {{side, side}, {TILE, TILE}};
}

void empty(Run &run)
{
    cl_kernel kernel = clCreateKernel(run.device.program, "empty", nullptr);
    run.measure(run.count(1024), [&] {
        run.launch(kernel, {{1}, {1}});
        CHECK(clFinish(run.device.queue) == CL_SUCCESS);
    });
}

void triad(Run &run)
{
    const unsigned n = run.count(16 * MEGA);
    run.kernel<float>(n, line(n), 2, random<float>(n), random<float>(n), 1.5f, n);
}

void stencil(Run &run)
{
    const unsigned n = run.side(2048);
    run.kernel<float>(n * n, square(n), 12, random<float>(n * n), n, n);
}

void hash(Run &run)
{
    const unsigned n = run.count(8 * MEGA);
    run.kernel<uint32_t>(n, line(n), 1, random<uint32_t>(n), 32);
}

void transcendental(Run &run)
{
    const unsigned n = run.count(4 * MEGA);
    run.kernel<float>(n, line(n), 1, random<float>(n), random<float>(n));
}

void reduce(Run &run)
{
    const unsigned n = run.count(8 * MEGA);
    run.kernel<float>(n / GROUP, line(n), 1, random<float>(n));
}

void scan(Run &run)
{
    const unsigned n = run.count(4 * MEGA);
    run.kernel<uint32_t>(n, line(n), 1, random<uint32_t>(n));
}

void gemm(Run &run)
{
    const unsigned n = run.side(512);
    run.kernel<float>(n * n, square(n), 1, random<float>(n * n), random<float>(n * n), n);
}

void mandelbrot(Run &run)
{
    const unsigned n = run.side(512);
    run.kernel<uint32_t>(n * n, square(n), 1, n, 512);
}

void histogram(Run &run)
{
    const unsigned n = run.count(16 * MEGA);
    run.kernel<uint32_t>(GROUP, line(n / 64), 1, random<uint8_t>(n), n);
}

void transpose(Run &run)
{
    const unsigned n = run.side(2048);
    run.kernel<uint32_t>(n * n, square(n), 8, random<uint32_t>(n * n), n);
}

void nbody(Run &run)
{
    const unsigned n = run.side(4096);
    run.kernel<float>(4 * n, line(n), 1, random<float>(4 * n), n);
}

void sparse(Run &run)
{
    const unsigned rows = run.count(MEGA / 2);
    std::vector<uint32_t> starts(rows + 1);
    for (unsigned row = 0; row < rows; row++)
        starts[row + 1] = starts[row] + 8 + random_bits() % 17;
    auto columns = random<uint32_t>(starts.back());
    for (uint32_t &column : columns)
        column %= rows;
    run.kernel<float>(rows, line(rows), 4, starts, columns, random<float>(columns.size()),
                      random<float>(rows));
}

void ode_f64(Run &run)
{
    const unsigned n = run.count(MEGA / 4);
    run.kernel<double>(2 * n, line(n), 1, random<double>(2 * n), 64);
}

void blend_u8(Run &run)
{
    const unsigned n = run.count(8 * MEGA);
    run.kernel<uint8_t>(4 * n, line(n), 2, random<uint8_t>(4 * n), random<uint8_t>(4 * n));
}

void unit_vectors(Run &run)
{
    const unsigned n = run.count(8 * MEGA);
    run.kernel<float>(2 * n, line(n), 2, random<float>(n), random<float>(n));
}

void max_pool(Run &run)
{
    const unsigned n = run.side(2048);
    run.kernel<float>(n * n, square(n), 4, random<float>(4 * n * n), n);
}

void multiply_rows(float *__restrict c, const float *a, const float *b, size_t rows, size_t n)
{
    std::fill_n(c, rows * n, 0);
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < n; k++) {
            for (size_t j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
        }
    }
}

// The baseline is a plain loop over floats, on as many threads as PoCL would use.
void multiply_in_c(Run &run, const std::vector<float> &a, const std::vector<float> &b, size_t n)
{
    const size_t thread_count = run.device.property<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
    std::vector<float> c(n * n);
    run.measure(1, [&] {
        std::vector<std::jthread> threads;
        for (size_t i = 0; i < thread_count; i++) {
            const size_t first = n * i / thread_count, end = n * (i + 1) / thread_count;
            threads.emplace_back(multiply_rows, &c[first * n], &a[first * n], b.data(), end - first,
                                 n);
        }
    });
    run.conclude(c);
}

void matrix(Run &run)
{
    const unsigned n = run.side(1024);
    auto a = random<float>(n * n), b = random<float>(n * n);
    std::vector<_Float16> a_halves(n * n), b_transposed(n * n);
    for (unsigned i = 0; i < n * n; i++) {
        a[i] = a_halves[i] = static_cast<_Float16>(a[i]);
        b[i] = b_transposed[i % n * n + i / n] = static_cast<_Float16>(b[i]);
    }
    if (run.is_baseline) {
        multiply_in_c(run, a, b, n);
        return;
    }
    const cl_device_info wave_size_amd = 0x4043;
    const size_t wave = run.device.property<cl_uint>(wave_size_amd);
    run.kernel<float>(n * n, {{n / (4 * TILE) * wave, n / TILE}, {wave, 1}}, 1, a_halves,
                      b_transposed, n);
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    if (argc < 8) {
        fprintf(stderr,
                "usage: %s SOURCE BINARY save|check RESULTS REPETITIONS full|small KERNEL...\n",
                argv[0]);
        return 2;
    }
#define NAMED(function)                                                                            \
    {                                                                                              \
#function, function                                                                        \
    }
    const std::map<std::string, void (*)(Run &)> workloads = {
        NAMED(empty),          NAMED(triad),     NAMED(stencil),   NAMED(hash),
        NAMED(transcendental), NAMED(reduce),    NAMED(scan),      NAMED(gemm),
        NAMED(mandelbrot),     NAMED(histogram), NAMED(transpose), NAMED(nbody),
        NAMED(sparse),         NAMED(ode_f64),   NAMED(blend_u8),  NAMED(unit_vectors),
        NAMED(max_pool),       NAMED(matrix)};
    const std::vector<std::string> arguments(argv, argv + argc);
    const Device device(arguments[1], arguments[2]);
    for (const std::string &name : std::span(arguments).subspan(7)) {
        Run run{.device = device,
                .name = name,
                .is_baseline = arguments[3] == "save",
                .result_path = arguments[4] + "/" + name,
                .repetitions = static_cast<unsigned>(std::stoul(arguments[5])),
                .is_small = arguments[6] == "small"};
        workloads.at(name)(run);
    }
    return 0;
}
