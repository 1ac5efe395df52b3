kernel void count_down(global float *out)
{
    float sum = *out;
    for (int round = 0; round < 10000; round++)
        sum = fma(sum, sum, 0.25f);
    *out = sum;
}
