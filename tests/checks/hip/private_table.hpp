// An array in scratch memory.
#pragma once

#include "twins.hpp"

// Too large for the compiler to keep in registers.
struct PrivateTable {
    static constexpr int SIZE = 100;
    unsigned entries[SIZE];

    __device__ __forceinline__ explicit PrivateTable(int filled = SIZE)
    {
#pragma nounroll
        for (int i = 0; i < filled; i++)
            entries[i] = i + threadIdx.x;
    }
};
