// Every wave reads a word, and one thread overwrites it with no barrier between. That is a race,
// but a card's waves leave a barrier together, and so they all read the old value. rocSOLVER
// depends on it in its Cholesky factorisation, with a word of LDS.
#pragma once

#include "../../harness/hip_cases.hpp"

constexpr unsigned MOST_STEPS = 8;

// With a stride of 0 every step overwrites the same word.
template <bool IN_LDS, bool ONLY_WRITER_COMPUTES>
__global__ void read_then_overwrite(uint32_t *results, uint32_t *global_words, unsigned writer,
                                    unsigned steps, unsigned stride)
{
    __shared__ uint32_t lds_words[MOST_STEPS];
    uint32_t *words = IN_LDS ? lds_words : &global_words[blockIdx.x * MOST_STEPS];
    if (threadIdx.x < MOST_STEPS)
        words[threadIdx.x] = blockIdx.x + threadIdx.x;
    __syncthreads();
    uint32_t sum = 0;
    for (unsigned step = 0; step < steps; step++) {
        uint32_t &word = words[step * stride];
        const uint32_t old = word;
        uint32_t next = noise(old);
        // No branch is made around a likely store alone: other waves run it with no lane active.
        if constexpr (!ONLY_WRITER_COMPUTES)
            asm volatile("" : "+v"(next));
        if (__builtin_expect(threadIdx.x == writer, !ONLY_WRITER_COMPUTES))
            word = next;
        __syncthreads();
        sum += old + word;
        __syncthreads();
    }
    results[thread_index()] = sum;
}

template <bool IN_LDS, bool ONLY_WRITER_COMPUTES>
void check_overwriting(unsigned threads, unsigned writer, unsigned steps, unsigned stride)
{
    constexpr unsigned blocks = 3;
    const Buffer<uint32_t> results(blocks * threads), words(blocks * MOST_STEPS);
    read_then_overwrite<IN_LDS, ONLY_WRITER_COMPUTES>
        <<<blocks, threads>>>(results, words, writer, steps, stride);
    const std::vector<uint32_t> found = results.read();
    for (unsigned block = 0; block < blocks; block++) {
        uint32_t sum = 0, word = block;
        for (unsigned step = 0; step < steps; step++) {
            const uint32_t old = stride ? block + step : word;
            word = noise(old);
            sum += old + word;
        }
        const auto first = found.begin() + block * threads;
        if (const long wrong = threads - std::count(first, first + threads, sum))
            FAIL("%ld of %u threads are wrong with writer %u, %u steps and stride %u", wrong,
                 threads, writer, steps, stride);
    }
}

template <bool IN_LDS> void waves_in_step()
{
    for (const unsigned threads : {128U, 1024U}) {
        for (const unsigned writer : {0U, threads / 2, threads - 1}) {
            for (const auto check :
                 {check_overwriting<IN_LDS, false>, check_overwriting<IN_LDS, true>}) {
                check(threads, writer, 1, 0);
                check(threads, writer, MOST_STEPS, 0);
                check(threads, writer, MOST_STEPS, 1);
            }
        }
    }
}
