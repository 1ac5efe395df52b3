// Checks each type of image, in each format that the first OpenCL GPU lists, against the host.
// The argument is the path of kernels.cl.
#include "../../harness/opencl_session.hpp"
#include "host_image.hpp"

#include <map>

namespace
{

struct ImageType {
    Shape shape; // named by its type in kernels
    cl_mem_object_type code;
    bool is_in_buffer = false;
};

const ImageType volume = {{"image3d_t", 3, {9, 6, 5}}, CL_MEM_OBJECT_IMAGE3D};
const ImageType layers = {{"image2d_array_t", 2, {11, 7, 3}}, CL_MEM_OBJECT_IMAGE2D_ARRAY};
const ImageType plane = {{"image2d_t", 2, {37, 13, 1}}, CL_MEM_OBJECT_IMAGE2D};
const std::array<ImageType, 7> image_types = {{
    {{"image1d_t", 1, {75, 1, 1}}, CL_MEM_OBJECT_IMAGE1D},
    {{"image1d_buffer_t", 1, {75, 1, 1}}, CL_MEM_OBJECT_IMAGE1D_BUFFER, true},
    {{"image1d_array_t", 1, {21, 5, 1}}, CL_MEM_OBJECT_IMAGE1D_ARRAY},
    plane,
    {{"image2d_t", 2, {256, 3, 1}}, CL_MEM_OBJECT_IMAGE2D, true},
    layers,
    volume,
}};

Format format_of(const cl_image_format &code)
{
    static const std::map<cl_channel_order, const char *> orders = {
        {CL_R, "r"},        {CL_A, "a"},         {CL_RG, "rg"},       {CL_RA, "ra"},
        {CL_RGB, "bgr"},    {CL_RGBA, "rgba"},   {CL_BGRA, "bgra"},   {CL_ARGB, "argb"},
        {CL_sRGBA, "rgba"}, {CL_LUMINANCE, "l"}, {CL_INTENSITY, "i"},
    };
    static const std::map<cl_channel_type, std::pair<Number, int>> types = {
        {CL_SNORM_INT8, {Number::Snorm, 8}},
        {CL_SNORM_INT16, {Number::Snorm, 16}},
        {CL_UNORM_INT8, {Number::Unorm, 8}},
        {CL_UNORM_INT16, {Number::Unorm, 16}},
        {CL_UNORM_INT_101010, {Number::Unorm, 10}},
        {CL_SIGNED_INT8, {Number::Signed, 8}},
        {CL_SIGNED_INT16, {Number::Signed, 16}},
        {CL_SIGNED_INT32, {Number::Signed, 32}},
        {CL_UNSIGNED_INT8, {Number::Unsigned, 8}},
        {CL_UNSIGNED_INT16, {Number::Unsigned, 16}},
        {CL_UNSIGNED_INT32, {Number::Unsigned, 32}},
        {CL_HALF_FLOAT, {Number::Float, 16}},
        {CL_FLOAT, {Number::Float, 32}},
    };
    const auto [number, bits] = types.at(code.image_channel_data_type);
    return {orders.at(code.image_channel_order),
            code.image_channel_order == CL_sRGBA ? Number::Srgb : number, bits};
}

std::vector<cl_image_format> formats_of(const ImageType &type)
{
    std::vector<cl_image_format> formats(256);
    cl_uint count = 0;
    CHECK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type.code, formats.size(),
                                     formats.data(), &count) == CL_SUCCESS);
    formats.resize(count);
    // Depth images are types of their own in kernels.
    std::erase_if(formats, [](const cl_image_format &format) {
        return format.image_channel_order == CL_DEPTH;
    });
    return formats;
}

// An image on the GPU, which starts as a copy of one on the host.
class Image
{
  public:
    Image(const ImageType &type, const cl_image_format &format, unsigned seed = 1)
        : host(type.shape, format_of(format), seed)
    {
        const auto [axes, size] = std::pair(type.shape.axes, type.shape.size);
        cl_image_desc description = {};
        description.image_type = type.code;
        description.image_width = size[0];
        description.image_height = size[1];
        description.image_depth = size[2];
        description.image_array_size = axes < 3 ? size[axes] : 0;
        if (type.is_in_buffer)
            description.buffer = buffer = upload(host.bytes);
        cl_int error = CL_SUCCESS;
        memory = clCreateImage(context, buffer ? 0 : CL_MEM_COPY_HOST_PTR, &format, &description,
                               buffer ? nullptr : host.bytes.data(), &error);
        CHECK(error == CL_SUCCESS);
    }
    Image(const Image &) = delete;
    ~Image()
    {
        clReleaseMemObject(memory);
        if (buffer)
            clReleaseMemObject(buffer);
    }

    HostImage read() const
    {
        HostImage copy(host.shape, host.format, 0);
        const Index &size = host.shape.size;
        const std::array<size_t, 3> origin = {};
        const std::array region = {size_t(size[0]), size_t(size[1]), size_t(size[2])};
        CHECK(clEnqueueReadImage(queue, memory, CL_TRUE, origin.data(), region.data(), 0, 0,
                                 copy.bytes.data(), 0, nullptr, nullptr) == CL_SUCCESS);
        return copy;
    }

    // Runs one of its kernels, with a work-item for each place. Returns the colours after that.
    template <class Place>
    std::vector<Words> run(const std::string &action, const std::vector<Place> &places,
                           std::vector<Words> colours = {}, cl_sampler sampler = nullptr) const
    {
        const Number number = host.format.number;
        const char *kind = number == Number::Unsigned ? "_ui"
                           : number == Number::Signed ? "_i"
                                                      : "_f";
        colours.resize(places.size());
        std::vector<void *> arguments = {memory, upload(places), upload(colours)};
        if (sampler)
            arguments.push_back(sampler);
        launch((action + "_" + host.shape.name + kind).c_str(), {{places.size()}, {}}, arguments);
        colours = download<Words>(static_cast<cl_mem>(arguments[2]), places.size());
        for (void *used : {arguments[1], arguments[2]})
            clReleaseMemObject(static_cast<cl_mem>(used));
        return colours;
    }

    HostImage host;
    cl_mem memory = nullptr, buffer = nullptr;
};

void check_loads_and_stores(const Image &image, const Image &other)
{
    const HostImage &host = image.host;
    std::vector<std::array<int, 4>> indices;
    for (size_t i = 0; i < host.shape.texels(); i++) {
        const auto [x, y, z] = host.shape.index_of(i);
        indices.push_back({x, y, z, 0});
    }
    const std::vector<Words> colours = image.run("load", indices);
    for (size_t i = 0; i < colours.size(); i++)
        host.check("load", colours[i], host.texel(host.shape.index_of(i)), false);
    if (host.format.number == Number::Srgb) // which kernels may not write
        return;
    other.run("store", indices, colours);
    const HostImage stored = other.read();
    for (size_t i = 0; i < colours.size(); i++)
        host.check("store", colours[i], stored.texel(host.shape.index_of(i)), false);
}

void check_samples(const Image &image, const Sampler &sampler)
{
    const std::array modes = {CL_ADDRESS_CLAMP_TO_EDGE, CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                              CL_ADDRESS_MIRRORED_REPEAT};
    const std::array<cl_sampler_properties, 7> properties = {
        CL_SAMPLER_NORMALIZED_COORDS,
        sampler.is_normalized,
        CL_SAMPLER_ADDRESSING_MODE,
        cl_sampler_properties(modes[static_cast<int>(sampler.address)]),
        CL_SAMPLER_FILTER_MODE,
        cl_sampler_properties(sampler.is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST),
    };
    cl_sampler handle = clCreateSamplerWithProperties(context, properties.data(), nullptr);
    const std::vector<Position> positions = image.host.positions(sampler, 64);
    image.host.check_samples(sampler, positions, image.run("sample", positions, {}, handle));
    clReleaseSampler(handle);
}

void check_sizes()
{
    const Image first(volume, {CL_R, CL_FLOAT}), second(layers, {CL_R, CL_FLOAT});
    cl_mem sizes = upload(std::vector<int>(8));
    launch("measure", {{1}, {}}, {first.memory, second.memory, sizes});
    CHECK(download<int>(sizes, 8) == std::vector({9, 6, 5, 0, 11, 7, 3, 0}));
}

// The runtime does both with kernels of its own.
void check_fill_and_copy()
{
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const Image source(plane, format, 1), target(plane, format, 2);
    const std::array<size_t, 3> from = {1, 2, 0}, to = {9, 4, 0}, corner = {}, region = {8, 3, 1};
    const Words colour = {10, 20, 30, 40};
    CHECK(clEnqueueCopyImage(queue, source.memory, target.memory, from.data(), to.data(),
                             region.data(), 0, nullptr, nullptr) == CL_SUCCESS);
    CHECK(clEnqueueFillImage(queue, target.memory, colour.data(), corner.data(), region.data(), 0,
                             nullptr, nullptr) == CL_SUCCESS);
    const HostImage result = target.read();
    for (size_t i = 0; i < plane.shape.texels(); i++) {
        const auto [x, y, z] = plane.shape.index_of(i);
        Colour expected = target.host.texel({x, y, z});
        if (x < 8 && y < 3)
            expected = {10, 20, 30, 40};
        if (x >= 9 && x < 17 && y >= 4 && y < 7)
            expected = source.host.texel({x - 8, y - 2, z});
        CHECK(result.texel({x, y, z}) == expected);
    }
}

} // namespace

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    start(argv[1]);
    for (const ImageType &type : image_types) {
        const std::vector<cl_image_format> formats = formats_of(type);
        for (const cl_image_format &format : formats) {
            const Image image(type, format, 1), other(type, format, 2);
            check_loads_and_stores(image, other);
            if (type.code != CL_MEM_OBJECT_IMAGE1D_BUFFER)
                for (const Sampler &sampler : every_sampler(image.host.format))
                    check_samples(image, sampler);
        }
        printf("%s %zu\n", type.shape.name, formats.size());
    }
    check_sizes();
    check_fill_and_copy();
    return 0;
}
