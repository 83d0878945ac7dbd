/* A rule file, held against a recording. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The second has interrupts, periods and locks, and takes far longer to read. */
    const char *recording = size % 8 ? SAMPLE : FIXTURES "/rtems-port/flight-leon3.log";
    RUN(check, recording, "--rules", scratch_write("rules", data, size), "--junit",
        scratch_path("junit.xml"));
    scratch_remove("junit.xml");
    return 0;
}
