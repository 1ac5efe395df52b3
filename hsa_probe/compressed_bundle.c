/*
 * Compressed offload bundles. After the magic come a 16-bit version and method, and then:
 *
 *   version 1                      size when decompressed (32), hash (64)
 *   version 2   total size (32),   size when decompressed (32), hash (64)
 *   version 3   total size (64),   size when decompressed (64), hash (64)
 *
 * The hash is the start of the MD5 of the decompressed bundle.
 */
#include "reader.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

#define NEWEST_VERSION 3
#define MAX_DECOMPRESSED_GIB 16
#define TRUNCATED_HEADER "truncated: the compressed offload bundle ends within its header"

enum method {
    METHOD_ZLIB = 0,
    METHOD_ZSTD = 1,
};

struct header {
    uint64_t version;
    uint64_t method;
    uint64_t decompressed_size;
    uint64_t hash;
    struct span stream; /* in version 1, with all that follows it */
};

static bool read_header(struct reader *reader, struct span data, struct header *header)
{
    struct span rest = data;
    uint64_t magic, total_size = data.size;
    if (!take_number(&rest, 4, &magic) || !take_number(&rest, 2, &header->version) ||
        !take_number(&rest, 2, &header->method))
        return refuse(reader, TRUNCATED_HEADER);
    if (header->version < 1 || header->version > NEWEST_VERSION)
        return refuse(reader, "compressed in format version %" PRIu64 "; 1 to %d are known",
                      header->version, NEWEST_VERSION);
    if (header->method != METHOD_ZLIB && header->method != METHOD_ZSTD)
        return refuse(reader, "compressed with method %" PRIu64 ", which is neither zlib nor zstd",
                      header->method);

    size_t width = header->version >= 3 ? 8 : 4;
    if ((header->version >= 2 && !take_number(&rest, width, &total_size)) ||
        !take_number(&rest, width, &header->decompressed_size) ||
        !take_number(&rest, 8, &header->hash))
        return refuse(reader, TRUNCATED_HEADER);
    size_t header_size = data.size - rest.size;
    if (total_size > data.size)
        return refuse(reader, "truncated: it takes %" PRIu64 " bytes, but there are %zu",
                      total_size, data.size);
    if (total_size < header_size)
        return refuse(reader, "damaged: it claims to be smaller than its header");
    header->stream = (struct span){rest.bytes, total_size - header_size};
    return true;
}

static bool check_limits(struct reader *reader, uint64_t size)
{
    if (size > (uint64_t)MAX_DECOMPRESSED_GIB << 30)
        return refuse(reader, "it would decompress to %" PRIu64 " bytes, over the limit of %d GiB",
                      size, MAX_DECOMPRESSED_GIB);
    if (size > reader->bytes_left_to_decompress)
        return refuse(
            reader,
            "it would decompress to %" PRIu64 " bytes, over the limit for a file this small", size);
    reader->bytes_left_to_decompress -= size;
    return true;
}

/* These two cut each span to the part that was used. They return NULL, or what is wrong. */
static const char *decompress_zstd(struct span *stream, struct span *output)
{
    size_t frame_size = ZSTD_findFrameCompressedSize(stream->bytes, stream->size);
    if (ZSTD_isError(frame_size))
        return ZSTD_getErrorName(frame_size);
    stream->size = frame_size;
    output->size = ZSTD_decompress(output->bytes, output->size, stream->bytes, stream->size);
    return ZSTD_isError(output->size) ? ZSTD_getErrorName(output->size) : NULL;
}

static const char *decompress_zlib(struct span *stream, struct span *output)
{
    int status =
        uncompress2((Bytef *)output->bytes, &output->size, (Bytef *)stream->bytes, &stream->size);
    return status == Z_OK ? NULL : zError(status);
}

/* clang's zstd frames have no checksum, so only this notices most damage. */
static bool hash_differs(struct span bundle, uint64_t hash)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    /* In FIPS mode there is no MD5. */
    return EVP_Digest(bundle.bytes, bundle.size, digest, NULL, EVP_md5(), NULL) &&
           memcmp(digest, &hash, sizeof hash) != 0;
}

static bool decompress_and_read(struct reader *reader, struct header *header, struct span bundle)
{
    const char *problem = header->method == METHOD_ZSTD ? decompress_zstd(&header->stream, &bundle)
                                                        : decompress_zlib(&header->stream, &bundle);
    if (problem)
        return refuse(reader,
                      "truncated or damaged: %s cannot decompress it to %" PRIu64 " bytes: %s",
                      reader->place.compression, header->decompressed_size, problem);
    if (bundle.size != header->decompressed_size)
        return refuse(reader, "damaged: it decompresses to %zu bytes, not %" PRIu64, bundle.size,
                      header->decompressed_size);
    if (hash_differs(bundle, header->hash))
        return refuse(reader, "damaged: what it decompresses to does not match its hash");
    if (!starts_with(bundle, BUNDLE_MAGIC))
        return refuse(reader, "what it decompresses to is not a binary offload bundle");
    return read_bundle(reader, &bundle);
}

bool read_compressed_bundle(struct reader *reader, struct span *data)
{
    struct header header = {0};
    if (!read_header(reader, *data, &header) || !check_limits(reader, header.decompressed_size))
        return false;
    struct span bundle = {malloc(header.decompressed_size + 1), header.decompressed_size};
    if (!bundle.bytes)
        return refuse(reader, "no memory to decompress it to %zu bytes", bundle.size);

    reader->place.compression = header.method == METHOD_ZSTD ? "zstd" : "zlib";
    bool ok = decompress_and_read(reader, &header, bundle);
    reader->place.compression = NULL;
    free(bundle.bytes);
    *data = span_from(*data, header.stream.bytes + header.stream.size - data->bytes);
    return ok;
}
