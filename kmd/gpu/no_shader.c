/* Until the executor is in the tree, every launch fails. */
#include "kmd/shader/shader.h"
#ifndef KMD_HAS_SHADER
#include <stdlib.h>
struct shader_pool *shader_pool_create(unsigned thread_count)
{
    return malloc(thread_count);
}
void shader_pool_destroy(struct shader_pool *pool)
{
    free(pool);
}
struct shader_core *shader_core_create(const struct shader_core_config *config)
{
    return malloc(sizeof *config);
}
void shader_core_destroy(struct shader_core *core)
{
    free(core);
}
void shader_run(struct shader_core *core, const struct shader_launch *launch,
                struct shader_result *result)
{
    (void)core;
    *result = (struct shader_result){
        .status = SHADER_ILLEGAL_INSTRUCTION, .pc = launch->entry, .detail = "no executor"};
}
#endif
