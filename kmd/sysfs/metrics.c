/*
 * gpu_metrics, the binary table of sensor readings. The layouts are those of the kernel's
 * kgd_pp_interface.h, with runs of fields that we leave alone as one. All ones means "unknown".
 */
#include "kmd/profile/target.h"
#include "kmd/sysfs/files.h"

#include <string.h>

struct header {
    uint16_t size;
    uint8_t format;
    uint8_t content;
};

/* Version 1.3: discrete cards without XCCs. */
struct card_metrics {
    struct header header;
    uint16_t temperatures[3]; /* edge, hotspot, memory */
    uint16_t regulator_temperatures[3];
    uint16_t activities[3]; /* graphics, memory, video */
    uint16_t socket_power;
    uint64_t counters[2]; /* energy, time */
    struct {
        uint16_t gfx, soc, memory, video[4];
    } average_clocks, current_clocks;
    uint32_t throttle_status;
    uint16_t fan_speed;
    uint16_t link_width;
    uint16_t link_speed;
    uint16_t accumulators_and_voltages[17];
    uint64_t independent_throttle_status;
};

/* Version 1.5: the MI300 series and later. */
struct accelerator_metrics {
    struct header header;
    uint16_t temperatures[2]; /* hotspot, memory */
    uint16_t regulator_temperature;
    uint16_t socket_power;
    uint16_t activities[2]; /* graphics, memory */
    uint16_t video_activities[36];
    uint64_t counters[2]; /* energy, time */
    uint32_t throttle_status;
    uint32_t clock_lock_status;
    uint16_t link_width;
    uint16_t link_speed;
    uint16_t xgmi_link_width;
    uint16_t xgmi_link_speed;
    uint64_t accumulators[24];
    uint16_t gfx_clocks[8];
    uint16_t soc_and_video_clocks[12];
    uint16_t memory_clock;
    uint16_t padding;
};

/* Version 3.0: integrated GPUs, in hundredths of a degree and in milliwatts. */
struct apu_metrics {
    struct header header;
    uint16_t gfx_temperature;
    uint16_t other_temperatures[18];
    uint16_t activities[2]; /* graphics, video */
    uint16_t other_activities[28];
    uint64_t counter;
    uint32_t socket_power;
    uint16_t other_powers[29];
    uint16_t gfx_clock;
    uint16_t other_clocks[5];
    uint16_t memory_clock;
    uint16_t cpu_clocks[18];
    uint16_t gfx_clock_limit;
    uint32_t throttle_residencies[7];
    uint32_t filter;
};

_Static_assert(sizeof(struct card_metrics) == 120, "gpu_metrics_v1_3");
_Static_assert(sizeof(struct accelerator_metrics) == 360, "gpu_metrics_v1_5");
_Static_assert(sizeof(struct apu_metrics) == 264, "gpu_metrics_v3_0");

static void put_card_metrics(struct writer *writer, const struct card *card)
{
    struct card_metrics metrics;
    memset(&metrics, 0xff, sizeof metrics);
    metrics.header = (struct header){sizeof metrics, 1, 3};
    for (unsigned i = 0; i < 3; i++) {
        metrics.temperatures[i] = card->idle_temperature_c;
        metrics.activities[i] = 0;
    }
    metrics.socket_power = card->idle_power_w;
    metrics.current_clocks.gfx = card->idle_clock_mhz;
    metrics.current_clocks.memory = card->idle_memory_clock_mhz;
    metrics.average_clocks = metrics.current_clocks;
    metrics.throttle_status = 0;
    metrics.independent_throttle_status = 0;
    memset(metrics.counters, 0, sizeof metrics.counters);
    metrics.link_width = card->pcie_lanes;
    metrics.link_speed = pcie_speed(card);
    put_data(writer, "gpu_metrics", &metrics, sizeof metrics);
}

static void put_accelerator_metrics(struct writer *writer, const struct card *card)
{
    struct accelerator_metrics metrics;
    memset(&metrics, 0xff, sizeof metrics);
    metrics.header = (struct header){sizeof metrics, 1, 5};
    for (unsigned i = 0; i < 2; i++) {
        metrics.temperatures[i] = card->idle_temperature_c;
        metrics.activities[i] = 0;
    }
    metrics.socket_power = card->idle_power_w;
    metrics.throttle_status = 0;
    metrics.clock_lock_status = 0;
    memset(metrics.counters, 0, sizeof metrics.counters);
    memset(metrics.accumulators, 0, sizeof metrics.accumulators);
    metrics.link_width = card->pcie_lanes;
    metrics.link_speed = pcie_speed(card);
    metrics.xgmi_link_width = 16;
    metrics.xgmi_link_speed = card->xgmi_bandwidth_mbs * 8 / 16 / 1000; /* Gbit/s a lane */
    for (unsigned xcc = 0; xcc < card->xccs; xcc++)
        metrics.gfx_clocks[xcc] = card->idle_clock_mhz;
    metrics.memory_clock = card->idle_memory_clock_mhz;
    put_data(writer, "gpu_metrics", &metrics, sizeof metrics);
}

static void put_apu_metrics(struct writer *writer, const struct card *card)
{
    struct apu_metrics metrics;
    memset(&metrics, 0xff, sizeof metrics);
    metrics.header = (struct header){sizeof metrics, 3, 0};
    metrics.gfx_temperature = card->idle_temperature_c * 100;
    metrics.activities[0] = metrics.activities[1] = 0;
    metrics.counter = 0;
    metrics.socket_power = card->idle_power_w * 1000;
    metrics.gfx_clock = card->idle_clock_mhz;
    metrics.memory_clock = card->idle_memory_clock_mhz;
    metrics.gfx_clock_limit = card->clock_mhz;
    memset(metrics.throttle_residencies, 0, sizeof metrics.throttle_residencies);
    put_data(writer, "gpu_metrics", &metrics, sizeof metrics);
}

void put_metrics(struct writer *writer, const struct card *card)
{
    if (target_of(card->target).has_xccs)
        put_accelerator_metrics(writer, card);
    else if (card->apu)
        put_apu_metrics(writer, card);
    else
        put_card_metrics(writer, card);
}
