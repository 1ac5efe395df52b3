#include "kmd/observe/timing/launch_memo.h"

#include "kmd/base/hash.h"
#include "kmd/observe/timing/meter.h"
#include "kmd/observe/timing/shadow_memory.h"

static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = scramble(hash + words[i] + 1);
    return hash;
}

static struct known_kernel *kernel_of(struct launch_memo *memo, const struct shader_launch *launch,
                                      uint64_t *key)
{
    const uint64_t identity[] = {launch->entry, memo->memory->code_generation};
    *key = hash_words(0, identity, ARRAY_SIZE(identity));
    return &memo->kernels[*key % REMEMBERED_KERNELS];
}

void memo_note_arguments(struct launch_memo *memo, const struct shader_launch *launch,
                         uint32_t bytes)
{
    uint64_t key;
    struct known_kernel *kernel = kernel_of(memo, launch, &key);
    *kernel = (struct known_kernel){
        key, (uint32_t)max_u64(bytes, kernel->key == key ? kernel->argument_bytes : 0)};
}

struct memo_entry *memo_entry_of(struct launch_memo *memo, const struct shader_launch *launch)
{
    uint64_t key, arguments[MAX_ARGUMENT_BYTES / sizeof(uint64_t)];
    const struct known_kernel *kernel = kernel_of(memo, launch, &key);
    if (!launch->packet || kernel->key != key)
        return NULL;
    size_t words = div_round_up(kernel->argument_bytes, sizeof(uint64_t));
    arguments[subtract_or_zero(words, 1)] = 0;
    if (!read_gpu_memory(memo->memory, (struct range){launch->arguments, kernel->argument_bytes},
                         arguments))
        return NULL;
    const uint32_t *size = launch->workgroup_size;
    const uint64_t rest[] = {launch->grid_size[0],
                             launch->grid_size[1],
                             launch->grid_size[2],
                             join_u64(size[0], size[1]),
                             join_u64(size[2], launch->lds_size),
                             join_u64(launch->pgm_rsrc1, launch->pgm_rsrc2),
                             launch->private_size,
                             launch->arguments % SCALAR_LINE_BYTES,
                             memo->memory->mapping_generation};
    key = hash_words(hash_words(key, rest, ARRAY_SIZE(rest)), arguments, words);
    struct memo_entry *entry = &memo->entries[key % REMEMBERED_LAUNCHES];
    if (entry->key != key) {
        entry->key = key;
        entry->state = MEMO_NEW;
    }
    return entry;
}
