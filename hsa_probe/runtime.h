/* The HSA runtime, loaded at run time so that one binary can examine any installation. */
#pragma once

#include "report.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ven_amd_loader.h>

#define RUNTIME_FUNCTIONS(X)                                                                       \
    X(init)                                                                                        \
    X(shut_down)                                                                                   \
    X(status_string)                                                                               \
    X(system_get_info)                                                                             \
    X(system_get_major_extension_table)                                                            \
    X(iterate_agents)                                                                              \
    X(agent_get_info)                                                                              \
    X(agent_iterate_isas)                                                                          \
    X(isa_get_info_alt)                                                                            \
    X(amd_agent_iterate_memory_pools)                                                              \
    X(amd_memory_pool_get_info)                                                                    \
    X(memory_copy)                                                                                 \
    X(code_object_reader_create_from_memory)                                                       \
    X(code_object_reader_destroy)                                                                  \
    X(executable_create_alt)                                                                       \
    X(executable_load_agent_code_object)                                                           \
    X(executable_freeze)                                                                           \
    X(executable_destroy)                                                                          \
    X(executable_iterate_agent_symbols)                                                            \
    X(executable_symbol_get_info)

/* hsa.init() is hsa_init(), and so on. */
extern struct runtime {
#define DECLARE(name) __typeof__(hsa_##name) *name;
    RUNTIME_FUNCTIONS(DECLARE)
#undef DECLARE
    hsa_ven_amd_loader_1_01_pfn_t loader;
} hsa;

/* Loads and initialises the library at `path`, or the default one for NULL, and describes it. */
bool runtime_start(const char *path, cJSON *report);

/* Records a failure in `part` unless the status is success. */
bool succeeded(cJSON *part, const char *action, hsa_status_t status);

/* Returns the status of a call that fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        hsa_status_t tried = (call);                                                               \
        if (tried != HSA_STATUS_SUCCESS)                                                           \
            return tried;                                                                          \
    } while (0)
