/* The saved JSON of `contrail stats`, as a baseline and as runs of a pool. */
#include "fuzz.h"
#include "mutate.h"

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return seed % 4 && size > 0 ? mutate_syntax(data, size, max_size, size, seed)
                                : LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_write("baseline.json", data, size);
    const char *form = size % 2 ? "--json" : "--top=0";
    RUN(stats, SAMPLE, "--baseline", path, form);
    if (RUN(stats, "--pool", path, form) != STATUS_FAILED)
        RUN(stats, "--pool", path, SAMPLE, path, form);
    return 0;
}
