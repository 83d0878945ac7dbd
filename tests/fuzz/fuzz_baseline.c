/* The saved JSON of `contrail stats`, as a baseline. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    RUN(stats, SAMPLE, "--baseline", scratch_write("baseline.json", data, size),
        size % 2 ? "--json" : "--top=0");
    return 0;
}
