// Does what its arguments say, in turn.
#include "kernels.hpp"

#include <hip/hiprtc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>

#define CHECK(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), _exit(1)))

static int *buffer()
{
    static int *out;
    if (!out) {
        CHECK(hipMalloc(&out, 4096));
        CHECK(hipMemset(out, 0, 4096));
    }
    return out;
}

static void launch()
{
    // <<<>>> would write to a thread-local of HIP's that is gone by the time exit handlers run.
    int *out = buffer(), absent = -1;
    void *arguments[] = {&out, &absent};
    CHECK(hipLaunchKernel((const void *)branches, 2, 64, arguments));
    CHECK(hipDeviceSynchronize());
}

static std::string read_file(const char *path)
{
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

static void launch_and_unload(hipModule_t module)
{
    hipFunction_t kernel;
    int *out = buffer();
    void *arguments[] = {&out};
    CHECK(hipModuleGetFunction(&kernel, module, "kernel"));
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 48, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(hipDeviceSynchronize());
    CHECK(hipModuleUnload(module));
}

static void launch_from(hipModule_t module)
{
    hipFunction_t kernel;
    int *out = buffer(), absent = -1;
    void *arguments[] = {&out, &absent};
    CHECK(hipModuleGetFunction(&kernel, module, "_Z8branchesPii"));
    CHECK(hipModuleLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, nullptr, arguments, nullptr));
    CHECK(hipDeviceSynchronize());
}

static hipModule_t load_image(const std::string &image)
{
    // Every image is at the same address.
    static std::string place(1 << 20, '\0');
    hipModule_t module;
    image.copy(place.data(), place.size());
    CHECK(hipModuleLoadData(&module, place.data()));
    return module;
}

static std::string compile(const char *path, const char *name)
{
    hiprtcProgram program;
    const char *options[] = {"-g"};
    size_t size;
    CHECK(hiprtcCreateProgram(&program, read_file(path).c_str(), name, 0, nullptr, nullptr));
    CHECK(hiprtcCompileProgram(program, 1, options));
    CHECK(hiprtcGetCodeSize(program, &size));
    std::string image(size, '\0');
    CHECK(hiprtcGetCode(program, image.data()));
    return image;
}

// Loading code stops the kernel, wherever its waves are, and has it translated again.
static void exchange_while_loading(const char *path)
{
    hipStream_t busy;
    CHECK(hipStreamCreateWithFlags(&busy, hipStreamNonBlocking));
    exchange<<<8, 256, 0, busy>>>(buffer(), 20000);
    hipModule_t module;
    while (hipStreamQuery(busy) == hipErrorNotReady)
        CHECK(hipModuleLoad(&module, path));
    CHECK(hipDeviceSynchronize());
}

int main(int, char **words)
{
    while (*++words) {
        std::string word = *words;
        hipModule_t module;
        if (word == "launch") {
            launch();
        } else if (word == "exchange") {
            exchange_while_loading(*++words);
        } else if (word == "fault") {
            faults<<<1, 64>>>(buffer(), nullptr);
            (void)hipDeviceSynchronize();
        } else if (word == "module") {
            CHECK(hipModuleLoad(&module, *++words));
            launch_and_unload(module);
        } else if (word == "launch-from") {
            CHECK(hipModuleLoad(&module, *++words));
            launch_from(module);
        } else if (word == "load") {
            CHECK(hipModuleLoad(&module, *++words));
        } else if (word == "image") {
            launch_and_unload(load_image(read_file(*++words)));
        } else if (word == "compile") {
            launch_and_unload(load_image(compile(words[1], words[2])));
            words += 2;
        } else if (word == "fork") {
            if (fork() != 0)
                wait(nullptr);
        } else if (word == "fork-and-exit") {
            if (fork() == 0)
                _exit(0);
            wait(nullptr);
        } else if (word == "launch-at-exit") {
            atexit(launch);
        } else if (word == "_exit") {
            _exit(0);
        } else {
            abort();
        }
    }
}
