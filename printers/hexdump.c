/* The reference printer plugin: per line an offset, 16 bytes in hexadecimal, and their text. */
#include <contrail/printer.h>

#include <string.h>

enum {
    BYTES_PER_LINE = 16,
    HEX_COLUMN = 9,
    TEXT_COLUMN = HEX_COLUMN + 3 * BYTES_PER_LINE,
};

static void print_line(const uint8_t *bytes, size_t count, size_t offset,
                       struct contrail_print_output *output)
{
    static const char digits[] = "0123456789ABCDEF";
    char line[TEXT_COLUMN + BYTES_PER_LINE];
    memset(line, ' ', sizeof line);
    for (int i = 0; i < 8; i++)
        line[i] = digits[offset >> (28 - 4 * i) & 0xf];
    for (size_t i = 0; i < count; i++) {
        line[HEX_COLUMN + 3 * i] = digits[bytes[i] >> 4];
        line[HEX_COLUMN + 3 * i + 1] = digits[bytes[i] & 0xf];
        line[TEXT_COLUMN + i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
    }
    output->write(output, line, TEXT_COLUMN + count);
}

static void print_hexdump(const struct contrail_print_value *value,
                          struct contrail_print_output *output)
{
    for (size_t offset = 0; offset < value->count; offset += BYTES_PER_LINE) {
        size_t rest = value->count - offset;
        if (offset > 0)
            output->write(output, "\n", 1);
        print_line(value->bytes + offset, rest < BYTES_PER_LINE ? rest : BYTES_PER_LINE, offset,
                   output);
    }
}

const struct contrail_printer contrail_printers[] = {
    {
        .version = CONTRAIL_PRINTER_VERSION,
        .name = "hexdump",
        .accepts = CONTRAIL_PRINT_BYTES,
        .print = print_hexdump,
        .is_thread_safe = true,
    },
    {0},
};
