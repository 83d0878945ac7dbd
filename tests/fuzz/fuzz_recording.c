/* A file as it is: RTEMS records, or a console log. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume(scratch_write("recording", data, size), size / 24);
    return 0;
}
