#include "output/print/format_spec.h"

#include "base/digits.h"
#include "base/escape.h"

struct cursor {
    const char *at;
    const char *end;
};

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static char take_one_of(struct cursor *cursor, const char *set)
{
    if (cursor->at == cursor->end || !is_one_of(*cursor->at, set))
        return '\0';
    return *cursor->at++;
}

/* Returns -1 if there are no digits. */
static int take_number(struct cursor *cursor)
{
    int number = -1;
    for (char digit; (digit = take_one_of(cursor, "0123456789"));)
        number = MIN(MAX(number, 0) * 10 + (digit - '0'), FORMAT_MAX_WIDTH + 1);
    return number;
}

static const char *check_subject(const struct format_spec *spec, enum format_subject subject)
{
    bool has_flags = spec->sign || spec->is_alternate;
    if (subject == SUBJECT_TEXT) {
        if (spec->type && spec->type != 's')
            return "this type of presentation is not for text";
        if (has_flags || spec->hides_negative_zero || spec->grouping || spec->align == '=')
            return "text takes no sign, `z`, `#`, `=` or grouping";
        return NULL;
    }
    bool is_whole = subject == SUBJECT_INTEGER && (!spec->type || is_one_of(spec->type, "bcdnoxX"));
    if (spec->type && !is_whole && !is_one_of(spec->type, "eEfFgGn%"))
        return subject == SUBJECT_REAL ? "this type of presentation is not for a real number"
                                       : "this type of presentation is not for an integer";
    if (is_whole && (spec->precision >= 0 || spec->hides_negative_zero))
        return "an integer takes no precision and no `z`";
    if (spec->type == 'c' && has_flags)
        return "`c` takes no sign and no `#`";
    if (spec->grouping && is_one_of(spec->type, spec->grouping == ',' ? "bcnoxX" : "cn"))
        return "this type of presentation takes no such grouping";
    return NULL;
}

const char *format_spec_parse(struct format_spec *spec, const char *text, size_t length,
                              enum format_subject subject)
{
    struct cursor cursor = {text, text + length};
    *spec = (struct format_spec){.precision = -1};
    size_t first_size = length ? (size_t)g_utf8_skip[(uint8_t)*text] : 0;
    if (first_size < length && is_one_of(text[first_size], "<>=^")) {
        if (g_unichar_iscntrl(g_utf8_get_char(text)) ||
            !g_utf8_validate_len(text, first_size, NULL))
            return "the fill is not a printable character";
        memcpy(spec->fill, text, first_size);
        cursor.at += first_size;
    }
    spec->align = take_one_of(&cursor, "<>=^");
    spec->sign = take_one_of(&cursor, "+- ");
    spec->hides_negative_zero = take_one_of(&cursor, "z");
    spec->is_alternate = take_one_of(&cursor, "#");
    if (!spec->fill[0]) {
        bool has_zero = take_one_of(&cursor, "0");
        spec->fill[0] = has_zero ? '0' : ' ';
        if (has_zero && !spec->align && subject != SUBJECT_TEXT)
            spec->align = '=';
    }
    if (!spec->align)
        spec->align = subject == SUBJECT_TEXT ? '<' : '>';
    int width = take_number(&cursor);
    spec->width = MAX(width, 0);
    spec->grouping = take_one_of(&cursor, ",_");
    if (take_one_of(&cursor, ".") && (spec->precision = take_number(&cursor)) < 0)
        return "the precision is missing";
    spec->type = take_one_of(&cursor, "bcdeEfFgGnosxX%");
    if (cursor.at != cursor.end)
        return "the format specification is invalid";
    if (MAX(spec->width, spec->precision) > FORMAT_MAX_WIDTH)
        return "a width or precision is above " G_STRINGIFY(FORMAT_MAX_WIDTH);
    return check_subject(spec, subject);
}

static inline char *put_fill(char *at, const struct format_spec *spec, size_t count)
{
    if (!spec->fill[1]) {
        for (size_t done = 0; done < count; done += 8)
            put_eight(at + done, EACH_BYTE((uint8_t)spec->fill[0]));
        return at + count;
    }
    for (; count > 0; count--)
        at = g_stpcpy(at, spec->fill);
    return at;
}

static inline size_t padding_before(const struct format_spec *spec, size_t padding)
{
    return spec->align == '<' ? 0 : spec->align == '^' ? padding / 2 : padding;
}

/* Zeros that pad a grouped number are grouped too. */
static char *put_grouped(char *at, const struct format_spec *spec, const struct number_text *number,
                         size_t digit_count, size_t group)
{
    size_t zeros = digit_count - number->whole_length;
    for (size_t i = 0, until_separator = (digit_count - 1) % group + 1; i < digit_count; i++) {
        if (until_separator-- == 0) {
            *at++ = spec->grouping;
            until_separator = group - 1;
        }
        *at++ = (char)(i < zeros ? '0' : number->text[i - zeros]);
    }
    return mempcpy(at, number->text + number->whole_length, number->length - number->whole_length);
}

static inline char *put_sign(char *at, const struct format_spec *spec,
                             const struct number_text *number)
{
    *at = (char)(number->is_negative ? '-' : spec->sign);
    at += *at == '-' ? number->is_negative : *at != '\0';
    return number->prefix ? mempcpy(at, number->prefix, 2) : at;
}

void format_number(struct text_buffer *buffer, const struct format_spec *spec,
                   const struct number_text *number)
{
    size_t width = (size_t)spec->width;
    size_t length = number->length + (number->prefix ? 2 : 0) +
                    (number->is_negative || (spec->sign && spec->sign != '-'));
    size_t digit_count = spec->grouping ? number->whole_length : 0;
    size_t group = 3;
    if (digit_count) {
        group = is_one_of(spec->type, "boxX") ? 4 : 3;
        length += (digit_count - 1) / group;
        for (; length < width && spec->align == '=' && spec->fill[0] == '0'; digit_count++)
            length += 1 + (digit_count % group == 0);
    }
    size_t padding = width > length ? width - length : 0;
    size_t before = padding_before(spec, padding);
    char *at = text_buffer_reserve(buffer, length + 4 * padding);
    if (spec->align == '=')
        at = put_fill(put_sign(at, spec, number), spec, before);
    else
        at = put_sign(put_fill(at, spec, before), spec, number);
    at = digit_count ? put_grouped(at, spec, number, digit_count, group)
                     : mempcpy(at, number->text, number->length);
    buffer->at = put_fill(at, spec, padding - before);
}

static bool format_character(struct text_buffer *buffer, const struct format_spec *spec,
                             uint64_t code)
{
    if (code > 0x10ffff || !g_unichar_validate((gunichar)code))
        return false;
    char text[8];
    format_text(buffer, spec, text, (size_t)g_unichar_to_utf8((gunichar)code, text));
    return true;
}

bool format_integer(struct text_buffer *buffer, const struct format_spec *spec, uint64_t magnitude,
                    bool is_negative)
{
    char digits[MAX_NUMBER_LENGTH + 8];
    char *end;
    switch (spec->type) {
    case '\0':
    case 'd':
    case 'n':
        end = put_unsigned(digits, magnitude);
        break;
    case 'X':
        end = put_hex(digits, magnitude);
        break;
    case 'x':
        end = put_lower_hex(digits, magnitude);
        break;
    case 'o':
    case 'b':
        end = put_padded(digits, magnitude, spec->type == 'o' ? 8 : 2, 1);
        break;
    case 'c':
        return !is_negative && format_character(buffer, spec, magnitude);
    default:
        format_real(buffer, spec, is_negative ? -(double)magnitude : (double)magnitude);
        return true;
    }
    const char prefix[] = {'0', spec->type};
    bool has_prefix = spec->is_alternate && spec->type && spec->type != 'd' && spec->type != 'n';
    size_t length = (size_t)(end - digits);
    format_number(
        buffer, spec,
        &(struct number_text){is_negative, has_prefix ? prefix : NULL, digits, length, length});
    return true;
}

void format_append_safely(struct text_buffer *buffer, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        const char *stop = text;
        while (stop < end && ((*stop >= ' ' && *stop < 0x7f) || *stop == '\n' || *stop == '\t'))
            stop++;
        text_buffer_append(buffer, text, (size_t)(stop - text));
        for (text = stop; stop < end && !g_ascii_isprint(*stop) && *stop != '\n' && *stop != '\t';)
            stop++;
        if (stop > text)
            escape_append(buffer, text, (size_t)(stop - text), ESCAPE_CONTROLS);
        text = stop;
    }
}

void format_text(struct text_buffer *buffer, const struct format_spec *spec, const char *text,
                 size_t length)
{
    size_t count = 0;
    size_t most = spec->precision < 0 ? SIZE_MAX : (size_t)spec->precision;
    for (size_t i = 0; i < length; i++) {
        bool starts_character = ((uint8_t)text[i] & 0xc0) != 0x80;
        if (starts_character && count == most)
            length = i;
        else
            count += starts_character;
    }
    size_t padding = (size_t)spec->width > count ? (size_t)spec->width - count : 0;
    size_t before = padding_before(spec, padding);
    buffer->at = put_fill(text_buffer_reserve(buffer, 4 * before), spec, before);
    format_append_safely(buffer, text, length);
    buffer->at = put_fill(text_buffer_reserve(buffer, 4 * padding), spec, padding - before);
}
