// Runs ggml's operations on its CPU back end and on its HIP back end, and compares the results.
#include "../../harness/check.h"
#include "../compare.hpp"
#include "../timing.hpp"

#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>
#include <ggml.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace
{

// A layer of Llama 3 8B, and llama.cpp's default batch of prompt tokens.
struct Sizes {
    int64_t embedding = 4096, feed_forward = 14336, heads = 32, key_heads = 8, head = 128;
    int64_t tokens = 512;
};
constexpr Sizes SMALL{
    .embedding = 512, .feed_forward = 768, .heads = 4, .key_heads = 2, .tokens = 64};
Sizes model;

template <class... Lengths> ggml_tensor *input(ggml_context *c, ggml_type type, Lengths... lengths)
{
    const int64_t shape[] = {lengths...};
    return ggml_new_tensor(c, type, sizeof...(lengths), shape);
}

ggml_tensor *activations(ggml_context *c)
{
    return input(c, GGML_TYPE_F32, model.embedding, model.tokens);
}

ggml_tensor *soft_max(ggml_context *c)
{
    ggml_tensor *scores = input(c, GGML_TYPE_F32, model.tokens, model.tokens, model.heads);
    ggml_tensor *mask = input(c, GGML_TYPE_F32, model.tokens, model.tokens);
    return ggml_soft_max_ext(c, scores, mask, 0.5F, 0);
}

ggml_tensor *silu(ggml_context *c)
{
    return ggml_silu(c, input(c, GGML_TYPE_F32, model.feed_forward, model.tokens));
}

ggml_tensor *rms_norm(ggml_context *c)
{
    return ggml_rms_norm(c, activations(c), 1e-5F);
}

ggml_tensor *rope(ggml_context *c)
{
    ggml_tensor *queries = input(c, GGML_TYPE_F32, model.head, model.heads, model.tokens);
    return ggml_rope(c, queries, input(c, GGML_TYPE_I32, model.tokens),
                     static_cast<int>(model.head), GGML_ROPE_TYPE_NORMAL);
}

ggml_tensor *add(ggml_context *c)
{
    return ggml_add(c, activations(c), activations(c));
}

ggml_tensor *mul(ggml_context *c)
{
    return ggml_mul(c, activations(c), input(c, GGML_TYPE_F32, model.embedding));
}

ggml_tensor *copy_f16(ggml_context *c)
{
    return ggml_cast(c, activations(c), GGML_TYPE_F16);
}

// Only as much of the vocabulary as the indexes reach.
ggml_tensor *get_rows(ggml_context *c)
{
    ggml_tensor *vocabulary = input(c, GGML_TYPE_F16, model.embedding, model.embedding);
    return ggml_get_rows(c, vocabulary, input(c, GGML_TYPE_I32, model.tokens));
}

template <ggml_type TYPE> ggml_tensor *mat_vec(ggml_context *c)
{
    ggml_tensor *weights = input(c, TYPE, model.embedding, model.feed_forward);
    return ggml_mul_mat(c, weights, input(c, GGML_TYPE_F32, model.embedding));
}

// The projection of the keys.
ggml_tensor *mat_mul_q4_0(ggml_context *c)
{
    ggml_tensor *weights = input(c, GGML_TYPE_Q4_0, model.embedding, model.key_heads * model.head);
    return ggml_mul_mat(c, weights, activations(c));
}

// The attention scores.
ggml_tensor *mat_mul_batched(ggml_context *c)
{
    ggml_tensor *keys = input(c, GGML_TYPE_F16, model.head, model.tokens, model.key_heads);
    return ggml_mul_mat(c, keys, input(c, GGML_TYPE_F32, model.head, model.tokens, model.heads));
}

struct Operation {
    const char *name;
    ggml_tensor *(*build)(ggml_context *);
    double tolerance; // of the squared error, over the squared result
};

// The back ends round the inputs of a product differently: to halves, or to blocks of bytes.
constexpr double COPIED = 0, ROUNDED = 1e-9, OF_HALVES = 1e-5, QUANTISED = 5e-4;

constexpr Operation OPERATIONS[] = {
    {"soft_max", soft_max, ROUNDED},
    {"silu", silu, ROUNDED},
    {"rms_norm", rms_norm, ROUNDED},
    {"rope", rope, 1e-7}, // angles of thousands of radians
    {"add", add, COPIED},
    {"mul", mul, COPIED},
    {"copy_f16", copy_f16, COPIED},
    {"get_rows", get_rows, COPIED},
    {"mat_vec_f16", mat_vec<GGML_TYPE_F16>, OF_HALVES},
    {"mat_vec_q4_0", mat_vec<GGML_TYPE_Q4_0>, QUANTISED},
    {"mat_vec_q4_k", mat_vec<GGML_TYPE_Q4_K>, QUANTISED},
    {"mat_vec_q8_0", mat_vec<GGML_TYPE_Q8_0>, QUANTISED},
    {"mat_mul_q4_0", mat_mul_q4_0, QUANTISED},
    {"mat_mul_batched", mat_mul_batched, OF_HALVES},
};

void fill_with_indexes(ggml_tensor *tensor, std::minstd_rand &random)
{
    std::vector<int32_t> indexes(ggml_nelements(tensor));
    std::ranges::generate(indexes, [&] { return random() % model.embedding; });
    ggml_backend_tensor_set(tensor, indexes.data(), 0, ggml_nbytes(tensor));
}

// Rows repeat, with a prime period, because quantising them all would take most of the run.
void fill_with_reals(ggml_tensor *tensor, std::minstd_rand &random)
{
    const int64_t rows = std::min<int64_t>(ggml_nrows(tensor), 61), length = tensor->ne[0];
    std::vector<float> values(rows * length);
    std::uniform_real_distribution<float> real(-2, 2);
    std::ranges::generate(values, [&] { return real(random); });
    std::vector<char> bytes(ggml_nbytes(tensor));
    const size_t period =
        ggml_quantize_chunk(tensor->type, values.data(), bytes.data(), 0, rows, length, nullptr);
    for (size_t done = period; done < bytes.size(); done += period)
        std::copy_n(bytes.data(), std::min(period, bytes.size() - done), &bytes[done]);
    ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
}

std::vector<float> read_reals(const ggml_tensor *tensor)
{
    std::vector<float> values(ggml_nelements(tensor));
    if (tensor->type == GGML_TYPE_F32) {
        ggml_backend_tensor_get(tensor, values.data(), 0, ggml_nbytes(tensor));
    } else {
        std::vector<ggml_fp16_t> halves(values.size());
        ggml_backend_tensor_get(tensor, halves.data(), 0, ggml_nbytes(tensor));
        ggml_fp16_to_fp32_row(halves.data(), values.data(), ggml_nelements(tensor));
    }
    return values;
}

std::vector<float> measure(const Operation &operation, ggml_backend_t backend, const char *side,
                           unsigned repetitions)
{
    const ggml_context_ptr context(
        ggml_init({8 * ggml_tensor_overhead() + ggml_graph_overhead(), nullptr, true}));
    ggml_tensor *result = operation.build(context.get());
    CHECK(ggml_backend_supports_op(backend, result));
    ggml_cgraph *graph = ggml_new_graph(context.get());
    ggml_build_forward_expand(graph, result);
    const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(context.get(), backend));
    CHECK(buffer != nullptr);

    std::minstd_rand random; // NOLINT(bugprone-random-generator-seed): both sides get the same
    for (ggml_tensor *source : result->src) {
        if (source && source != result)
            (source->type == GGML_TYPE_I32 ? fill_with_indexes : fill_with_reals)(source, random);
    }
    take_long_samples(std::string(operation.name) + "-" + side, repetitions, [&] {
        CHECK(ggml_backend_graph_compute(backend, graph) == GGML_STATUS_SUCCESS);
    });
    return read_reals(result);
}

ggml_backend_ptr open_backend(enum ggml_backend_dev_type type)
{
    ggml_backend_ptr backend(ggml_backend_init_by_type(type, nullptr));
    CHECK(backend != nullptr);
    return backend;
}

void set_threads(ggml_backend_t cpu, int threads)
{
    ggml_backend_reg_t library = ggml_backend_dev_backend_reg(ggml_backend_get_device(cpu));
    void *function = ggml_backend_reg_get_proc_address(library, "ggml_backend_set_n_threads");
    CHECK(function != nullptr);
    reinterpret_cast<ggml_backend_set_n_threads_t>(function)(cpu, threads);
}

void log_errors(ggml_log_level level, const char *text, void * /*unused*/)
{
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): it ends the run, as CHECK does
{
    if (argc < 5) {
        fprintf(stderr, "usage: %s THREADS REPETITIONS full|small OPERATION...\n", argv[0]);
        return 2;
    }
    const unsigned repetitions = std::stoul(argv[2]);
    model = std::string(argv[3]) == "small" ? SMALL : Sizes{};
    ggml_log_set(log_errors, nullptr);
    ggml_backend_load_all();
    const ggml_backend_ptr cpu = open_backend(GGML_BACKEND_DEVICE_TYPE_CPU);
    const ggml_backend_ptr gpu = open_backend(GGML_BACKEND_DEVICE_TYPE_GPU);
    set_threads(cpu.get(), std::stoi(argv[1]));

    for (const std::string &name : std::vector<std::string>(argv + 4, argv + argc)) {
        const Operation *operation = std::ranges::find(OPERATIONS, name, &Operation::name);
        CHECK(operation != std::end(OPERATIONS));
        const std::vector<float> expected = measure(*operation, cpu.get(), "cpu", repetitions);
        const std::vector<float> found = measure(*operation, gpu.get(), "gpu", repetitions);
        require_close(name, found, expected, operation->tolerance);
    }
    return 0;
}
