#include "import/other_formats.h"

#include "os/libc.h"
#include "source/unpacker.h"

#define USE_RECORDER "; record with Contrail's recorder, or on Zephyr with CONFIG_TRACING_CTF"
#define TO_CTF "'perf data convert --to-ctf DIR'"
#define SYSTEMVIEW "a SEGGER SystemView recording, which Contrail does not read" USE_RECORDER
#define PERCEPIO "a Percepio TraceRecorder recording, which Contrail does not read" USE_RECORDER
#define TRACEX                                                                                     \
    "a ThreadX TraceX buffer, which Contrail does not read; record with Contrail's recorder"
#define FTRACE                                                                                     \
    "ftrace output, which Contrail does not read; record with LTTng, or with 'perf sched record' " \
    "and then " TO_CTF
#define PERF "a perf.data file; turn it into CTF with " TO_CTF
#define ARCHIVE "an archive, which must be given as a file and not be packed twice"

#define ANYWHERE SIZE_MAX
#define MARK(text) text, sizeof(text) - 1

/* Most binary marks come in both byte orders. */
static const struct {
    const char *mark;
    size_t size;
    size_t offset;
    const char *advice;
} formats[] = {
    {MARK("PERFILE2"), 0, PERF},
    {MARK("2ELIFREP"), 0, PERF},
    {MARK("\x17\x08\x44tracing"), 0, FTRACE},
    {MARK("# tracer: "), 0, FTRACE},
    {MARK("SEGGER SystemView"), ANYWHERE, SYSTEMVIEW},
    {MARK("\0FSP"), 0, PERCEPIO},
    {MARK("PSF\0"), 0, PERCEPIO},
    {MARK("\1\2\3\4qrst\xf1\xf2\xf3\xf4"), ANYWHERE, PERCEPIO},
    {MARK("BTXT"), 0, TRACEX},
    {MARK("TXTB"), 0, TRACEX},
    {MARK("ustar"), 257, ARCHIVE},
};

const char *other_formats_advice(const uint8_t start[OTHER_FORMATS_START_SIZE])
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i].offset == ANYWHERE
                ? find_bytes(start, OTHER_FORMATS_START_SIZE, formats[i].mark, formats[i].size) !=
                      NULL
                : memcmp(start + formats[i].offset, formats[i].mark, formats[i].size) == 0)
            return formats[i].advice;
    }
    return unpacker_recognises(start) ? ARCHIVE : NULL;
}
