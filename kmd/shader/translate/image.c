/* Image instructions. All become IR_IMAGE_ACCESS, with the address in consecutive rows. */
#include <string.h>

#include "kmd/shader/ir/atomics.h"
#include "kmd/shader/ir/float_atomics.h"
#include "kmd/shader/ir/image_address.h"
#include "kmd/shader/translate/families.h"

static bool parse_sampling(const struct translator *t, struct name name, struct image_access *image)
{
    if (take_word(&name, "sample"))
        image->action = IMAGE_SAMPLE;
    else if (take_word(&name, "gather4"))
        image->action = IMAGE_GATHER;
    else if (take_word(&name, "gather4h"))
        image->action = IMAGE_GATHER_ROW;
    else if (take_word(&name, "lod"))
        image->action = IMAGE_GET_DETAIL;
    else
        return false;

    /* gfx90a has only image_sample, which the device library uses for image_sample_lz. */
    if (take_word(&name, "lz") || t->isa->id == ISA_GFX90A)
        image->detail = DETAIL_ZERO;
    else if (take_word(&name, "l"))
        image->detail = DETAIL_GIVEN;
    else if (take_word(&name, "d") || take_word(&name, "cd"))
        image->detail = DETAIL_GRADIENTS;
    else
        image->detail = DETAIL_QUAD;
    image->has_offsets = take_word(&name, "o");
    image->has_bias = take_word(&name, "b");
    image->has_reference = take_word(&name, "c");
    image->has_least_detail = take_word(&name, "cl");
    image->has_half_gradients =
        take_word(&name, "g16") || (t->isa->generation == 9 && image->has_half_address);
    return true;
}

/* The component mask covers all of an atomic's operands, and so gives its size. */
static bool parse_image_atomic(struct translator *t, struct name name, struct image_access *image)
{
    static const struct spelling {
        char gfx12[16], usual[16];
    } spellings[] = {
        {"add_uint", "add"}, {"sub_uint", "sub"},    {"min_int", "smin"}, {"min_uint", "umin"},
        {"max_int", "smax"}, {"max_uint", "umax"},   {"inc_uint", "inc"}, {"dec_uint", "dec"},
        {"min_flt", "fmin"}, {"add_flt", "add_f32"}, {"max_flt", "fmax"},
    };
    struct access *access = &image->access;
    const struct spelling *spelling = FIND_ROW(t, spellings, name.text);
    if (spelling)
        memcpy(name.text, spelling->usual, sizeof(spelling->usual));
    if (!parse_atomic(name, &access->atomic, &access->size))
        return false;

    unsigned narrow = has_second_operand(access->atomic) ? 0x3 : 0x1;
    unsigned wide = has_second_operand(access->atomic) ? 0xf : 0x3;
    if (image->component_mask != narrow && image->component_mask != wide)
        reject(t, "has a dmask that no atomic can have");
    access->transfer = TRANSFER_ATOMIC;
    access->size = image->component_mask == wide ? 8 : 4;
    choose_float_atomic_rules(t->isa, t->mode, access);
    return true;
}

static bool parse_image(struct translator *t, struct image_access *image)
{
    struct name name = name_of(t->instruction->name);
    if (take_word(&name, "atomic"))
        return parse_image_atomic(t, name, image);
    if (take_word(&name, "resinfo")) {
        image->action = IMAGE_GET_SIZE;
        image->detail = DETAIL_GIVEN;
        return true;
    }
    bool stores = take_word(&name, "store");
    if (!stores && !take_word(&name, "load"))
        return parse_sampling(t, name, image);
    image->access.transfer = stores                    ? TRANSFER_STORE
                             : take_word(&name, "sgn") ? TRANSFER_LOAD_SIGNED
                                                       : TRANSFER_LOAD;
    image->action = take_word(&name, "pck") ? IMAGE_TRANSFER_PACKED : IMAGE_TRANSFER;
    image->detail = take_word(&name, "mip") ? DETAIL_GIVEN : DETAIL_ZERO;
    return !take_word(&name, "msaa");
}

static bool is_gather(const struct image_access *image)
{
    return image->action == IMAGE_GATHER || image->action == IMAGE_GATHER_ROW;
}

static void check_form(struct translator *t, const struct image_access *image)
{
    bool converts = image->action == IMAGE_SAMPLE || is_gather(image) ||
                    (image->action == IMAGE_TRANSFER && image->access.transfer != TRANSFER_ATOMIC);
    if (image->has_half_data && !converts)
        reject(t, "cannot have d16");
    if (is_gather(image) && __builtin_popcount(image->component_mask) != 1)
        reject(t, "must have one bit in its dmask");
    if (image->dimension >= DIMENSION_2D_MULTISAMPLED && image->action != IMAGE_GET_SIZE)
        reject(t, "is not implemented for multisampled images");
}

/* GFX9 takes the dimension from the descriptor, so this names all that the largest would read. */
static struct operand gfx9_address(struct translator *t, const struct image_access *image)
{
    unsigned first = t->instruction->image.addresses[0];
    unsigned words = (unsigned)min_u64(address_layout_of(image, DIMENSION_3D).words,
                                       CODE_AGPR - CODE_VGPR - first);
    return in_rows(vector_rows(t, CODE_VGPR + first, words), words);
}

static struct operand image_address(struct translator *t, const struct image_access *image)
{
    if (t->isa->generation == 9)
        return gfx9_address(t, image);
    const struct image_fields *fields = &t->instruction->image;
    unsigned words = address_layout_of(image, image->dimension).words;
    if (fields->address_count <= 1)
        return in_rows(vector_rows(t, CODE_VGPR + fields->addresses[0], words), words);

    /* Temporaries follow each other. */
    struct operand last = {0};
    for (unsigned word = 0; word < words; word++) {
        unsigned named = (unsigned)min_u64(word, fields->address_count - 1U);
        unsigned code = CODE_VGPR + fields->addresses[named] + word - named;
        last = compute1(t, LANE_mov, in_row(vector_rows(t, code, 1)));
    }
    return in_rows(last.index + 1U - words, words);
}

static void add_data(struct translator *t, struct ir_op *op)
{
    const struct image_access *image = &op->image;
    unsigned code = t->instruction->dst;
    if (image->access.transfer == TRANSFER_ATOMIC) {
        unsigned words = image->access.size / 4U;
        op->src[ACCESS_DATA] = in_rows(vector_rows(t, code, words), words);
        if (has_second_operand(image->access.atomic))
            op->src[ACCESS_SECOND] = in_rows(vector_rows(t, code + words, words), words);
        op->dst = t->instruction->memory.returns ? op->src[ACCESS_DATA] : in_rows(ROW_SINK, words);
        return;
    }
    /* With no component, a load gives one zero. */
    unsigned count = is_gather(image) ? 4 : max_u64(__builtin_popcount(image->component_mask), 1);
    unsigned words = image->has_half_data ? (count + 1) / 2 : count;
    struct operand rows = in_rows(vector_rows(t, code, words), words);
    bool stores = image->access.transfer == TRANSFER_STORE;
    if (stores || (image->has_half_data && count % 2)) /* which may keep half a register */
        op->src[ACCESS_DATA] = rows;
    if (!stores)
        op->dst = rows;
}

bool translate_image(struct translator *t)
{
    const struct instruction *instruction = t->instruction;
    const struct image_fields *fields = &instruction->image;
    struct image_access image = {
        .access = {.space = SPACE_IMAGE, .scope = instruction->memory.scope},
        .dimension = fields->dimension,
        .component_mask = fields->component_mask,
        .is_unnormalized = fields->is_unnormalized,
        .has_half_address = fields->has_half_address,
        .has_half_data = fields->has_half_data,
    };
    if (!parse_image(t, &image))
        return false;
    check_form(t, &image);

    struct operand address = image_address(t, &image);
    unsigned base = instruction->memory.base;
    unsigned descriptor_words = fields->has_short_descriptor || base == CODE_NULL ? 4 : 8;
    struct ir_op *op = emit(t, IR_IMAGE_ACCESS);
    op->image = image;
    op->mask = in_mask(t, CODE_EXEC);
    op->src[ACCESS_ADDRESS] = address;
    op->src[ACCESS_BASE] = in_scalars(scalar_source(t, base, descriptor_words), descriptor_words);
    if (image.action >= IMAGE_SAMPLE)
        op->src[ACCESS_SAMPLER] = in_scalars(scalar_source(t, fields->sampler, 4), 4);
    add_data(t, op);
    return true;
}
