#include "kmd/sysfs/live.h"

#include "kmd/sysfs/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum counter {
    VRAM,
    VISIBLE_VRAM,
    GTT,
    NO_COUNTER
};

static enum counter counter_named(const char *name)
{
    static const char *const names[] = {"mem_info_vram_used", "mem_info_vis_vram_used",
                                        "mem_info_gtt_used"};
    enum counter counter = VRAM;
    while (counter < NO_COUNTER && strcmp(name, names[counter]) != 0)
        counter++;
    return counter;
}

bool sysfs_name_may_be_live(const char *name)
{
    return strcmp(name, "modules") == 0 || counter_named(name) != NO_COUNTER;
}

/* The host's modules, with our amdgpu in place of any of its own. */
static char *modules_text(void)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fputs(MODULE_LINE "\n", out);
    FILE *host = fopen("/proc/modules", "re");
    char *line = NULL;
    size_t capacity = 0;
    while (host && getline(&line, &capacity, host) > 0) {
        if (strncmp(line, "amdgpu ", strlen("amdgpu ")) != 0)
            fputs(line, out);
    }
    free(line);
    if (host)
        fclose(host);
    fclose(out);
    return text;
}

char *sysfs_live_text(const struct machine *machine, const char *path,
                      struct memory_usage (*usage)(unsigned gpu_index))
{
    if (strcmp(path, "/proc/modules") == 0)
        return modules_text();
    const char *name = basename(path);
    enum counter counter = counter_named(name);
    for (unsigned i = 0; counter != NO_COUNTER && i < machine->gpu_count;
         i += machine->gpus[i].partition_count) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        if (strcmp(path, path_of("%s/%s", device_directory(gpu).text, name).text) != 0)
            continue;
        uint64_t used = 0;
        for (unsigned partition = 0; partition < gpu->partition_count; partition++)
            used += counter == GTT ? usage(i + partition).gtt : usage(i + partition).vram;
        /* KFD keeps a process's memory out of a small BAR's window. */
        if (counter == VISIBLE_VRAM && !gpu->card.large_bar)
            used = 0;
        char *text;
        return asprintf(&text, "%" PRIu64 "\n", used) < 0 ? NULL : text;
    }
    return NULL;
}
