/* Intel HEX and S-records. Most mutations change a digit of a line, and then mend its checksum. */
#include "fuzz.h"
#include "mutate.h"

static void seal(char *line, const char *end)
{
    bool is_intel = *line == ':';
    char *at = line + (is_intel ? 1 : 2);
    unsigned sum = !is_intel;
    for (; end - at >= 4 && g_ascii_isxdigit(at[2]); at += 2)
        sum += (unsigned)(g_ascii_xdigit_value(at[0]) * 16 + g_ascii_xdigit_value(at[1]));
    if (end - at < 2)
        return;
    at[0] = "0123456789ABCDEF"[-sum >> 4 & 15];
    at[1] = "0123456789ABCDEF"[-sum & 15];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    if (size == 0 || seed % 4 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    size_t at = seed / 64 % size;
    if (g_ascii_isxdigit(data[at]))
        data[at] = "0123456789ABCDEF"[seed / 4 % 16];
    while (at > 0 && data[at - 1] != '\n')
        at--;
    seal((char *)data + at, (char *)data + size);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    consume_bytes(data, size, size);
    return 0;
}
