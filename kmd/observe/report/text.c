#include "kmd/observe/report/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#include "kmd/base/util.h"
#include "kmd/observe/report/llvm.h"

static void add_frames(const struct kernel_identity *kernel, uint64_t address,
                       struct backtrace *backtrace)
{
    if (!backtrace_add(backtrace, address))
        backtrace_add_frame(backtrace, (struct frame){.function = demangle(kernel->name),
                                                      .address = address,
                                                      .offset = address - kernel->entry,
                                                      .is_caller = backtrace->count != 0});
}

void trace_place(const struct kernel_identity *kernel, const struct place *place,
                 struct backtrace *backtrace)
{
    if (!kernel || !place->pc)
        return;
    add_frames(kernel, place->pc, backtrace);
    for (uint64_t i = place->stack ? min_u64(place->stack->depth, MAX_CALLERS) : 0; i--;)
        add_frames(kernel, place->stack->calls[i], backtrace);
}

/* Names come from users, and must not forge a line. */
static void print_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(iscntrl((unsigned char)*name) ? '?' : *name, out);
}

void print_frame(FILE *out, const struct frame *frame)
{
    print_name(out, frame->function);
    if (!frame->file) {
        bool is_before = (int64_t)frame->offset < 0;
        fprintf(out, "%c0x%lx", is_before ? '-' : '+', is_before ? -frame->offset : frame->offset);
        return;
    }
    char *directory = get_current_dir_name();
    fputs(" at ", out);
    print_name(out, path_below(directory, frame->file));
    free(directory);
    if (frame->line)
        fprintf(out, ":%u", frame->line);
    if (frame->line && frame->column)
        fprintf(out, ":%u", frame->column);
}

static void print_work_item(FILE *out, const struct place *place)
{
    const uint32_t *group = place->item.workgroup_id, *id = place->item.id;
    if (place->detail != PLACE_OF_CODE)
        fprintf(out, ", workgroup (%u,%u,%u)", group[0], group[1], group[2]);
    if (place->detail == PLACE_OF_WAVE)
        fprintf(out, ", wave %u", place->item.wave);
    if (place->detail == PLACE_OF_THREAD)
        fprintf(out, ", thread (%u,%u,%u)", id[0], id[1], id[2]);
}

void print_place(FILE *out, int indent, const struct kernel_identity *kernel,
                 const struct place *place, const struct backtrace *backtrace)
{
    for (unsigned i = 0; i < backtrace->count; i++) {
        const struct frame *frame = &backtrace->frames[i];
        fprintf(out, "%*s%s ", indent, "",
                !i                 ? "in"
                : frame->is_caller ? "called from"
                                   : "inlined into");
        print_frame(out, frame);
        if (!i && !frame->line) {
            char instruction[128];
            shader_describe_instruction(kernel->core, frame->address, instruction,
                                        sizeof instruction);
            fprintf(out, ": %s", instruction);
        }
        if (!i)
            print_work_item(out, place);
        fputc('\n', out);
    }
}
