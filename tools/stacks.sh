# shellcheck shell=bash disable=SC2034
# The packages and versions of the ROCm stacks. Debian's sid and experimental move: when a name or
# a version changes there, change it here. Nothing else repeats them, because tools/stack puts a
# root's LLVM and test programs on the PATH under their plain names.

# The package whose version is taken for the ROCm version of a Debian root.
runtime_package=libhsa-runtime64-1

# Debian builds amd-smi only for x86-64.
smi_tools=(rocm-smi)
[[ $HOSTTYPE != x86_64 ]] || smi_tools+=(amd-smi)

debian_clients=(
    rocminfo hipcc libamdhip64-dev rocm-opencl-icd ocl-icd-opencl-dev clinfo libpocl2t64
    "${smi_tools[@]}" libdrm-tests libcjson1
)

# rocm7: Debian sid, with every package of this version taken from sid or experimental.
rocm7_version=7.2
rocm7_llvm=22
rocm7_packages=(
    "${debian_clients[@]}" "clang-tidy-$rocm7_llvm" libmiopen1-tests libhsa-amd-aqlprofile64-1
)

# What tools/suites and tools/bench have added to a root if it is missing: the stack, then packages.
declare -A extras=(
    [rocBLAS]="rocm7 librocblas5-tests"
    [rocRAND]="rocm7 librocrand1-tests"
    [rocSOLVER]="rocm7 librocsolver0-tests"
    [hipBLASLt]="rocm7 libhipblaslt1-tests"
    [rocWMMA]="rocm7 librocwmma-tests-validate"
    [rocPRIM]="rocm7 librocprim-tests"
    [rocSPARSE]="rocm7 librocsparse1-tests"
    [rocFFT]="rocm7 librocfft0-tests"
    [RCCL-2]="rocm7 librccl1-tests"
    [RCCL-4]="rocm7 librccl1-tests"
    [rocrtst]="rocm7 libhsa-runtime64-tests"
    # MIOpen compiles its dropout and attention kernels with those of rocRAND.
    [headers]="rocm7 librocrand-dev librocprim-dev libmiopen-dev librocblas-dev libggml-dev"
    # Debian builds llama.cpp for sid's ROCm.
    [llama.cpp]="sid libggml-dev libggml0-backend-hip llama.cpp-tests linux-perf"
)

# rocrtst's package depends on a version of libamd-smi that Debian has dropped for the next.
amd_smi_dropped=26
amd_smi_current=27

# sid: Debian sid as it is.
sid_version=6.4
sid_llvm=21
sid_packages=(
    "${debian_clients[@]}" "clang-tidy-$sid_llvm" libmiopen1-tests librocrand1-tests librocblas4-tests
)

# arm64: the same ROCm for arm64, which tools/arm64 runs under QEMU, and what its tests call.
arm64_clients=(rocminfo libcjson1 libssl3t64 bash dash coreutils grep libc-bin mount)
arm64_packages=("${arm64_clients[@]}" libamdhip64-7 libhiprtc7)
# arm64-sid: sid's older ROCm. With pages above 4 KiB, Debian's ROCr 7.2 fails an assertion of its own.
arm64_sid_packages=("${arm64_clients[@]}" libamdhip64-6 libhiprtc6)

# What arm64 programs are cross-compiled against. The cross linker of a stable release cannot read
# sid's libraries, and what is built for an older glibc runs on a newer one.
arm64_sysroot_release=bookworm
arm64_sysroot_packages=(
    libc6-dev libstdc++-12-dev libdrm-dev libcjson-dev libelf-dev libssl-dev libzstd-dev zlib1g-dev
    libcmocka-dev libhsa-runtime-dev
)

# The kernels that tools/arm64 --full boots, as KIB_IN_A_PAGE-BITS_IN_AN_ADDRESS. Debian has none with
# pages of 64 KiB or short addresses, so they are built from its source.
arm64_kernels=(64-52 16-47 4-48 4-39)
arm64_kernel_source=linux-source-6.1

conda_packages=(rocr-runtime=6.3.3 hip-runtime-amd=6.3.3)

# For examples/triton. conda-forge names its builds after CUDA, but they have the AMD back end too.
triton_packages=(triton=3.6)

# What tools/package builds the tarball with, for glibc 2.28.
toolchain_packages=(
    sysroot_linux-64=2.28 gcc_impl_linux-64=12 elfutils zstd zlib openssl libdrm rocr-runtime=6.3.3
    libjemalloc # for a test
)
# The same for arm64. This compiler runs on either CPU, and the libraries are installed as arm64's.
arm64_toolchain_packages=(sysroot_linux-aarch64=2.28 gcc_impl_linux-aarch64=15)
arm64_toolchain_libraries=(zstd zlib openssl)
