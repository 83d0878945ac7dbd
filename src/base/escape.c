#include "base/escape.h"

/* A byte becomes at most \u00XX. */
#define MAX_GROWTH 6

static char *put_code(char *at, const char *prefix, uint8_t byte)
{
    static const char digits[] = "0123456789abcdef";
    at = g_stpcpy(at, prefix);
    *at++ = digits[byte >> 4];
    *at++ = digits[byte & 0xf];
    return at;
}

/* The letter that follows a backslash for this character, or 0. */
static char short_escape(char character, enum escape escape)
{
    static const char json_letters[128] = {
        ['\\'] = '\\', ['"'] = '"',  ['\b'] = 'b', ['\f'] = 'f',
        ['\n'] = 'n',  ['\r'] = 'r', ['\t'] = 't',
    };
    static const char other_letters[128] = {
        ['\''] = '\'', ['?'] = '?', ['\a'] = 'a', ['\033'] = 'e', ['\v'] = 'v',
    };
    if (escape == ESCAPE_CONTROLS)
        return 0;
    uint8_t code = (uint8_t)character;
    return (char)(json_letters[code] | (escape < ESCAPE_JSON ? other_letters[code] : 0));
}

static char *put_ascii(char *at, char character, enum escape escape)
{
    char letter = short_escape(character, escape);
    if (!letter && g_ascii_iscntrl(character))
        return put_code(at, escape >= ESCAPE_JSON ? "\\u00" : "\\x", (uint8_t)character);
    if (letter)
        *at++ = '\\';
    if (letter == '"' && escape == ESCAPE_JSON_IN_CSV)
        *at++ = '"';
    *at++ = (char)(letter ? letter : character);
    return at;
}

/* Moves `*text` past one character that is not ASCII, or one byte that is no character. */
static char *put_wide(char *at, const char **text, const char *end, enum escape escape)
{
    gunichar character = g_utf8_get_char_validated(*text, end - *text);
    bool is_valid = g_unichar_validate(character);
    if (is_valid && !g_unichar_iscntrl(character)) {
        *text = g_utf8_next_char(*text);
        return at + g_unichar_to_utf8(character, at);
    }
    if (escape < ESCAPE_JSON)
        return put_code(at, "\\x", (uint8_t) * (*text)++);
    *text = is_valid ? g_utf8_next_char(*text) : *text + 1;
    return is_valid ? put_code(at, "\\u00", (uint8_t)character) : g_stpcpy(at, "\\ufffd");
}

void escape_append(struct text_buffer *buffer, const char *text, size_t length, enum escape escape)
{
    if (escape == ESCAPE_NOTHING) {
        text_buffer_append(buffer, text, length);
        return;
    }
    char *at = text_buffer_reserve(buffer, MAX_GROWTH * length);
    for (const char *end = text + length; text < end;) {
        bool is_ascii = (uint8_t)*text < 0x80;
        if (g_ascii_isalnum(*text) || (!is_ascii && escape == ESCAPE_STRING))
            *at++ = *text++;
        else if (is_ascii)
            at = put_ascii(at, *text++, escape);
        else
            at = put_wide(at, &text, end, escape);
    }
    buffer->at = at;
}
