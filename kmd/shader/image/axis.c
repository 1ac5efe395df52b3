#include "kmd/shader/image/axis.h"

#include "kmd/shader/image/fractions.h"

/* Beyond any image, and near enough that a double still has its fractions. */
#define FAR_AWAY 0x1p32

static bool mirrors_once(enum address_mode mode)
{
    return mode == ADDRESS_MIRROR_ONCE_CLAMP || mode == ADDRESS_MIRROR_ONCE_HALF_BORDER ||
           mode == ADDRESS_MIRROR_ONCE_BORDER;
}

struct interval interval_at(double position, uint32_t size, enum address_mode mode, bool is_linear,
                            bool truncates)
{
    if (fabs(position) > FAR_AWAY)
        position =
            mode <= ADDRESS_MIRROR ? fmod(position, 2.0 * size) : copysign(FAR_AWAY, position);
    if (mode == ADDRESS_HALF_BORDER || mode == ADDRESS_MIRROR_ONCE_HALF_BORDER) {
        double end = is_linear ? size : size - 0.5; /* a point sample never reaches the border */
        position = clamp_real(position, mirrors_once(mode) ? -end : 0, end);
    }
    if (!is_linear)
        return (struct interval){(int64_t)floor(truncates ? position : to_nearest_step(position)),
                                 0};
    double first = floor(position - 0.5);
    return (struct interval){(int64_t)first, to_nearest_step(position - 0.5 - first)};
}

uint32_t wrap_index(int64_t index, uint32_t size, enum address_mode mode)
{
    if (index >= 0 && index < size)
        return (uint32_t)index;
    if (mode <= ADDRESS_MIRROR) {
        int64_t period = (int64_t)size * (mode == ADDRESS_MIRROR ? 2 : 1);
        index = (index % period + period) % period;
        return (uint32_t)(index < size ? index : period - 1 - index);
    }
    if (mirrors_once(mode) && index < 0)
        return wrap_index(-1 - index, size, mode);
    return mode >= ADDRESS_HALF_BORDER ? IN_BORDER : index < 0 ? 0 : size - 1;
}
