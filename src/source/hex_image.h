/* Memory that a debugger has saved as Intel HEX or as Motorola S-records. */
#ifndef CONTRAIL_SOURCE_HEX_IMAGE_H
#define CONTRAIL_SOURCE_HEX_IMAGE_H

#include "source/byte_sink.h"

/* A stretch of memory with no gap in it. */
struct hex_run {
    uint64_t address;
    size_t offset; /* Within the bytes. */
    size_t size;
};

/* The runs are in the order of their addresses, and so are their bytes. */
typedef bool hex_image_handler(void *context, const GString *bytes, const GArray *runs,
                               GError **error);

/* Looks at BYTE_SINK_SIGNATURE_SIZE bytes. */
bool hex_image_recognises(const uint8_t *bytes);

/* Calls the handler at the end of the input. `name` is borrowed. */
struct byte_sink *hex_image_create(const char *name, hex_image_handler *handle, void *context);

#endif
