// Times three ways to transpose a matrix, with HIP's events.
#include "check.hpp"

constexpr int SIZE = 2048;
constexpr int TILE = 32;

// Neighbouring threads write to different rows, so the stores are not coalesced.
__global__ void direct(const float *in, float *out)
{
    const int column = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    out[column * SIZE + row] = in[row * SIZE + column];
}

// A tile in LDS coalesces the stores. Without padding, a column of the tile lies in one bank.
template <int PADDING> __global__ void tiled(const float *in, float *out)
{
    __shared__ float tile[TILE][TILE + PADDING];
    const int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * SIZE + left + threadIdx.x];
    __syncthreads();
    out[(left + threadIdx.y) * SIZE + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

static void time_kernel(const char *name, void (*kernel)(const float *, float *), const float *in,
                        float *out)
{
    hipEvent_t start, end;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&end));
    CHECK(hipEventRecord(start));
    kernel<<<dim3(SIZE / TILE, SIZE / TILE), dim3(TILE, TILE)>>>(in, out);
    CHECK(hipGetLastError());
    CHECK(hipEventRecord(end));
    CHECK(hipEventSynchronize(end));

    float milliseconds;
    CHECK(hipEventElapsedTime(&milliseconds, start, end));
    std::printf("%-18s%6.1f us\n", name, milliseconds * 1000);
    CHECK(hipEventDestroy(start));
    CHECK(hipEventDestroy(end));
}

int main()
{
    const size_t bytes = sizeof(float) * SIZE * SIZE;
    float *in, *out;
    CHECK(hipMalloc(&in, bytes));
    CHECK(hipMalloc(&out, bytes));
    CHECK(hipMemset(in, 0, bytes));
    time_kernel("direct", direct, in, out);
    time_kernel("tiled", tiled<0>, in, out);
    time_kernel("tiled and padded", tiled<1>, in, out);
    CHECK(hipFree(in));
    CHECK(hipFree(out));
}
