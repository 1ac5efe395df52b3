// Images on the host, by the OpenCL specification's rules for conversion, addressing and filtering.
// HIP's textures follow the same rules.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>
#include <vector>

using Colour = std::array<double, 4>;
using Index = std::array<int, 3>;
using Position = std::array<float, 4>;
using Words = std::array<uint32_t, 4>; // a colour as a kernel holds it

enum class Number : uint8_t {
    Unsigned,
    Signed,
    Unorm,
    Snorm,
    Srgb,
    Float
};

struct Format {
    // From the lowest bits up: r, g, b, a, l for luminance or i for intensity.
    std::string channels;
    Number number;
    int bits; // of each channel

    size_t bytes() const
    {
        return (channels.size() * bits + 7) / 8;
    }
    bool is_integer() const
    {
        return number == Number::Unsigned || number == Number::Signed;
    }
    bool has_alpha() const
    {
        return channels.find_first_of("ai") != std::string::npos;
    }
};

inline double half_value(uint32_t raw)
{
    const int exponent = static_cast<int>(raw >> 10 & 31);
    const double size =
        std::ldexp((raw & 1023) + (exponent ? 1024 : 0), std::max(exponent, 1) - 25);
    return raw >> 15 ? -size : size;
}

inline double float_value(uint32_t raw)
{
    float value = 0;
    memcpy(&value, &raw, sizeof(value));
    return value;
}

inline double channel_value(const Format &format, char channel, uint32_t raw)
{
    const double range = std::ldexp(1, format.bits), fraction = raw / (range - 1);
    const double with_sign = raw < range / 2 ? raw : raw - range;
    switch (format.number) {
    case Number::Unsigned:
        return raw;
    case Number::Signed:
        return with_sign;
    case Number::Unorm:
        return fraction;
    case Number::Snorm:
        return std::max(with_sign / (range / 2 - 1), -1.0);
    case Number::Srgb:
        if (channel == 'a')
            return fraction;
        return fraction <= 0.04045 ? fraction / 12.92 : std::pow((fraction + 0.055) / 1.055, 2.4);
    case Number::Float:
        return format.bits == 16 ? half_value(raw) : float_value(raw);
    }
    abort();
}

enum class Address : uint8_t {
    Clamp,
    Border,
    Repeat,
    Mirror
};

struct Sampler {
    Address address = Address::Clamp;
    bool is_linear = false;
    bool is_normalized = false;
};

inline std::vector<Sampler> every_sampler(const Format &format)
{
    std::vector<Sampler> samplers;
    for (const Address address :
         {Address::Clamp, Address::Border, Address::Repeat, Address::Mirror})
        for (const bool is_linear : {false, true})
            for (const bool is_normalized : {false, true})
                if ((is_normalized || address <= Address::Border) &&
                    !(is_linear && format.is_integer()))
                    samplers.push_back({address, is_linear, is_normalized});
    return samplers;
}

struct Shape {
    const char *name;
    int axes;   // along which it is filtered. The next size, if above 1, counts layers
    Index size; // odd sizes show a wrong pitch

    size_t texels() const
    {
        return static_cast<size_t>(size[0]) * size[1] * size[2];
    }
    Index index_of(size_t texel) const
    {
        const int n = static_cast<int>(texel);
        return {n % size[0], n / size[0] % size[1], n / size[0] / size[1]};
    }
};

class HostImage
{
  public:
    // Random texels. Floats stay between -2 and 2, so that one tolerance suits all.
    HostImage(const Shape &shape, const Format &format, unsigned seed = 1)
        : shape(shape), format(format), bytes(shape.texels() * format.bytes())
    {
        std::mt19937 generator(seed);
        for (uint8_t &byte : bytes)
            byte = static_cast<uint8_t>(generator());
        const size_t step = format.bits / 8;
        if (format.number == Number::Float)
            for (size_t top = step - 1; top < bytes.size(); top += step)
                bytes[top] = (bytes[top] & 0x83) | 0x3c;
    }

    size_t row_bytes() const
    {
        return shape.size[0] * format.bytes();
    }

    Colour texel(const Index &index) const
    {
        const size_t row = static_cast<size_t>(index[2]) * shape.size[1] + index[1];
        const uint8_t *stored = &bytes[row * row_bytes() + index[0] * format.bytes()];
        Colour colour = {0, 0, 0, 1};
        size_t bit = 0;
        for (const char channel : format.channels) {
            uint32_t raw = 0;
            for (int n = 0; n < format.bits; n++, bit++)
                raw |= (stored[bit / 8] >> bit % 8 & 1U) << n;
            const double value = channel_value(format, channel, raw);
            if (channel == 'l' || channel == 'i')
                colour = {value, value, value, channel == 'i' ? value : 1};
            else
                colour[std::string("rgba").find(channel)] = value;
        }
        return colour;
    }

    Colour sample(const Sampler &sampler, const Position &position) const
    {
        Colour sum = {};
        for (int corner = 0; corner < (sampler.is_linear ? 1 << shape.axes : 1); corner++) {
            Index index = {};
            double weight = 1;
            for (int axis = 0; axis < shape.axes; axis++) {
                const int size = shape.size[axis], step = corner >> axis & 1;
                const double scale = sampler.is_normalized ? size : 1;
                // A sampler keeps eight bits of a texel's fraction.
                const double at =
                    std::round(position[axis] * scale * 256) / 256 - (sampler.is_linear ? 0.5 : 0);
                index[axis] = wrap(static_cast<int>(std::floor(at)) + step, size, sampler.address);
                if (sampler.is_linear)
                    weight *= step ? at - std::floor(at) : 1 - (at - std::floor(at));
            }
            if (shape.axes < 3)
                index[shape.axes] = static_cast<int>(position[shape.axes]);
            const bool is_border = std::ranges::min(index) < 0;
            const Colour colour = is_border ? border() : texel(index);
            for (size_t i = 0; i < 4; i++)
                sum[i] += weight * colour[i];
        }
        return sum;
    }

    // Inside and around it, at odd sixteenths of a texel: exact in a sampler, and on no edge.
    std::vector<Position> positions(const Sampler &sampler, size_t count) const
    {
        std::mt19937 generator(count);
        std::vector<Position> all(count);
        for (Position &position : all) {
            for (int axis = 0; axis < shape.axes; axis++) {
                const int size = shape.size[axis], images = generator() % 4 ? 1 : 5;
                const int eighths = static_cast<int>(generator() % (8UL * size * images));
                const int start = -(images / 2) * size;
                const double at = start + (eighths + 0.5) / 8;
                position[axis] = static_cast<float>(sampler.is_normalized ? at / size : at);
            }
            if (shape.axes < 3)
                position[shape.axes] = static_cast<float>(generator() % shape.size[shape.axes]);
        }
        return all;
    }

    // Ends the process unless a kernel's colour is the expected one.
    void check(const char *what, const Words &words, const Colour &expected, bool is_blend) const
    {
        const bool is_coarse = format.number == Number::Srgb || (is_blend && format.bits == 16);
        const double tolerance = format.is_integer() ? 0 : is_coarse ? 4e-3 : 1e-5;
        for (size_t i = 0; i < 4; i++) {
            const double found = !format.is_integer()              ? float_value(words[i])
                                 : format.number == Number::Signed ? static_cast<int32_t>(words[i])
                                                                   : static_cast<double>(words[i]);
            if (std::abs(found - expected[i]) <= tolerance)
                continue;
            fprintf(stderr, "%s, %s, %s of %d bits and kind %d: component %zu is %.9g, not %.9g\n",
                    what, shape.name, format.channels.c_str(), format.bits,
                    static_cast<int>(format.number), i, found, expected[i]);
            _Exit(1);
        }
    }

    void check_samples(const Sampler &sampler, const std::vector<Position> &positions,
                       const std::vector<Words> &results) const
    {
        const std::string what = std::string(sampler.is_linear ? "linear" : "point") +
                                 " sample in address mode " +
                                 std::to_string(static_cast<int>(sampler.address));
        for (size_t i = 0; i < positions.size(); i++)
            check(what.c_str(), results[i], sample(sampler, positions[i]), sampler.is_linear);
    }

    Shape shape;
    Format format;
    std::vector<uint8_t> bytes;

  private:
    // Returns -1 for the border.
    static int wrap(int index, int size, Address address)
    {
        const int in_pair = (index % (2 * size) + 2 * size) % (2 * size);
        switch (address) {
        case Address::Clamp:
            return std::clamp(index, 0, size - 1);
        case Address::Border:
            return index >= 0 && index < size ? index : -1;
        case Address::Repeat:
            return in_pair % size;
        case Address::Mirror:
            return in_pair < size ? in_pair : 2 * size - 1 - in_pair;
        }
        abort();
    }

    Colour border() const
    {
        return {0, 0, 0, format.has_alpha() ? 0.0 : 1.0};
    }
};
