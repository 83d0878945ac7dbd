#include "os/text_file.h"

#include "base/error.h"
#include "os/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool read_bytes(const char *path, size_t size_limit, GString *bytes, GError **error)
{
    struct file_status status;
    AUTO_FD fd = file_open(path, &status, error);
    if (fd < 0)
        return false;
    char block[4096];
    for (gssize size; MAX(status.size, bytes->len) <= size_limit;
         g_string_append_len(bytes, block, size)) {
        if ((size = file_read(fd, block, sizeof block)) <= 0)
            return size == 0 || error_set_errno(error, "cannot read %s", path);
    }
    return error_set(error, ERROR_UNSUPPORTED, "%s is larger than %zu MiB", path, size_limit >> 20);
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
