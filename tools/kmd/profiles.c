/* The subcommands that read and write profiles: list, show, check, capture and export. */
#include "tools/kmd/command.h"

#include "kmd/base/util.h"
#include "kmd/profile/json.h"
#include "kmd/profile/target.h"
#include "kmd/sysfs/tree.h"

#include <inttypes.h>
#include <stdlib.h>

static int report(bool succeeded, const struct profile_error *error)
{
    return succeeded || complain("%s", error->message) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The figures are those of the first GPU node, as a program sees it. */
static void print_summary(const char *name, const struct machine *machine, bool json)
{
    const struct machine_gpu *gpu = &machine->gpus[0];
    struct target_name target = target_name(gpu->gfx_target_version);
    unsigned compute_units = gpu->simd_count / gpu->simd_per_cu;
    const char *description = machine->description ? machine->description : gpu->card.name;
    if (!json) {
        printf("%-16s %-8s %4u %4u %4" PRIu64 " GiB  %s\n", name, target.text, machine->gpu_count,
               compute_units, (gpu->vram_size + GIB / 2) / GIB, description);
        return;
    }
    printf("  {\"name\": \"%s\", \"target\": \"%s\", \"gpus\": %u, \"compute_units\": %u, "
           "\"vram\": %" PRIu64 ", \"description\": ",
           name, target.text, machine->gpu_count, compute_units, gpu->vram_size);
    json_print_string(stdout, description);
    putchar('}');
}

int command_list(const struct invocation *invocation)
{
    const char *name;
    for (unsigned i = 0; (name = profile_builtin_name(i)); i++) {
        struct profile_error error;
        struct machine *machine = profile_load(name, 0, &error);
        if (!machine)
            return report(false, &error);
        if (invocation->json)
            puts(i == 0 ? "[" : ",");
        else if (i == 0)
            puts("NAME             TARGET   GPUS  CUS     VRAM  DESCRIPTION");
        print_summary(name, machine, invocation->json);
        machine_free(machine);
    }
    if (invocation->json)
        puts("\n]");
    return EXIT_SUCCESS;
}

/* Only --gpus changes a profile that is named; with no name, the environment selects both. */
static struct machine *load_operand(const struct invocation *invocation, const char *name,
                                    struct profile_error *error)
{
    if (name && !*name) {
        profile_error_set(error, "expected a profile, found an empty name");
        return NULL;
    }
    if (name)
        unsetenv("KMD_GPUS");
    return select_machine(&(struct invocation){.profile = name, .gpus = invocation->gpus}, error);
}

int command_show(const struct invocation *invocation)
{
    struct profile_error error;
    struct machine *machine = load_operand(invocation, invocation->operands[0], &error);
    if (!machine)
        return report(false, &error);
    profile_print(machine, stdout);
    machine_free(machine);
    return EXIT_SUCCESS;
}

static void print_verdict_as_json(const char *name, const struct machine *machine,
                                  const struct profile_error *error)
{
    fputs("{\"file\": ", stdout);
    json_print_string(stdout, name);
    if (machine) {
        printf(", \"valid\": true, \"gpus\": %u", machine->gpu_count);
    } else {
        fputs(", \"valid\": false, \"error\": ", stdout);
        json_print_string(stdout, error->message);
    }
    puts("}");
}

int command_check(const struct invocation *invocation)
{
    int status = EXIT_SUCCESS;
    for (char **name = invocation->operands; *name; name++) {
        struct profile_error error;
        struct machine *machine = load_operand(invocation, *name, &error);
        if (invocation->json)
            print_verdict_as_json(*name, machine, &error);
        else if (machine)
            printf("%s: ok, %u GPU%s\n", *name, machine->gpu_count,
                   machine->gpu_count == 1 ? "" : "s");
        else
            complain("%s", error.message);

        if (machine)
            machine_free(machine);
        else
            status = EXIT_FAILURE;
    }
    return status;
}

int command_capture(const struct invocation *invocation)
{
    struct profile_error error;
    const char *root = invocation->root ? invocation->root : "/";
    return report(profile_capture(root, invocation->serials, stdout, &error), &error);
}

int command_export(const struct invocation *invocation)
{
    struct profile_error error;
    struct machine *machine = select_machine(invocation, &error);
    if (!machine)
        return report(false, &error);
    bool is_written = sysfs_tree_export(machine, invocation->operands[0], &error);
    machine_free(machine);
    return report(is_written, &error);
}
