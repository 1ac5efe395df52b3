/*
 * Whatever its bits, an instruction only adds operations to its block, and a refused one adds none.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "kmd/shader/translate/translator.h"

enum {
    INSTRUCTIONS = 20000
};

static void check_random_instructions(struct translator *t, const struct isa *isa)
{
    unsigned short seed[3] = {0};
    unsigned accepted = 0, refused = 0;
    for (unsigned number = 0; number < INSTRUCTIONS; number++) {
        uint32_t words[MAX_INSTRUCTION_WORDS];
        for (size_t i = 0; i < ARRAY_SIZE(words); i++)
            words[i] = (uint32_t)jrand48(seed);
        words[0] |= 3U << 30; /* where the long encodings are */
        struct instruction instruction;
        if (!decode(isa, words, &instruction))
            continue;

        translator_begin(t, isa, MAX_LANES, 0xf0, 0);
        struct ir_op earlier;
        memcpy(&earlier, emit(t, IR_NOTHING), sizeof(earlier));
        if (translate_instruction(t, &instruction)) {
            accepted++;
        } else {
            refused++;
            assert_int_equal(t->op_count, 1);
        }
        assert_memory_equal(&t->ops[0], &earlier, sizeof(earlier));
    }
    assert_true(accepted > 100 && refused > 100);
}

static void earlier_operations_are_left_alone(void **state)
{
    (void)state;
    struct translator *t = translator_create();
    assert_non_null(t);
    for (enum isa_id id = 0; id < ISA_COUNT; id++)
        check_random_instructions(t, isa_by_id(id));
    free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(earlier_operations_are_left_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
