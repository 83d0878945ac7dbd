/* Stream files, under metadata that stays as it is. */
#include "fuzz.h"
#include "mutate.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                               G_GNUC_UNUSED unsigned seed)
{
    size_t begin = trace_metadata_size(data, size) + strlen(TRACE_SEPARATOR);
    return mutate_part(data, size, max_size, MIN(begin, size), size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume(scratch_write_trace(data, size), size);
    return 0;
}
