// Prints what OpenCL's profiling says of two launches of kernel.cl, whose path is the argument.
#include "../../harness/opencl_session.hpp"

#include <unistd.h>

namespace
{

cl_ulong time_of(cl_event event, cl_profiling_info moment)
{
    cl_ulong time = 0;
    CHECK(clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr) == CL_SUCCESS);
    return time;
}

cl_event launch_and_pause(cl_command_queue profiled, cl_kernel kernel)
{
    const size_t one = 1;
    cl_event event = nullptr;
    CHECK(clEnqueueNDRangeKernel(profiled, kernel, 1, nullptr, &one, &one, 0, nullptr, &event) ==
          CL_SUCCESS);
    CHECK(clFinish(profiled) == CL_SUCCESS);
    CHECK(time_of(event, CL_PROFILING_COMMAND_SUBMIT) <=
          time_of(event, CL_PROFILING_COMMAND_START));
    usleep(20'000);
    return event;
}

} // namespace

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    start(argv[1]);
    cl_device_id device = nullptr;
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof(cl_device_id),
                           static_cast<void *>(&device), nullptr) == CL_SUCCESS);
    const std::array<cl_queue_properties, 3> profiling{CL_QUEUE_PROPERTIES,
                                                       CL_QUEUE_PROFILING_ENABLE};
    cl_command_queue profiled =
        clCreateCommandQueueWithProperties(context, device, profiling.data(), nullptr);
    cl_kernel kernel = clCreateKernel(program, "count_down", nullptr);
    cl_mem out = upload(std::vector<float>(1));
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<const void *>(&out)) == CL_SUCCESS);

    cl_event first = launch_and_pause(profiled, kernel),
             second = launch_and_pause(profiled, kernel);
    const cl_ulong end = time_of(first, CL_PROFILING_COMMAND_END);
    printf("kernel %lu\nbetween %lu\n", end - time_of(first, CL_PROFILING_COMMAND_START),
           time_of(second, CL_PROFILING_COMMAND_START) - end);
    return 0;
}
