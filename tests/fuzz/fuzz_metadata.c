/* TSDL or CTF 2 metadata, and then the streams that it describes. */
#include "fuzz.h"

#include "schema/metadata.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return seed % 8 ? mutate_part(data, size, max_size, 0, trace_metadata_size(data, size))
                    : LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(schema) schema = metadata_parse("metadata", data, trace_metadata_size(data, size), NULL);
    if (schema)
        consume(scratch_write_trace(data, size), size % 2 ? size / 2 : PICK_CONVERSION(size / 2));
    return 0;
}
