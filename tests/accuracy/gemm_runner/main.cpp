// Times one of rocBLAS's products for each line of a file that tensile.py writes.
#include "../../harness/check.h"

#define __HIP_PLATFORM_AMD__ // as hipcc would
#include <hip/hip_runtime_api.h>
#include <rocblas/rocblas.h>

#include <array>
#include <fstream>
#include <string>

namespace
{

// Never touched, so it costs the host no memory.
constexpr size_t matrix_bytes = size_t{3} << 30;

struct Product {
    std::string type, transposes;
    int m = 0, n = 0, k = 0;
};

void multiply(rocblas_handle handle, const Product &product, const std::array<void *, 3> &matrices)
{
    const auto [a, b, c] = matrices;
    const auto type = product.type == "FP32" ? rocblas_datatype_f32_r : rocblas_datatype_f16_r;
    const bool plain_a = product.transposes[0] == 'N', plain_b = product.transposes[1] == 'N';
    const auto operation = [](bool is_plain) {
        return is_plain ? rocblas_operation_none : rocblas_operation_transpose;
    };
    const float one = 1, zero = 0;
    CHECK(rocblas_gemm_ex(handle, operation(plain_a), operation(plain_b), product.m, product.n,
                          product.k, &one, a, type, plain_a ? product.m : product.k, b, type,
                          plain_b ? product.k : product.n, &zero, c, type, product.m, c, type,
                          product.m, rocblas_datatype_f32_r, rocblas_gemm_algo_standard, 0,
                          0) == rocblas_status_success);
}

} // namespace

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    rocblas_handle handle = nullptr;
    hipEvent_t start = nullptr, stop = nullptr;
    std::array<void *, 3> matrices{};
    CHECK(rocblas_create_handle(&handle) == rocblas_status_success);
    CHECK(hipEventCreate(&start) == hipSuccess && hipEventCreate(&stop) == hipSuccess);
    for (void *&matrix : matrices)
        CHECK(hipMalloc(&matrix, matrix_bytes) == hipSuccess);

    std::ifstream requests(argv[1]);
    for (Product product;
         requests >> product.type >> product.transposes >> product.m >> product.n >> product.k;) {
        // The first call may load code, which takes a copy.
        multiply(handle, product, matrices);
        CHECK(hipEventRecord(start, nullptr) == hipSuccess);
        multiply(handle, product, matrices);
        float milliseconds = 0;
        CHECK(hipEventRecord(stop, nullptr) == hipSuccess &&
              hipEventSynchronize(stop) == hipSuccess);
        CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipSuccess);
        printf("%.9g\n", milliseconds);
    }
    return 0;
}
