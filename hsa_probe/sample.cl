/* The sample code object: kernels with arguments, LDS and scratch, and data with a relocation. */

#define GROUP_SIZE 64

constant int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant int *constant odd_primes = &primes[1];

static uint global_id(void)
{
    return __builtin_amdgcn_workgroup_id_x() * GROUP_SIZE + __builtin_amdgcn_workitem_id_x();
}

kernel void saxpy(global float *y, global const float *x, float a, uint count)
{
    uint i = global_id();
    if (i < count)
        y[i] += a * x[i];
}

kernel void reverse_groups(global int *values)
{
    local int tile[GROUP_SIZE];
    uint lane = __builtin_amdgcn_workitem_id_x();
    tile[lane] = values[global_id()];
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
    values[global_id()] = tile[GROUP_SIZE - 1 - lane];
}

kernel void look_up(global int *values)
{
    volatile int table[128];
    for (int i = 0; i < 128; i++)
        table[i] = i * odd_primes[i % 7];
    values[global_id()] = table[values[global_id()] & 127];
}
