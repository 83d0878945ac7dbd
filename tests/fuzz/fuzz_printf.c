/* A log's format, with each kind of argument in each place. */
#include "fuzz.h"

#include "import/recorder/translate/printf_format.h"

static const struct printf_argument samples[] = {
    {PRINTF_INTEGER, 32, .integer = 7},
    {PRINTF_TEXT, .text = "gr\xfc\n%n"},
    {PRINTF_REAL, .real = -G_MAXDOUBLE},
    {PRINTF_INTEGER, 32, .integer = 0x80000000},
    {PRINTF_INTEGER, 64, .integer = (uint64_t)INT64_MIN},
    {PRINTF_INTEGER, 32, .integer = PRINTF_MAX_WIDTH},
    {PRINTF_REAL, .real = 4.9e-324},
    {PRINTF_TEXT, .text = "ffffffffffffffffff"},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *format = g_strndup((const char *)data, size);
    struct text_buffer text = {0};
    /* Each digit of the number, in octal, chooses an argument. */
    for (unsigned choice = 0; choice < 64; choice++) {
        struct printf_argument arguments[4];
        for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
            arguments[i] = samples[(choice >> i % 2 * 3) % G_N_ELEMENTS(samples)];
        size_t count = size % (G_N_ELEMENTS(arguments) + 1);
        text.at = text.start;
        printf_format(&text, format, arguments, count);
        size_t length = text_buffer_size(&text);
        /* A byte that is not UTF-8 grows to three, and a format that does not fit gets a note. */
        g_assert(length <= 3 * size + (count + 1) * 2 * PRINTF_MAX_WIDTH);
        g_assert(length == 0 || !memchr(text.start, '\0', length));
    }
    g_free(text.start);
    return 0;
}
