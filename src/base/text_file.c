#include "base/text_file.h"

#include "base/error.h"

#include <stdio.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool refuse_size(const char *path, size_t size_limit, GError **error)
{
    return error_set(error, ERROR_UNSUPPORTED, "%s is larger than %zu MiB", path, size_limit >> 20);
}

static bool read_bytes(const char *path, size_t size_limit, GString *bytes, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (size_t)status.st_size > size_limit)
        return refuse_size(path, size_limit, error);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set_errno(error, "cannot open %s", path);
    char block[BUFSIZ];
    for (size_t size; bytes->len <= size_limit && (size = fread(block, 1, sizeof block, file));)
        g_string_append_len(bytes, block, (gssize)size);
    bool is_read = !ferror(file) || error_set_errno(error, "cannot read %s", path);
    fclose(file);
    return is_read && (bytes->len <= size_limit || refuse_size(path, size_limit, error));
}

/* Takes the bytes over. NULL if they are no text. */
static char *to_utf8(GString *bytes)
{
    if (g_utf8_validate_len(bytes->str, bytes->len, NULL))
        return g_string_free(bytes, false);
    bool is_wide =
        g_str_has_prefix(bytes->str, "\xff\xfe") || g_str_has_prefix(bytes->str, "\xfe\xff");
    size_t size = 0;
    g_autofree char *text = g_convert(bytes->str, (gssize)bytes->len, "UTF-8",
                                      is_wide ? "UTF-16" : "WINDOWS-1252", NULL, &size, NULL);
    g_string_free(bytes, true);
    return text && strlen(text) == size ? g_steal_pointer(&text) : NULL;
}

static void unify_line_ends(char *text)
{
    char *to = text + strcspn(text, "\r");
    for (const char *at = to; *at; at++) {
        if (*at != '\r')
            *to++ = *at;
        else if (at[1] != '\n')
            *to++ = '\n';
    }
    *to = '\0';
}

char *text_file_read(const char *path, size_t size_limit, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (!read_bytes(path, size_limit, bytes, error))
        return NULL;
    char *text = to_utf8(g_steal_pointer(&bytes));
    if (!text) {
        error_set(error, ERROR_INVALID, "%s is not text; save it as UTF-8", path);
        return NULL;
    }
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        memmove(text, text + strlen(BYTE_ORDER_MARK), strlen(text + strlen(BYTE_ORDER_MARK)) + 1);
    unify_line_ends(text);
    return text;
}

/* What was meant, before a word processor or a web page had it. NULL if it is plain. */
static const char *plain_form(gunichar character)
{
    if (character == 0xfeff || character == 0x200b) /* Both have no width. */
        return "";
    if (character == 0x2018 || character == 0x2019)
        return "'";
    if (character >= 0x201c && character <= 0x201e)
        return "\"";
    return g_unichar_type(character) == G_UNICODE_SPACE_SEPARATOR ? " " : NULL;
}

GStrv text_file_read_lines(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, TEXT_FILE_SIZE_LIMIT, error);
    if (!text)
        return NULL;
    char *to = text;
    for (const char *at = text, *next; *at; at = next) {
        next = g_utf8_next_char(at);
        const char *plain = plain_form(g_utf8_get_char(at));
        size_t size = plain ? strlen(plain) : (size_t)(next - at);
        to = (char *)memmove(to, plain ? plain : at, size) + size;
    }
    *to = '\0';
    return g_strsplit_set(text, "\n", -1);
}
