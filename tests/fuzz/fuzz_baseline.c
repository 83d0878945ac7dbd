/* The saved JSON of `contrail stats`, as a baseline. */
#include "fuzz.h"
#include "mutate.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return seed % 4 && size > 0 ? mutate_syntax(data, size, max_size, size, seed)
                                : LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RUN(stats, SAMPLE, "--baseline", scratch_write("baseline.json", data, size),
        size % 2 ? "--json" : "--top=0");
    return 0;
}
