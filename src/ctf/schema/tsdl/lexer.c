#include "ctf/schema/tsdl/lexer.h"

#include "ctf/schema/tsdl/tsdl.h"
#include "os/libc.h"

#include <errno.h>
#include <string.h>

void lexer_init(struct lexer *lexer, struct drafting *drafting, const char *text, size_t size)
{
    *lexer = (struct lexer){
        .drafting = drafting,
        .next = text,
        .end = text + size,
        .line = 1,
        .texts = g_string_chunk_new((gsize)64 * 1024),
        .scratch = g_string_new(NULL),
    };
    lexer_advance(lexer);
}

void lexer_deinit(struct lexer *lexer)
{
    g_string_chunk_free(lexer->texts);
    g_string_free(lexer->scratch, true);
}

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static void skip_to(struct lexer *lexer, const char *place)
{
    for (; lexer->next < place; lexer->next++)
        lexer->line += *lexer->next == '\n';
}

static void skip_comment(struct lexer *lexer)
{
    if (strncmp(lexer->next, TSDL_ANNOTATION, strlen(TSDL_ANNOTATION)) == 0) {
        lexer->next += strlen(TSDL_ANNOTATION);
        lexer->in_annotation = true;
        return;
    }
    const char *close =
        find_bytes(lexer->next + 2, (size_t)(lexer->end - lexer->next) - 2, "*/", 2);
    if (!close)
        drafting_fail(lexer->drafting, lexer->line, "this comment never ends");
    skip_to(lexer, close ? close + 2 : lexer->end);
}

static void skip_blanks(struct lexer *lexer)
{
    for (;;) {
        const char *next = lexer->next;
        if (g_ascii_isspace(*next)) {
            lexer->line += *lexer->next++ == '\n';
        } else if (next[0] == '/' && next[1] == '*') {
            skip_comment(lexer);
        } else if (next[0] == '/' && next[1] == '/') {
            lexer->next += strcspn(next, "\r\n");
        } else if (next[0] == '*' && next[1] == '/' && lexer->in_annotation) {
            lexer->next += 2;
            lexer->in_annotation = false;
        } else {
            return;
        }
    }
}

static void take_text(struct lexer *lexer, int kind, const char *end)
{
    lexer->token.kind = kind;
    lexer->token.text = g_string_chunk_insert_len(lexer->texts, lexer->next, end - lexer->next);
    lexer->next = end;
}

static void read_word(struct lexer *lexer)
{
    lexer->token.is_escaped = *lexer->next == '$';
    lexer->next += lexer->token.is_escaped;
    const char *end = lexer->next;
    while (is_word_character(*end))
        end++;
    take_text(lexer, TOKEN_WORD, end);
}

static void read_number(struct lexer *lexer)
{
    char *end;
    const char *after_digits = lexer->next + strspn(lexer->next, "0123456789");
    if ((*after_digits == '.' && g_ascii_isdigit(after_digits[1])) ||
        g_ascii_tolower(*after_digits) == 'e') {
        g_ascii_strtod(lexer->next, &end);
        take_text(lexer, TOKEN_REAL, end);
    } else {
        errno = 0;
        lexer->token.kind = TOKEN_INTEGER;
        lexer->token.integer = g_ascii_strtoull(lexer->next, &end, 0);
        if (errno)
            drafting_fail(lexer->drafting, lexer->line, "this integer does not fit in 64 bits");
        lexer->next = end + strspn(end, "uUlL");
    }
    if (is_word_character(*lexer->next))
        drafting_fail(lexer->drafting, lexer->line, "a number cannot go on with `%c`",
                      *lexer->next);
}

static unsigned read_digits(struct lexer *lexer, int base, int most)
{
    unsigned value = 0;
    for (int digit; most-- && (digit = g_ascii_xdigit_value(*lexer->next)) >= 0 && digit < base;) {
        value = value * (unsigned)base + (unsigned)digit;
        lexer->next++;
    }
    return value;
}

static void read_escape(struct lexer *lexer, GString *out)
{
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    char c = *lexer->next;
    const char *letter = c ? strchr(letters, c) : NULL;
    if (letter) {
        lexer->next++;
        g_string_append_c(out, meanings[letter - letters]);
    } else if (c >= '0' && c <= '7') {
        g_string_append_c(out, (char)read_digits(lexer, 8, 3));
    } else if (c == 'x' && g_ascii_isxdigit(lexer->next[1])) {
        lexer->next++;
        g_string_append_c(out, (char)read_digits(lexer, 16, 3));
    } else if ((c == 'u' || c == 'U') && g_ascii_isxdigit(lexer->next[1])) {
        lexer->next++;
        g_string_append_unichar(out, read_digits(lexer, 16, c == 'u' ? 4 : 8));
    } else {
        drafting_fail(lexer->drafting, lexer->line, "unknown escape `\\%c` in a string",
                      g_ascii_isgraph(c) ? c : ' ');
    }
}

static void read_string(struct lexer *lexer)
{
    GString *out = g_string_truncate(lexer->scratch, 0);
    char quote = *lexer->next++;
    while (*lexer->next && *lexer->next != quote) {
        char c = *lexer->next++;
        lexer->line += c == '\n';
        if (c == '\\')
            read_escape(lexer, out);
        else if (c != '\r' || *lexer->next != '\n')
            g_string_append_c(out, c);
    }
    if (*lexer->next)
        lexer->next++;
    else if (lexer->next < lexer->end)
        drafting_fail(lexer->drafting, lexer->line, "a null character inside a string");
    else
        drafting_fail(lexer->drafting, lexer->token.line, "this string never ends");
    lexer->token.kind = TOKEN_STRING;
    lexer->token.text = g_string_chunk_insert(lexer->texts, out->str);
}

static void read_punctuator(struct lexer *lexer)
{
    const char *next = lexer->next;
    if (next[0] == ':' && next[1] == '=') {
        lexer->token.kind = TOKEN_TYPE_ASSIGN;
        lexer->next += 2;
    } else if (next[0] == '.' && next[1] == '.' && next[2] == '.') {
        lexer->token.kind = TOKEN_ELLIPSIS;
        lexer->next += 3;
    } else if (*next && strchr("{}[]()<>;:,.=*+-", *next)) {
        lexer->token.kind = (unsigned char)*lexer->next++;
    } else if (g_ascii_isgraph(*next)) {
        drafting_fail(lexer->drafting, lexer->line, "unexpected character `%c`", *next);
    } else {
        drafting_fail(lexer->drafting, lexer->line, "unexpected byte 0x%02x", (uint8_t)*next);
    }
}

void lexer_advance(struct lexer *lexer)
{
    skip_blanks(lexer);
    lexer->token = (struct token){.line = lexer->line, .is_annotation = lexer->in_annotation};
    const char *next = lexer->next;
    if (next == lexer->end)
        return;
    if (g_ascii_isdigit(*next)) {
        read_number(lexer);
    } else if (*next == '"' || *next == '\'' || (next[0] == 'L' && next[1] == '"')) {
        lexer->next += *next == 'L';
        read_string(lexer);
    } else if (is_word_character(*next) || *next == '$') {
        if (*next == '$' && lexer->drafting->schema->version != CTF_1_9)
            drafting_fail(lexer->drafting, lexer->line, "the `$` prefix needs CTF 1.9");
        read_word(lexer);
    } else {
        read_punctuator(lexer);
    }
}

bool lexer_at_keyword(const struct lexer *lexer, const char *keyword)
{
    return lexer_peek(lexer) == TOKEN_WORD && lexer->token.text[0] == keyword[0] &&
           !lexer->token.is_escaped && strcmp(lexer->token.text, keyword) == 0;
}

bool lexer_accept(struct lexer *lexer, int kind)
{
    if (lexer_peek(lexer) != kind)
        return false;
    lexer_advance(lexer);
    return true;
}

bool lexer_accept_keyword(struct lexer *lexer, const char *keyword)
{
    return lexer_at_keyword(lexer, keyword) && lexer_accept(lexer, TOKEN_WORD);
}

static char *describe(int kind, const char *word)
{
    switch (kind) {
    case TOKEN_END:
        return g_strdup("the end of the metadata");
    case TOKEN_WORD:
        return word ? g_strdup_printf("`%s`", word) : g_strdup("an identifier");
    case TOKEN_INTEGER:
        return g_strdup("an integer");
    case TOKEN_REAL:
        return g_strdup("a real number");
    case TOKEN_STRING:
        return g_strdup("a string");
    case TOKEN_TYPE_ASSIGN:
        return g_strdup("`:=`");
    case TOKEN_ELLIPSIS:
        return g_strdup("`...`");
    default:
        return g_strdup_printf("`%c`", kind);
    }
}

void lexer_fail_expecting(struct lexer *lexer, const char *expected)
{
    g_autofree char *found = describe(lexer->token.kind, lexer->token.text);
    drafting_fail(lexer->drafting, lexer->token.line, "expected %s, found %s", expected, found);
}

void lexer_expect(struct lexer *lexer, int kind)
{
    if (lexer_accept(lexer, kind))
        return;
    g_autofree char *expected = describe(kind, NULL);
    lexer_fail_expecting(lexer, expected);
}
