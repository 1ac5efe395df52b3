// Ordinary kernels, the same source for the emulated GPUs and for PoCL. The first argument of each
// is its result.

#define GROUP 256
#define TILE 16

kernel void empty(void)
{
}

kernel void triad(global float *out, global const float *x, global const float *y, float a, uint n)
{
    size_t i = get_global_id(0);
    if (i < n)
        out[i] = a * x[i] + y[i];
}

kernel void stencil(global float *out, global const float *in, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    int i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
    else
        out[i] = in[i];
}

// MurmurHash3's mixing steps, over a counter.
kernel void hash(global uint *out, global const uint *keys, uint rounds)
{
    size_t i = get_global_id(0);
    uint h = keys[i];
    for (uint round = 0; round < rounds; round++) {
        uint k = rotate(((uint)i + round) * 0xcc9e2d51u, 15u) * 0x1b873593u;
        h = rotate(h ^ k, 13u) * 5 + 0xe6546b64u;
    }
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    out[i] = h ^ h >> 16;
}

kernel void transcendental(global float *out, global const float *u, global const float *v)
{
    size_t i = get_global_id(0);
    float normal = sqrt(-2 * log(1 - u[i])) * cos(2 * M_PI_F * v[i]);
    out[i] = exp(0.25f * normal) / (1 + u[i]);
}

kernel void reduce(global float *out, global const float *in)
{
    local float partial[GROUP];
    uint id = get_local_id(0);
    partial[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = GROUP / 2; stride > 0; stride /= 2) {
        if (id < stride)
            partial[id] += partial[id + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        out[get_group_id(0)] = partial[0];
}

kernel void scan(global uint *out, global const uint *in)
{
    local uint sums[GROUP];
    uint id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint offset = 1; offset < GROUP; offset *= 2) {
        uint earlier = id >= offset ? sums[id - offset] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sums[id];
}

kernel void gemm(global float *c, global const float *a, global const float *b, int n)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void mandelbrot(global uint *out, int size, uint limit)
{
// The counts are chaotic, so they agree only if every rounding does.
#pragma OPENCL FP_CONTRACT OFF
    int column = get_global_id(0), row = get_global_id(1);
    float step = 2.5f / size;
    float real = column * step - 2, imaginary = row * step - 1.25f;
    float x = 0, y = 0;
    uint count = 0;
    for (; count < limit && x * x + y * y < 4; count++) {
        float next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    out[row * size + column] = count;
}

kernel void histogram(global uint *counts, global const uchar *bytes, uint n)
{
    local uint bins[GROUP];
    uint id = get_local_id(0);
    bins[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&bins[bytes[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[id], bins[id]);
}

kernel void transpose(global uint *out, global const uint *in, int n)
{
    local uint tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[y][x] = in[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(left + y) * n + top + x] = tile[x][y];
}

kernel void nbody(global float4 *out, global const float4 *bodies, int n)
{
    size_t i = get_global_id(0);
    float3 position = bodies[i].xyz, acceleration = 0;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - position;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + 0.01f);
        acceleration += d * (other.w * inverse * inverse * inverse);
    }
    out[i] = (float4)(acceleration, 0);
}

// A matrix in compressed sparse rows, times a vector.
kernel void sparse(global float *out, global const uint *row_starts, global const uint *columns,
                   global const float *values, global const float *vector)
{
    size_t row = get_global_id(0);
    float sum = 0;
    for (uint i = row_starts[row]; i < row_starts[row + 1]; i++)
        sum += values[i] * vector[columns[i]];
    out[row] = sum;
}

// Runge-Kutta steps of the Lotka-Volterra equations.
double2 growth(double2 p)
{
    return (double2)(p.x * (1.1 - 0.4 * p.y), p.y * (0.1 * p.x - 0.4));
}

kernel void ode_f64(global double2 *out, global const double2 *start, int steps)
{
    size_t i = get_global_id(0);
    double2 p = start[i];
    double h = 1.0 / steps;
    for (int step = 0; step < steps; step++) {
        double2 k1 = growth(p), k2 = growth(p + h / 2 * k1);
        double2 k3 = growth(p + h / 2 * k2), k4 = growth(p + h * k3);
        p += h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    }
    out[i] = p;
}

kernel void blend_u8(global uchar4 *out, global const uchar4 *top, global const uchar4 *bottom)
{
    size_t i = get_global_id(0);
    uint4 over = convert_uint4(top[i]), under = convert_uint4(bottom[i]);
    out[i] = convert_uchar4((over * over.w + under * (255 - over.w) + 127) / 255);
}

kernel void unit_vectors(global float2 *out, global const float *x, global const float *y)
{
    size_t i = get_global_id(0);
    float length = sqrt(x[i] * x[i] + y[i] * y[i]);
    out[i] = (float2)(x[i] / length, y[i] / length);
}

kernel void max_pool(global float *out, global const float *in, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    global const float *top = in + 4 * y * width + 2 * x, *bottom = top + 2 * width;
    out[y * width + x] = fmax(fmax(top[0], top[1]), fmax(bottom[0], bottom[1]));
}

// c = a times the transpose of b, with the matrix cores. Each wave makes 16 rows of 64 columns, and
// each of its lanes holds DEPTH consecutive elements of a row of a or b.
#if defined(TARGET_gfx942)
#define WAVE 64
#define DEPTH 4
#define OPERAND half4
#define SUMS float4
#define MULTIPLY_ADD(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#define ROW_OF(lane, element) ((lane) / 16 * 4 + (element))
#elif defined(TARGET_gfx1100)
#define WAVE 32
#define DEPTH 16
#define OPERAND half16
#define SUMS float8
#define MULTIPLY_ADD __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#define ROW_OF(lane, element) ((element)*2 + (lane) / 16)
#endif

#ifdef WAVE
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void matrix(global float *c, global const half *a, global const half *b, int n)
{
    int lane = get_local_id(0) % WAVE;
    int left = get_group_id(0) * 4 * TILE, top = get_group_id(1) * TILE;
    SUMS sums[4] = {0, 0, 0, 0};
    for (int k = lane / TILE * DEPTH % TILE; k < n; k += TILE) {
        OPERAND rows = *(global const OPERAND *)&a[(top + lane % TILE) * n + k];
        for (int tile = 0; tile < 4; tile++) {
            int column = left + tile * TILE + lane % TILE;
            OPERAND columns = *(global const OPERAND *)&b[column * n + k];
            sums[tile] = MULTIPLY_ADD(rows, columns, sums[tile]);
        }
    }
    for (int tile = 0; tile < 4; tile++) {
        for (int i = 0; i < vec_step(SUMS); i++)
            c[(top + ROW_OF(lane, i)) * n + left + tile * TILE + lane % TILE] = sums[tile][i];
    }
}
#endif
