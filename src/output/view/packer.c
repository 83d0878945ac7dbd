#include "output/view/packer.h"

#include "base/double_buffer.h"

#include <libdeflate.h>

/* The next level takes twice as long to save 8%. */
#define COMPRESSION_LEVEL 1

struct packer {
    struct double_buffer buffer;
    size_t limit;
    size_t most_size; /* Of the result, if none of what is on its way should shrink. */

    /* The other thread's. */
    struct libdeflate_compressor *compressor;
    GString *result;
};

static void pack_batch(void *outgoing, void *context)
{
    struct packer *packer = context;
    const struct text_buffer *batch = outgoing;
    size_t size = libdeflate_zlib_compress_bound(packer->compressor, text_buffer_size(batch));
    g_autofree guchar *bytes = g_malloc(size);
    size = libdeflate_zlib_compress(packer->compressor, batch->start, text_buffer_size(batch),
                                    bytes, size);
    g_autofree char *encoded = g_base64_encode(bytes, size);
    g_string_append_c(g_string_append(packer->result, encoded), ' ');
}

struct packer *packer_create(size_t limit)
{
    struct packer *packer = g_new(struct packer, 1);
    *packer = (struct packer){
        .limit = limit,
        .compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL),
        .result = g_string_sized_new(limit),
    };
    if (!packer->compressor)
        g_error("out of memory");
    double_buffer_init(&packer->buffer, pack_batch, packer);
    return packer;
}

void packer_destroy(struct packer *packer)
{
    double_buffer_deinit(&packer->buffer);
    libdeflate_free_compressor(packer->compressor);
    g_string_free(packer->result, true);
    g_free(packer);
}

static void catch_up(struct packer *packer)
{
    double_buffer_flush(&packer->buffer);
    packer->most_size = packer->result->len;
}

static size_t most_encoded_size(size_t size)
{
    return (libdeflate_zlib_compress_bound(NULL, size) / 3 + 1) * 4 + 1;
}

bool packer_has_room(struct packer *packer, size_t size)
{
    if (packer->most_size + most_encoded_size(size) > packer->limit)
        catch_up(packer);
    return packer->most_size + most_encoded_size(size) <= packer->limit;
}

size_t packer_room(struct packer *packer)
{
    catch_up(packer);
    return packer->limit - MIN(packer->most_size, packer->limit);
}

void packer_add(struct packer *packer, const char *text, size_t size)
{
    packer->most_size += most_encoded_size(size);
    text_buffer_append(&packer->buffer.newest, text, size);
    double_buffer_drain(&packer->buffer);
}

const char *packer_finish(struct packer *packer)
{
    catch_up(packer);
    return packer->result->str;
}
