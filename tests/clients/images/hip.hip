// Checks each kind of HIP texture and surface, in each format, against the host.
#include "../../harness/hip_cases.hpp"
#include "host_image.hpp"

namespace
{

enum class Kind : uint8_t {
    Line,
    Lines,
    Plane,
    Planes,
    Volume,
    Pitched,
    Buffer
};

struct TextureType {
    Kind kind;
    Shape shape;
};

const std::array<TextureType, 7> texture_types = {{
    {Kind::Line, {"1D", 1, {75, 1, 1}}},
    {Kind::Lines, {"layered 1D", 1, {21, 5, 1}}},
    {Kind::Plane, {"2D", 2, {37, 13, 1}}},
    {Kind::Planes, {"layered 2D", 2, {11, 7, 3}}},
    {Kind::Volume, {"3D", 3, {9, 6, 5}}},
    {Kind::Pitched, {"pitched", 2, {37, 13, 1}}},
    {Kind::Buffer, {"buffer", 1, {75, 1, 1}}},
}};

std::vector<Format> every_format(Kind kind)
{
    std::vector<Format> formats;
    for (const char *channels : {"r", "rg", "rgba"})
        for (const int bits : {8, 16, 32}) {
            formats.push_back({channels, Number::Unsigned, bits});
            formats.push_back({channels, Number::Signed, bits});
            if (bits > 8)
                formats.push_back({channels, Number::Float, bits});
            if (bits < 32) {
                formats.push_back({channels, Number::Unorm, bits});
                formats.push_back({channels, Number::Snorm, bits});
            }
        }
    if (kind != Kind::Buffer)
        formats.push_back({"rgba", Number::Srgb, 8});
    return formats;
}

hipChannelFormatDesc describe(const Format &format)
{
    const bool is_signed = format.number == Number::Signed || format.number == Number::Snorm;
    const hipChannelFormatKind kind = format.number == Number::Float ? hipChannelFormatKindFloat
                                      : is_signed                    ? hipChannelFormatKindSigned
                                                                     : hipChannelFormatKindUnsigned;
    const auto bits = [&](size_t channel) {
        return channel < format.channels.size() ? format.bits : 0;
    };
    return {bits(0), bits(1), bits(2), bits(3), kind};
}

// An image on the GPU, which starts as a copy of one on the host.
class Image
{
  public:
    Image(const TextureType &type, const Format &format, unsigned seed = 1)
        : kind(type.kind), host(type.shape, format, seed)
    {
        if (kind == Kind::Pitched || kind == Kind::Buffer)
            make_linear();
        else
            make_array();
    }
    Image(const Image &) = delete;
    ~Image()
    {
        HIP(array ? hipFreeArray(array) : hipFree(memory));
    }

    hipTextureObject_t texture(const Sampler &sampler) const
    {
        const std::array modes = {hipAddressModeClamp, hipAddressModeBorder, hipAddressModeWrap,
                                  hipAddressModeMirror};
        const bool is_fraction = !host.format.is_integer() && host.format.number != Number::Float;
        hipTextureDesc description = {};
        std::ranges::fill(description.addressMode, modes[static_cast<int>(sampler.address)]);
        description.filterMode = sampler.is_linear ? hipFilterModeLinear : hipFilterModePoint;
        description.normalizedCoords = sampler.is_normalized;
        description.readMode = is_fraction ? hipReadModeNormalizedFloat : hipReadModeElementType;
        description.sRGB = host.format.number == Number::Srgb;
        hipTextureObject_t object = nullptr;
        HIP(hipCreateTextureObject(&object, &resource, &description, nullptr));
        return object;
    }

    HostImage read()
    {
        HostImage copy(host.shape, host.format, 0);
        hipMemcpy3DParms transfer = {};
        transfer.srcArray = array;
        transfer.dstPtr = rows_of(copy);
        transfer.extent = whole();
        transfer.kind = hipMemcpyDeviceToHost;
        HIP(hipMemcpy3D(&transfer));
        return copy;
    }

    Kind kind;
    HostImage host;
    hipResourceDesc resource = {};

  private:
    hipArray_t array = nullptr;
    void *memory = nullptr;

    // HIP counts layers as depth, also those of one dimension.
    hipExtent whole() const
    {
        const auto [x, y, z] = host.shape.size;
        return kind == Kind::Lines ? make_hipExtent(x, 1, y) : make_hipExtent(x, y, z);
    }

    hipPitchedPtr rows_of(HostImage &image) const
    {
        return make_hipPitchedPtr(image.bytes.data(), image.row_bytes(), whole().width,
                                  whole().height);
    }

    void make_array()
    {
        const bool is_layered = kind == Kind::Lines || kind == Kind::Planes;
        const hipChannelFormatDesc format = describe(host.format);
        hipExtent extent = whole();
        if (host.shape.axes == 1)
            extent.height = 0;
        if (host.shape.axes < 3 && !is_layered)
            extent.depth = 0;
        HIP(hipMalloc3DArray(&array, &format, extent, is_layered ? hipArrayLayered : 0));
        hipMemcpy3DParms transfer = {};
        transfer.srcPtr = rows_of(host);
        transfer.dstArray = array;
        transfer.extent = whole();
        transfer.kind = hipMemcpyHostToDevice;
        HIP(hipMemcpy3D(&transfer));
        resource.resType = hipResourceTypeArray;
        resource.res.array.array = array;
    }

    void make_linear()
    {
        const size_t width = host.shape.size[0], height = host.shape.size[1];
        const size_t row = host.row_bytes();
        size_t pitch = 0;
        HIP(hipMallocPitch(&memory, &pitch, row, height));
        HIP(hipMemcpy2D(memory, pitch, host.bytes.data(), row, row, height, hipMemcpyHostToDevice));
        if (kind == Kind::Pitched) {
            resource.resType = hipResourceTypePitch2D;
            resource.res.pitch2D = {memory, describe(host.format), width, height, pitch};
        } else {
            resource.resType = hipResourceTypeLinear;
            resource.res.linear = {memory, describe(host.format), row};
        }
    }
};

// A uint4 holds the bits of any colour.
__device__ uint4 sample(Kind kind, hipTextureObject_t texture, const Position &at)
{
    switch (kind) {
    case Kind::Line:
        return tex1D<uint4>(texture, at[0]);
    case Kind::Lines:
        return tex1DLayered<uint4>(texture, at[0], static_cast<int>(at[1]));
    case Kind::Planes:
        return tex2DLayered<uint4>(texture, at[0], at[1], static_cast<int>(at[2]));
    case Kind::Volume:
        return tex3D<uint4>(texture, at[0], at[1], at[2]);
    case Kind::Buffer:
        return tex1Dfetch<uint4>(texture, static_cast<int>(at[0]));
    default:
        return tex2D<uint4>(texture, at[0], at[1]);
    }
}

// The colours that a function of a texture and a position gives on the GPU.
template <class Fetch>
std::vector<Words> fetch_all(const Image &image, const Sampler &sampler,
                             const std::vector<Position> &positions, Fetch fetch)
{
    const Buffer<Position> buffer(positions);
    hipTextureObject_t texture = image.texture(sampler);
    const std::vector<Words> colours =
        tabulate<Words>(1, positions.size(), [=, places = buffer.data] __device__(unsigned i) {
            const uint4 colour = fetch(texture, places[i]);
            return Words{colour.x, colour.y, colour.z, colour.w};
        });
    HIP(hipDestroyTextureObject(texture));
    return colours;
}

void check_samples(const Image &image, const Sampler &sampler,
                   const std::vector<Position> &positions)
{
    const auto fetch = [kind = image.kind] __device__(hipTextureObject_t texture, Position at) {
        return sample(kind, texture, at);
    };
    image.host.check_samples(sampler, positions, fetch_all(image, sampler, positions, fetch));
}

bool is_gfx90a()
{
    return std::string(properties().gcnArchName).starts_with("gfx90a");
}

// On gfx90a, HIP refuses a linear filter for any array that has a depth.
bool can_blend(Kind kind)
{
    const bool has_depth = kind == Kind::Lines || kind == Kind::Planes || kind == Kind::Volume;
    return !has_depth || !is_gfx90a();
}

void check_samples(const Image &image)
{
    if (image.kind != Kind::Buffer) {
        for (const Sampler &sampler : every_sampler(image.host.format))
            if (!sampler.is_linear || can_blend(image.kind))
                check_samples(image, sampler, image.host.positions(sampler, 64));
        return;
    }
    // A buffer has no sampler, and HIP leaves what lies beyond its end undefined.
    std::vector<Position> indices(image.host.shape.texels());
    for (size_t i = 0; i < indices.size(); i++)
        indices[i][0] = static_cast<float>(i);
    check_samples(image, {}, indices);
}

// One channel of the four texels that a linear filter blends, from the lower left, anticlockwise.
void check_gather(const Image &image, int channel)
{
    // With a point sampler, ROCm's device library first rounds the position down.
    const Sampler point = {}, sampler = {.is_linear = !image.host.format.is_integer()};
    std::vector<Position> positions = image.host.positions(sampler, 64);
    if (!sampler.is_linear)
        for (Position &position : positions)
            position = {std::floor(position[0]), std::floor(position[1])};
    const std::vector<Words> colours = fetch_all(
        image, sampler, positions, [=] __device__(hipTextureObject_t texture, Position at) {
            // Unlike CUDA, HIP numbers red 1 and alpha 0.
            return tex2Dgather<uint4>(texture, at[0], at[1], (channel + 1) % 4);
        });
    for (size_t i = 0; i < positions.size(); i++) {
        const auto texel = [&](float right, float down) {
            const Position at = {positions[i][0] + right, positions[i][1] + down};
            return image.host.sample(point, at)[channel];
        };
        image.host.check("gather", colours[i],
                         {texel(-0.5, 0.5), texel(0.5, 0.5), texel(0.5, -0.5), texel(-0.5, -0.5)},
                         false);
    }
}

// Surfaces count x in bytes.
__global__ void copy_surface(Kind kind, hipSurfaceObject_t from, hipSurfaceObject_t to, int bytes)
{
    const int x = static_cast<int>(threadIdx.x) * bytes;
    const int y = static_cast<int>(blockIdx.x), z = static_cast<int>(blockIdx.y);
    uint4 texel;
    if (kind == Kind::Line) {
        surf1Dread(&texel, from, x);
        surf1Dwrite(texel, to, x);
    } else if (kind == Kind::Plane) {
        surf2Dread(&texel, from, x, y);
        surf2Dwrite(texel, to, x, y);
    } else {
        surf3Dread(&texel, from, x, y, z);
        surf3Dwrite(texel, to, x, y, z);
    }
}

void check_surfaces(const Image &source, Image &target)
{
    hipSurfaceObject_t from = nullptr, to = nullptr;
    HIP(hipCreateSurfaceObject(&from, &source.resource));
    HIP(hipCreateSurfaceObject(&to, &target.resource));
    const auto [x, y, z] = source.host.shape.size;
    copy_surface<<<dim3(y, z), x>>>(source.kind, from, to,
                                    static_cast<int>(source.host.format.bytes()));
    CHECK_EACH(target.read().bytes, source.host.bytes[i]);
    HIP(hipDestroySurfaceObject(from));
    HIP(hipDestroySurfaceObject(to));
}

} // namespace

int main()
{
    for (const TextureType &type : texture_types) {
        const Kind kind = type.kind;
        for (const Format &format : every_format(kind)) {
            Image image(type, format, 1), other(type, format, 2);
            check_samples(image);
            if (kind == Kind::Plane && !is_gfx90a()) // which has no gather instruction
                for (size_t channel = 0; channel < format.channels.size(); channel++)
                    check_gather(image, static_cast<int>(channel));
            if (kind == Kind::Line || kind == Kind::Plane || kind == Kind::Volume)
                check_surfaces(image, other);
        }
        printf("%s\n", type.shape.name);
    }
    return 0;
}
