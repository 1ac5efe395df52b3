/* A machine as a profile again. */
#include "kmd/profile/nodes.h"

static void print_card(const struct machine_gpu *first, FILE *out)
{
    fputs("    {\n", out);
    card_print(&first->card, "      ", out);
    if (first->captured) {
        fputs(",\n      \"nodes\": [", out);
        for (unsigned i = 0; i < first->partition_count; i++) {
            fputs(i ? ",\n" : "\n", out);
            captured_node_print(first[i].captured, "        ", out);
        }
        fputs("\n      ]", out);
    }
    fputs("\n    }", out);
}

void profile_print(const struct machine *machine, FILE *out)
{
    fprintf(out, "{\n  \"version\": %d,\n  \"description\": ", PROFILE_VERSION);
    json_print_string(out, machine->description);
    fputs(",\n  \"sources\": [", out);
    for (unsigned i = 0; machine->sources[i]; i++) {
        fputs(i ? ",\n    " : "\n    ", out);
        json_print_string(out, machine->sources[i]);
    }
    fprintf(out, "\n  ],\n  \"kfd_version\": \"1.%u\",\n  \"xnack\": %s,\n  \"gpus\": [",
            machine->kfd_minor_version, machine->xnack ? "true" : "false");
    for (unsigned i = 0; i < machine->gpu_count; i += machine->gpus[i].partition_count) {
        fputs(i ? ",\n" : "\n", out);
        print_card(&machine->gpus[i], out);
    }
    if (machine->cpu_nodes[0].captured) {
        fputs("\n  ],\n  \"cpu_nodes\": [", out);
        for (unsigned i = 0; i < machine->cpu_node_count; i++) {
            fputs(i ? ",\n" : "\n", out);
            captured_node_print(machine->cpu_nodes[i].captured, "    ", out);
        }
    }
    fputs("\n  ]\n}\n", out);
}
