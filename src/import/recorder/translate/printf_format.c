#include "import/recorder/translate/printf_format.h"

#include "ctf/decode/bits.h"

#include <float.h>
#include <stdio.h>

#define MAX_NUMBER_SIZE (DBL_MAX_10_EXP + PRINTF_MAX_WIDTH + 16)

struct printf_cursor {
    const char *at;
    const struct printf_argument *arguments;
    size_t count;
    const char *problem;
};

struct conversion {
    char flags[sizeof "-+ #0"];
    int64_t width;     /* Negative, to the left. */
    int64_t precision; /* Negative if there is none. */
    unsigned most_bits;
    bool has_length;
    char letter;
};

static const struct printf_argument *take_argument(struct printf_cursor *cursor, bool suits)
{
    static const struct printf_argument none = {.size_bits = 32, .text = ""};
    if (cursor->count == 0 || !suits) {
        cursor->problem = cursor->count == 0 ? "it has too few arguments"
                                             : "an argument does not suit its conversion";
        return &none;
    }
    cursor->count--;
    return cursor->arguments++;
}

static bool next_is(const struct printf_cursor *cursor, enum printf_type type)
{
    return cursor->count > 0 && cursor->arguments->type == type;
}

static int64_t take_number(struct printf_cursor *cursor)
{
    if (*cursor->at == '*') {
        cursor->at++;
        return (int32_t)take_argument(cursor, next_is(cursor, PRINTF_INTEGER))->integer;
    }
    int64_t number = 0;
    for (; g_ascii_isdigit(*cursor->at); cursor->at++)
        number = MIN(number * 10 + (*cursor->at - '0'), INT32_MAX);
    return number;
}

static struct conversion take_conversion(struct printf_cursor *cursor)
{
    struct conversion conversion = {.precision = -1};
    for (; *cursor->at && strchr("-+ #0", *cursor->at); cursor->at++)
        if (!strchr(conversion.flags, *cursor->at))
            conversion.flags[strlen(conversion.flags)] = *cursor->at;
    conversion.width = take_number(cursor);
    if (strchr(conversion.flags, '-'))
        conversion.width = -ABS(conversion.width);
    if (*cursor->at == '.') {
        cursor->at++;
        conversion.precision = take_number(cursor);
    }
    /* The argument has its own size, so only a length that narrows it matters. */
    size_t length = strspn(cursor->at, "hljztL");
    conversion.has_length = length > 0;
    conversion.most_bits = *cursor->at != 'h' ? 64 : length == 1 ? 16 : 8;
    cursor->at += length;
    conversion.letter = *cursor->at;
    cursor->at += conversion.letter != '\0';
    return conversion;
}

/* `columns` is how many bytes the target would have printed for the text. */
static void add_padded(struct text_buffer *buffer, const struct conversion *conversion,
                       const char *text, size_t length, size_t columns)
{
    size_t padding = (size_t)MAX(ABS(conversion->width) - (int64_t)columns, 0);
    char *at = memset(text_buffer_reserve(buffer, padding + length), ' ', padding + length);
    memcpy(at + (conversion->width > 0 ? padding : 0), text, length);
    buffer->at = at + padding + length;
}

/* The program's locale is C's for numbers, and the format is made of checked parts. */
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
#define ADD_NUMBER(buffer, conversion, length, number)                                             \
    do {                                                                                           \
        char format[16];                                                                           \
        g_snprintf(format, sizeof format, "%%%s*.*" length "%c", (conversion)->flags,              \
                   (conversion)->letter);                                                          \
        int size = snprintf(text_buffer_reserve(buffer, MAX_NUMBER_SIZE), MAX_NUMBER_SIZE, format, \
                            (int)(conversion)->width, (int)(conversion)->precision, number);       \
        (buffer)->at += MAX(size, 0);                                                              \
    } while (0)

static void add_integer(struct text_buffer *buffer, const struct conversion *conversion,
                        const struct printf_argument *argument)
{
    unsigned size_bits = MIN(argument->size_bits, conversion->most_bits);
    unsigned long long bits = argument->integer & bits_mask(size_bits);
    unsigned long long sign = 1ULL << (size_bits - 1);
    if (conversion->letter == 'd' || conversion->letter == 'i')
        ADD_NUMBER(buffer, conversion, "ll", (long long)((bits ^ sign) - sign));
    else
        ADD_NUMBER(buffer, conversion, "ll", bits);
}

static void add_pointer(struct text_buffer *buffer, const struct conversion *conversion,
                        const struct printf_argument *argument)
{
    uint64_t address = argument->type == PRINTF_TEXT
                           ? g_ascii_strtoull(argument->text, NULL, 16)
                           : argument->integer & bits_mask(argument->size_bits);
    struct conversion in_hex = *conversion;
    in_hex.letter = 'x';
    g_strlcpy(in_hex.flags, strchr(conversion->flags, '0') ? "#0" : "#", sizeof in_hex.flags);
    if (address == 0)
        add_padded(buffer, conversion, "(nil)", 5, 5);
    else
        ADD_NUMBER(buffer, &in_hex, "ll", (unsigned long long)address);
}

static void add_converted(struct text_buffer *buffer, struct printf_cursor *cursor)
{
    struct conversion conversion = take_conversion(cursor);
    char letter = conversion.letter;
    bool is_integer = next_is(cursor, PRINTF_INTEGER);
    if (ABS(conversion.width) > PRINTF_MAX_WIDTH ||
        (conversion.precision > PRINTF_MAX_WIDTH && letter != 's')) {
        cursor->problem = "a width or precision is above " G_STRINGIFY(PRINTF_MAX_WIDTH);
    } else if (letter && strchr("diouxX", letter)) {
        add_integer(buffer, &conversion, take_argument(cursor, is_integer));
    } else if (letter && strchr("aAeEfFgG", letter)) {
        double real = take_argument(cursor, next_is(cursor, PRINTF_REAL))->real;
        ADD_NUMBER(buffer, &conversion, "", real);
    } else if (letter == 'p') {
        add_pointer(buffer, &conversion, take_argument(cursor, !next_is(cursor, PRINTF_REAL)));
    } else if (letter == 'c' && !conversion.has_length) {
        char character = (char)take_argument(cursor, is_integer)->integer;
        add_padded(buffer, &conversion, character ? &character : "\\x00", character ? 1 : 4, 1);
    } else if (letter == 's' && !conversion.has_length) {
        const char *text = take_argument(cursor, next_is(cursor, PRINTF_TEXT))->text;
        size_t length =
            conversion.precision < 0 ? strlen(text) : strnlen(text, (size_t)conversion.precision);
        add_padded(buffer, &conversion, text, length, length);
    } else {
        cursor->problem = "it has a conversion that a log cannot have";
    }
}

const char *printf_format(struct text_buffer *buffer, const char *format,
                          const struct printf_argument *arguments, size_t count)
{
    struct printf_cursor cursor = {format, arguments, count, NULL};
    while (*cursor.at && !cursor.problem) {
        size_t length = strcspn(cursor.at, "%");
        bool is_doubled = cursor.at[length] && cursor.at[length + 1] == '%';
        text_buffer_append(buffer, cursor.at, length + is_doubled);
        cursor.at += length;
        if (is_doubled) {
            cursor.at += 2;
        } else if (*cursor.at) {
            cursor.at++;
            add_converted(buffer, &cursor);
        }
    }
    return cursor.problem ?: cursor.count > 0 ? "it has too many arguments" : NULL;
}
