/* Small, with a function that is called and one that is inlined in several pieces. */
static int inlined(global int *data, int i)
{
    return data[i] > 0 ? data[i + 1] : i;
}

__attribute__((noinline)) int called(global int *data)
{
    return inlined(data, 1) * inlined(data, 5);
}

kernel void start(global int *data)
{
    data[0] = called(data) + inlined(data, 9);
}
