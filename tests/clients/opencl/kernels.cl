kernel void multiply_matrices(global const float *a, global const float *b, global float *product)
{
    local float tile_a[8][8], tile_b[8][8];
    size_t size = get_global_size(0), x = get_local_id(0), y = get_local_id(1);
    float sum = 0;
    for (size_t start = 0; start < size; start += 8) {
        tile_a[y][x] = a[get_global_id(1) * size + start + x];
        tile_b[y][x] = b[(start + y) * size + get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[get_global_id(1) * size + get_global_id(0)] = sum;
}

kernel void sum_ids_by_group(global uint *sums)
{
    sums[get_global_id(0)] = work_group_reduce_add((uint)get_global_id(0));
}

kernel void histogram(global const uchar4 *bytes, global uint *counts, local uint *own_counts)
{
    own_counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    uchar4 four = bytes[get_global_id(0)];
    atomic_inc(&own_counts[four.x]);
    atomic_inc(&own_counts[four.y]);
    atomic_inc(&own_counts[four.z]);
    atomic_inc(&own_counts[four.w]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[get_local_id(0)], own_counts[get_local_id(0)]);
}

kernel void greet(void)
{
    if (get_global_id(0) == 70)
        printf("hello from %d\n", (int)get_global_id(0));
}
