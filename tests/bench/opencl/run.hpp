// Times one kernel, and compares its result with the baseline's.
#pragma once

#include "../timing.hpp"
#include "device.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

struct Grid {
    std::vector<size_t> global, local;
};

struct Run {
    Device device;
    std::string name;
    bool is_baseline; // which writes its result for the others to compare theirs with
    std::string result_path;
    unsigned repetitions;
    bool is_small;

    // A count of elements, and the side of a square, each a 256th of the work in a small run.
    unsigned count(unsigned full) const
    {
        return is_small ? full / 256 : full;
    }

    unsigned side(unsigned full) const
    {
        return is_small ? full / 16 : full;
    }

    // One sample is the given number of launches and one wait. The result has size elements.
    template <class T, class... Arguments>
    void kernel(size_t size, const Grid &grid, unsigned launches, const Arguments &...arguments)
    {
        std::vector<T> result(size);
        cl_kernel kernel = clCreateKernel(device.program, name.c_str(), nullptr);
        cl_uint index = 0;
        cl_mem buffer = set_argument(kernel, index++, result);
        (set_argument(kernel, index++, arguments), ...);
        measure(1, [&] {
            for (unsigned i = 0; i < launches; i++)
                launch(kernel, grid);
            CHECK(clFinish(device.queue) == CL_SUCCESS);
        });
        CHECK(clEnqueueReadBuffer(device.queue, buffer, CL_TRUE, 0, size * sizeof(T), result.data(),
                                  0, nullptr, nullptr) == CL_SUCCESS);
        conclude(result);
    }

    void launch(cl_kernel kernel, const Grid &grid) const
    {
        CHECK(clEnqueueNDRangeKernel(device.queue, kernel, grid.global.size(), nullptr,
                                     grid.global.data(), grid.local.data(), 0, nullptr,
                                     nullptr) == CL_SUCCESS);
    }

    template <class Work> void measure(unsigned calls, const Work &work) const
    {
        take_samples("time", repetitions, calls, work);
    }

    template <class T> void conclude(const std::vector<T> &result) const
    {
        if (is_baseline)
            write_file(result_path, result);
        else
            compare(result, read_file<T>(result_path));
    }

  private:
    template <class T> static void set_argument(cl_kernel kernel, cl_uint index, const T &value)
    {
        CHECK(clSetKernelArg(kernel, index, sizeof(T), &value) == CL_SUCCESS);
    }

    template <class T>
    cl_mem set_argument(cl_kernel kernel, cl_uint index, const std::vector<T> &values) const
    {
        cl_mem buffer =
            clCreateBuffer(device.context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                           const_cast<T *>(values.data()), nullptr);
        CHECK(buffer && clSetKernelArg(kernel, index, sizeof(cl_mem), &buffer) == CL_SUCCESS);
        return buffer;
    }

    // Compilers differ in what they fuse and in their libraries, so floats have a tolerance.
    template <class T>
    void compare(const std::vector<T> &result, const std::vector<T> &expected) const
    {
        double largest = 0;
        for (const double value : expected)
            largest = std::max(largest, std::abs(value));
        CHECK(largest > 0 && result.size() == expected.size());
        const double tolerance = largest * (std::is_integral_v<T>        ? 0
                                            : sizeof(T) == sizeof(float) ? 1e-5
                                                                         : 1e-13);
        for (size_t i = 0; i < result.size(); i++) {
            const double got = result[i], wanted = expected[i];
            if (!(std::abs(got - wanted) <= tolerance)) {
                fprintf(stderr, "%s: element %zu is %.17g, and the baseline's %.17g\n",
                        name.c_str(), i, got, wanted);
                _Exit(1);
            }
        }
    }
};
