#include "image_format.h"

#include <elf.h>

#define BITCODE_MAGIC "BC\xc0\xde"
#define SPIRV_MAGIC "\x03\x02\x23\x07"

const struct format_words format_words[] = {
    [FORMAT_CODE_OBJECT] = {"code_object", NULL},
    [FORMAT_RELOCATABLE] = {"relocatable", "not linked: link it with ld.lld -shared"},
    [FORMAT_BITCODE] = {"bitcode",
                        "not linked: LLVM bitcode, as from -fgpu-rdc or -flto, becomes a "
                        "code object when the program is linked"},
    [FORMAT_SPIRV] = {"spirv", "not compiled: HIP makes a code object from SPIR-V at run time"},
    [FORMAT_OTHER_ELF] = {"other_elf", "not a code object: an ELF file, but not for an AMD GPU"},
    [FORMAT_EMPTY] = {"empty", "not a code object: the entry is empty"},
    [FORMAT_UNKNOWN] = {"unknown", "not a code object: not an ELF file"},
};

static enum image_format elf_format(struct span data)
{
    Elf64_Ehdr header;
    if (data.size < sizeof header)
        return FORMAT_CODE_OBJECT;
    memcpy(&header, data.bytes, sizeof header);
    if (header.e_machine != EM_AMDGPU)
        return FORMAT_OTHER_ELF;
    return header.e_type == ET_REL ? FORMAT_RELOCATABLE : FORMAT_CODE_OBJECT;
}

enum image_format image_format_of(struct span data)
{
    if (!data.size)
        return FORMAT_EMPTY;
    if (starts_like(data, ELFMAG))
        return elf_format(data);
    if (starts_with(data, BITCODE_MAGIC))
        return FORMAT_BITCODE;
    return starts_with(data, SPIRV_MAGIC) ? FORMAT_SPIRV : FORMAT_UNKNOWN;
}
