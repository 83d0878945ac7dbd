/* TSDL or CTF 2 metadata, and then the streams that it describes. */
#include "fuzz.h"
#include "mutate.h"

#include "ctf/metadata.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size_t text_size = trace_metadata_size(data, size);
    if (seed % 8 == 0 || text_size == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    return seed % 8 < 3 ? mutate_part(data, size, max_size, 0, text_size)
                        : mutate_syntax(data, size, max_size, text_size, seed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(schema) schema = metadata_parse("metadata", data, trace_metadata_size(data, size), NULL);
    if (schema)
        consume(scratch_write_trace(data, size), size % 2 ? size / 2 : PICK_CONVERSION(size / 2));
    return 0;
}
