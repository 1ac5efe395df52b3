// The comments give the work-items of a launch of 48.
kernel void first(global volatile int *out) // runs: 48
{
    uint i = get_global_id(0);
    if (i >= 40)    // runs: 48
        out[i] = 1; // runs: 8
    if (i == 50)    // runs: 48
        out[i] = 2; // runs: 0
} // end of first

kernel void second(global int *out) // runs: 0
{
    out[0] = 3; // runs: 0
}
