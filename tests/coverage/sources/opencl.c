/* opencl SOURCE OPTIONS: builds the text, and launches its kernel "first" for 48 work-items. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>

int main(int count, char **words)
{
    cl_platform_id platform;
    cl_device_id device;
    if (count != 3 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program =
        clCreateProgramWithSource(context, 1, (const char **)&words[1], NULL, NULL);
    if (clBuildProgram(program, 1, &device, words[2], NULL, NULL))
        return 2;
    cl_kernel kernel = clCreateKernel(program, "first", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, 4096, NULL, NULL);
    size_t size = 48;
    return clSetKernelArg(kernel, 0, sizeof(cl_mem), &out) ||
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL) ||
           clFinish(queue);
}
