// Kernels with a bug, which are correct where BUG is 0 and then leave i in each out[i]. A comment
// such as "[race]" ends each line that the report must name. "[race by source]" marks what breaks a
// rule of OpenCL C, but is correct machine code, so that only a checker of the source sees it.

#define GROUP 256
#define COUNT (2 * GROUP)

// The arrays have COUNT elements, and `dynamic` has GROUP. `in` and `table` hold their own indices
// and are read-only. Nothing has written the second half of `partial`, whose first holds zeros.
// `one` is 1, which the compiler must not know.
#define CASE(name)                                                                                 \
    kernel void name(global uint *out, global uint *in, constant uint *table,                      \
                     global uint *partial, local uint *dynamic, int one)
// The bug may fault the queue, so it gets a process of its own.
#define FAULTING_CASE CASE

#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define GROUP_START (ID - LOCAL_ID)
#define MIRROR (GROUP - 1 - LOCAL_ID)
#define STRAY (BUG * one)

// Too large for the compiler to keep in registers.
#define PRIVATE_COUNT 100

void fill_with_indices(uint *array, int count)
{
#pragma nounroll
    for (int i = 0; i < count; i++)
        array[i] = i;
}

CASE(global_read_past_end)
{
    out[ID] = in[ID + STRAY]; // [memory]
}

CASE(global_read_before_start)
{
    out[ID] = in[ID - STRAY]; // [memory]
}

CASE(global_write_past_end)
{
    out[ID + STRAY] = ID; // [memory]
}

CASE(global_vector_past_end)
{
    if (ID < COUNT / 4)
        ((global uint4 *)out)[ID] = ((global uint4 *)in)[ID + STRAY]; // [memory]
}

CASE(global_atomic_past_end)
{
    atomic_add(&out[ID + STRAY], ID); // [memory]
}

CASE(constant_read_past_end)
{
    out[ID] = table[COUNT - 1 + STRAY] - (COUNT - 1) + ID; // [memory]
}

CASE(local_read_past_end)
{
    dynamic[MIRROR] = GROUP_START + MIRROR;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = dynamic[LOCAL_ID + STRAY]; // [memory]
}

CASE(local_write_past_end)
{
    dynamic[MIRROR + STRAY] = GROUP_START + MIRROR; // [memory]
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = dynamic[LOCAL_ID];
}

CASE(private_read_past_end)
{
    uint array[PRIVATE_COUNT];
    fill_with_indices(array, PRIVATE_COUNT * one);
    out[ID] = ID + array[one - 1 + STRAY * (PRIVATE_COUNT + 8)]; // [memory]
}

CASE(private_write_past_end)
{
    uint array[PRIVATE_COUNT];
    fill_with_indices(array, PRIVATE_COUNT * one);
    array[one + STRAY * (PRIVATE_COUNT + 8)] = ID; // [memory]
    out[ID] = array[one * one];
}

FAULTING_CASE(misaligned_atomic)
{
    if (ID < COUNT - STRAY)
        atomic_add((global uint *)((global char *)&out[ID] + STRAY), ID); // [memory]
}

CASE(local_read_write_race)
{
    local uint tile[GROUP];
    tile[MIRROR] = GROUP_START + MIRROR + 1; // [race]
    if (!BUG)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[LOCAL_ID] - 1; // [race]
}

CASE(local_write_write_race)
{
    if (LOCAL_ID % 64 == 0)
        dynamic[0] = BUG ? ID : GROUP_START; // [race]
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = dynamic[0] + LOCAL_ID;
}

CASE(local_write_against_atomic)
{
    if (LOCAL_ID < 4)
        dynamic[LOCAL_ID] = 0; // [race]
    if (!BUG)
        barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&dynamic[LOCAL_ID % 4]); // [race]
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = ID + dynamic[0] - GROUP / 4;
}

CASE(global_race_in_group)
{
    partial[ID] = GROUP_START + MIRROR + 1; // [race]
    if (!BUG)
        barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = partial[GROUP_START + MIRROR] - 1; // [race]
}

CASE(global_read_write_race_between_groups)
{
    partial[ID] = ID + 1; // [race]
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[ID] = partial[ID ^ (BUG ? GROUP : one - 1)] - 1; // [race]
}

CASE(global_write_write_race_between_groups)
{
    out[BUG ? LOCAL_ID : ID] = ID; // [race]
}

CASE(barriers_on_two_sides)
{
    if (BUG ? LOCAL_ID < GROUP / 2 : GROUP_START == 0) {
        atomic_add(&out[ID], ID);
        barrier(CLK_GLOBAL_MEM_FENCE); // [barrier]
        atomic_or(&out[ID], ID);
    } else {
        atomic_or(&out[ID], ID);
        barrier(CLK_GLOBAL_MEM_FENCE); // [barrier]
        atomic_and(&out[ID], ID);
    }
}

CASE(barrier_in_uneven_loop)
{
    const int rounds = one + (BUG ? LOCAL_ID / 64 : 1);
#pragma nounroll
    for (int round = 0; round < rounds; round++) {
        out[ID] += 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // [barrier]
    }
    out[ID] *= ID;
    barrier(CLK_GLOBAL_MEM_FENCE); // [barrier]
    out[ID] /= 2;
}

CASE(uninitialized_global_stored)
{
    const uint value = partial[BUG ? ID : LOCAL_ID]; // [init]
    out[ID] = value + ID;                            // [init]
}

CASE(uninitialized_local_in_branch)
{
    if (LOCAL_ID >= STRAY)
        dynamic[LOCAL_ID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint flag = dynamic[MIRROR]; // [init]
    if (flag == 1)                     // [init]
        out[ID] = ID;
}

CASE(uninitialized_local_as_address)
{
    local uint tile[GROUP];
    if (LOCAL_ID >= STRAY)
        tile[LOCAL_ID] = GROUP_START + MIRROR;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint index = tile[MIRROR];      // [init]
    const uint value = in[index % COUNT]; // [init]
    out[ID] = value;
}

CASE(uninitialized_private_stored)
{
    uint array[PRIVATE_COUNT];
    fill_with_indices(array, 64 * one - STRAY);
    const uint value = array[ID & 63]; // [init]
    out[ID] = (ID & ~63) + value;      // [init]
}

CASE(uninitialized_atomic_operand)
{
    if (LOCAL_ID >= STRAY)
        dynamic[LOCAL_ID] = GROUP_START + MIRROR;
    barrier(CLK_LOCAL_MEM_FENCE);
    const uint value = dynamic[MIRROR]; // [init]
    atomic_add(&out[ID], value);        // [init]
}

// The runtime does not tell the driver that a buffer is read-only.
CASE(write_to_read_only_buffer)
{
    (BUG ? in : out)[ID] = ID; // [memory by source]
}

// Both arrays are inside the kernel's LDS.
CASE(local_write_into_next_array)
{
    local uint tile[GROUP];
    dynamic[LOCAL_ID] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[LOCAL_ID + STRAY] = GROUP_START + MIRROR; // [memory by source]
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[MIRROR] + dynamic[MIRROR];
}

CASE(misaligned_load)
{
    out[ID] = ID + *(global uint *)((global char *)partial + STRAY); // [memory by source]
}

CASE(race_between_lanes)
{
    dynamic[LOCAL_ID ^ one] = ID ^ one; // [race by source]
    if (!BUG)
        barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = dynamic[LOCAL_ID]; // [race by source]
}

CASE(exit_before_barrier)
{
    out[ID] = ID;
    if (LOCAL_ID >= GROUP - 64 * STRAY)
        return;
    barrier(CLK_GLOBAL_MEM_FENCE); // [barrier]
    out[ID] += one - 1;
}

CASE(barrier_missed_by_one_lane)
{
    if (LOCAL_ID >= STRAY)
        barrier(CLK_LOCAL_MEM_FENCE); // [barrier]
    out[ID] = ID;
}

// The compiler cannot know that all take the `if`, and leaves lanes off at the correct barrier.
CASE(barrier_after_uneven_loop)
{
    if (partial[LOCAL_ID] == 0) {
        for (int i = LOCAL_ID; i < GROUP * one; i += GROUP * one)
            dynamic[i] = GROUP_START + GROUP - 1 - i; // [race]
        if (!BUG)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[ID] = dynamic[MIRROR]; // [race]
}
