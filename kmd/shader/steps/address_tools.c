#include "kmd/shader/steps/lanes/lanes.h"

struct address_tools host_address_tools(void)
{
    enum lane_width width = host_lane_width(WIDTH_BEST);
    return (struct address_tools){BY_WIDTH(width, find_address_range),
                                  BY_WIDTH(width, find_address_runs)};
}
