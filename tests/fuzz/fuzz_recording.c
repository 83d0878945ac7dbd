/* A file as it is: RTEMS records, or a console log. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume_bytes(data, size, size / 24);
    return 0;
}
