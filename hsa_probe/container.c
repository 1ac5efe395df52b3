#include "container.h"

#include "image_format.h"
#include "reader.h"

#include <ar.h>
#include <gelf.h>
#include <inttypes.h>

#define FAT_BINARY_SECTION ".hip_fatbin"
#define OFFLOAD_BINARY_SECTION ".llvm.offloading"
#define THIN_ARCHIVE_MAGIC "!<thin>\n"

/* What a file's bundles may decompress to in all. rocBLAS shrinks by less than 100 times. */
#define DECOMPRESSION_ALLOWANCE (UINT64_C(256) << 20)
#define DECOMPRESSION_RATIO 1024

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool read_offload_binaries(struct reader *reader, struct span data)
{
    for (skip_padding(&data); data.size; skip_padding(&data)) {
        if (!read_offload_binary(reader, &data))
            return false;
    }
    return true;
}

static bool read_section(struct reader *reader, const char *name, struct span data)
{
    /* An object compiled with -fgpu-rdc is one bundle, with a section for each entry. */
    if (has_prefix(name, BUNDLE_MAGIC)) {
        const char *id = name + strlen(BUNDLE_MAGIC);
        if (!reader->place.bundle && !begin_bundle(reader))
            return false;
        if (strnlen(id, MAX_ENTRY_ID + 1) > MAX_ENTRY_ID)
            return refuse(reader, "damaged: an entry's ID has over %d bytes", MAX_ENTRY_ID);
        return found_image(reader, data, id);
    }
    reader->place.bundle = 0;
    bool ok = has_prefix(name, FAT_BINARY_SECTION) ? read_bundles(reader, data)
                                                   : read_offload_binaries(reader, data);
    reader->place.bundle = 0;
    return ok;
}

/* libelf takes a section table that is cut short for an absent one. */
static bool find_section_names(struct reader *reader, Elf *elf, struct span file, size_t *names)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return refuse(reader, "truncated or malformed ELF header");
    if (!header.e_shoff)
        return refuse(reader, "an ELF file with no section table, so no GPU code can be found");
    if (!fits(header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize, file.size))
        return refuse(reader,
                      "truncated: the section table is at offset %" PRIu64 ", but the file has %zu",
                      header.e_shoff, file.size);
    return (header.e_shoff % gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT) == 0 &&
            elf_getshdrstrndx(elf, names) == 0) ||
           refuse(reader, "malformed section table");
}

static bool read_sections(struct reader *reader, Elf *elf, struct span file)
{
    size_t names = 0;
    if (!find_section_names(reader, elf, file, &names))
        return false;
    uint64_t total_size = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            return refuse(reader, "malformed section table");
        if (!has_prefix(name, FAT_BINARY_SECTION) && !has_prefix(name, OFFLOAD_BINARY_SECTION) &&
            !has_prefix(name, BUNDLE_MAGIC))
            continue;
        if (header.sh_type == SHT_NOBITS)
            return refuse(reader, "no GPU code: %.100s has been emptied, as in a debug file", name);
        if (!fits(header.sh_offset, header.sh_size, file.size))
            return refuse(reader,
                          "truncated: %.100s takes %" PRIu64 " bytes at offset %" PRIu64
                          ", but the file has %zu",
                          name, header.sh_size, header.sh_offset, file.size);
        total_size += header.sh_size;
        if (total_size > file.size)
            return refuse(reader, "malformed section table: sections overlap");
        if (!read_section(reader, name,
                          (struct span){file.bytes + header.sh_offset, header.sh_size}))
            return false;
    }
    return true;
}

static bool read_host_elf(struct reader *reader, struct span file)
{
    Elf *elf = elf_memory(file.bytes, file.size);
    bool ok = read_sections(reader, elf, file);
    elf_end(elf);
    return ok;
}

/* A file, or a member of an archive. One of no known format has no images. */
static bool read_object(struct reader *reader, struct span data)
{
    if (starts_like_bundle(data))
        return read_bundles(reader, data);
    if (starts_like(data, OFFLOAD_BINARY_MAGIC))
        return read_offload_binaries(reader, data);
    enum image_format format = image_format_of(data);
    if (format == FORMAT_OTHER_ELF)
        return read_aligned(reader, data, read_host_elf);
    if (format == FORMAT_EMPTY || format == FORMAT_UNKNOWN)
        return true;
    reader->place.is_whole_file = !reader->place.member;
    return found_image(reader, data, NULL);
}

static bool read_member(struct reader *reader, Elf *member, struct span archive, size_t *end)
{
    const Elf_Arhdr *header = elf_getarhdr(member);
    size_t offset = elf_getbase(member);
    if (!header || !fits(offset, header->ar_size, archive.size))
        return refuse(reader, "truncated or damaged archive");
    *end = offset + header->ar_size;
    /* The archive's own tables have such names. */
    if (header->ar_name[0] == '/')
        return true;
    reader->place.member = header->ar_name;
    bool ok = read_object(reader, (struct span){archive.bytes + offset, header->ar_size});
    reader->place = (struct image){0};
    return ok;
}

static bool read_archive(struct reader *reader, struct span file)
{
    Elf *archive = elf_memory(file.bytes, file.size);
    size_t end = SARMAG;
    bool ok = true;
    Elf *member;
    for (Elf_Cmd next = ELF_C_READ_MMAP;
         ok && archive && (member = elf_begin(-1, next, archive));) {
        ok = read_member(reader, member, file, &end);
        next = elf_next(member);
        elf_end(member);
    }
    elf_end(archive);
    /* libelf stops at damage as it does at the end. A member is padded to an even size. */
    return ok && (end + end % 2 >= file.size ||
                  refuse(reader, "truncated or damaged archive, from offset %zu", end));
}

static const char *why_no_images(const struct reader *reader, struct span file)
{
    if (reader->bundle_count)
        return "no GPU code: its offload bundles have entries only for the host";
    if (starts_with(file, ELFMAG))
        return "no GPU code: an ELF file, but not for amdgcn-amd-amdhsa, and with no offload "
               "bundle";
    if (starts_with(file, ARMAG))
        return "no GPU code: no member of the archive has any";
    if (starts_with(file, THIN_ARCHIVE_MAGIC))
        return "a thin archive, which only names its members: give those files";
    return "not a code object: not an ELF file, an offload bundle or an archive";
}

bool visit_images(struct span file, image_visitor *visit, void *context, char problem[PROBLEM_SIZE])
{
    struct reader reader = {
        .visit = visit,
        .context = context,
        .problem = problem,
        .bytes_left_to_decompress = DECOMPRESSION_ALLOWANCE + DECOMPRESSION_RATIO * file.size,
    };
    elf_version(EV_CURRENT);
    if (!(starts_with(file, ARMAG) ? read_archive(&reader, file) : read_object(&reader, file)))
        return false;
    reader.place.bundle = 0;
    return reader.image_count || refuse(&reader, "%s", why_no_images(&reader, file));
}
