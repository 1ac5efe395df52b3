// Three kernels for each type of image and of colour, such as sample_image2d_t_f.

#define KERNELS(type, kind, colour, axes)                                                          \
    kernel void load_##type##_##kind(read_only type image, global const int4 *indices,             \
                                     global colour *colours)                                       \
    {                                                                                              \
        colours[get_global_id(0)] = read_image##kind(image, indices[get_global_id(0)].axes);       \
    }                                                                                              \
    kernel void store_##type##_##kind(write_only type image, global const int4 *indices,           \
                                      global const colour *colours)                                \
    {                                                                                              \
        write_image##kind(image, indices[get_global_id(0)].axes, colours[get_global_id(0)]);       \
    }

#define SAMPLING_KERNELS(type, kind, colour, axes)                                                 \
    KERNELS(type, kind, colour, axes)                                                              \
    kernel void sample_##type##_##kind(read_only type image, global const float4 *positions,       \
                                       global colour *colours, sampler_t sampler)                  \
    {                                                                                              \
        size_t i = get_global_id(0);                                                               \
        colours[i] = read_image##kind(image, sampler, positions[i].axes);                          \
    }

#define FOR_EACH_COLOUR(define, type, axes)                                                        \
    define(type, f, float4, axes) define(type, i, int4, axes) define(type, ui, uint4, axes)

#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

FOR_EACH_COLOUR(KERNELS, image1d_buffer_t, x)
FOR_EACH_COLOUR(SAMPLING_KERNELS, image1d_t, x)
FOR_EACH_COLOUR(SAMPLING_KERNELS, image1d_array_t, xy)
FOR_EACH_COLOUR(SAMPLING_KERNELS, image2d_t, xy)
FOR_EACH_COLOUR(SAMPLING_KERNELS, image2d_array_t, xyzw)
FOR_EACH_COLOUR(SAMPLING_KERNELS, image3d_t, xyzw)

kernel void measure(read_only image3d_t volume, read_only image2d_array_t layers,
                    global int4 *sizes)
{
    sizes[0] = get_image_dim(volume);
    sizes[1] = (int4)(get_image_dim(layers), get_image_array_size(layers), 0);
}
