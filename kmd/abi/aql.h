/* What the command processor shares with an HSA runtime: packets, queues, signals and kernels. */
#pragma once

#include <stdint.h>

enum aql_packet_type {
    AQL_VENDOR,
    AQL_INVALID,
    AQL_KERNEL_DISPATCH,
    AQL_BARRIER_AND,
    AQL_AGENT_DISPATCH,
    AQL_BARRIER_OR,
};

enum aql_vendor_format {
    AQL_VENDOR_PM4 = 1,
    AQL_VENDOR_BARRIER_VALUE = 2,
};

enum aql_condition {
    AQL_EQUAL,
    AQL_NOT_EQUAL,
    AQL_LESS,
    AQL_GREATER_OR_EQUAL,
};

struct aql_dispatch {
    uint16_t workgroup_size[3], reserved0;
    uint32_t grid_size[3];
    uint32_t private_segment_size, group_segment_size;
};

struct aql_packet {
    uint8_t type, fences;
    uint8_t setup; /* a dispatch's number of dimensions, or a vendor packet's format */
    uint8_t reserved;
    union {
        struct aql_dispatch dispatch;
        uint32_t pm4[4];
    };
    uint64_t kernel_object, kernarg_address, reserved2;
    uint64_t completion_signal;
};

struct aql_barrier {
    uint64_t header;
    uint64_t dep_signal[5];
    uint64_t reserved, completion_signal;
};

struct aql_barrier_value {
    uint64_t header;
    uint64_t signal;
    int64_t value, mask;
    uint32_t condition, reserved[5];
    uint64_t completion_signal;
};

union aql_slot {
    struct aql_packet packet;
    struct aql_barrier barrier;
    struct aql_barrier_value barrier_value;
    uint32_t words[16];
};

struct aql_signal {
    int64_t kind, value;
    uint64_t event_mailbox_ptr;
    uint32_t event_id, reserved1;
    uint64_t start_ts, end_ts;
    uint64_t reserved2[2];
};

#define AQL_QUEUE_PROFILING (1u << 3)
#define AQL_QUEUE_USE_SCRATCH_ONCE (1u << 4)

#define AQL_CAP_FIRMWARE_RECLAIMS_SCRATCH (1u << 0)
#define AQL_CAP_RUNTIME_RECLAIMS_SCRATCH (1u << 1)

/* ROCr's amd_queue_t. The driver is told where read_dispatch_id is. */
struct aql_queue {
    uint64_t hsa_queue[5];
    uint32_t caps, reserved1[3];
    uint64_t write_dispatch_id;
    uint32_t reserved2[16];
    uint64_t read_dispatch_id;
    uint32_t read_dispatch_id_field_base_byte_offset, compute_tmpring_size;
    uint32_t scratch_resource_descriptor[4];
    uint64_t scratch_backing_memory_location, scratch_backing_memory_byte_size;
    uint32_t scratch_wave64_lane_byte_size, queue_properties;
    uint64_t scratch_max_use_index;
    uint64_t queue_inactive_signal;
    uint64_t reserved3[7];
};

/* Follows struct aql_queue when the runtime reclaims scratch: one for each XCC. */
struct aql_scratch_last_used {
    uint64_t main, alternate;
};

/* What the firmware stores in queue_inactive_signal. */
enum aql_inactive_reason {
    AQL_NEEDS_SCRATCH_WAVE64 = 0x1,
    AQL_BAD_DIMENSIONS = 0x2,
    AQL_BAD_GROUP_SEGMENT = 0x4,
    AQL_BAD_CODE = 0x8,
    AQL_BAD_PACKET = 0x20,
    AQL_BAD_WORKGROUP_SIZE = 0x40,
    AQL_BAD_REGISTERS = 0x80,
    AQL_BAD_VENDOR_PACKET = 0x100,
    AQL_RELEASE_SCRATCH = 0x200,
    AQL_NEEDS_SCRATCH_WAVE32 = 0x401,
    AQL_APERTURE_VIOLATION = 0x20000000,
    AQL_ILLEGAL_INSTRUCTION = 0x40000000,
};
#define AQL_WAVE_TRAPPED 0x80000000u

/* Bits of kernel_descriptor.code_properties; the first seven ask for user SGPRs, in this order. */
enum kernel_property {
    KERNEL_PRIVATE_SEGMENT_BUFFER = 1 << 0,
    KERNEL_DISPATCH_POINTER = 1 << 1,
    KERNEL_QUEUE_POINTER = 1 << 2,
    KERNEL_KERNARG_POINTER = 1 << 3,
    KERNEL_DISPATCH_ID = 1 << 4,
    KERNEL_FLAT_SCRATCH_INIT = 1 << 5,
    KERNEL_PRIVATE_SEGMENT_SIZE = 1 << 6,
    KERNEL_WAVE32 = 1 << 10,
};

struct kernel_descriptor {
    uint32_t group_segment_fixed_size, private_segment_fixed_size, kernarg_size, reserved0;
    int64_t code_entry_byte_offset;
    uint32_t reserved1[5];
    uint32_t pgm_rsrc3, pgm_rsrc1, pgm_rsrc2;
    uint16_t code_properties, kernarg_preload;
    uint32_t reserved2;
};
