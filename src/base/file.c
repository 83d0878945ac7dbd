#include "base/file.h"

#include "base/error.h"

#include <errno.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

GStrv file_read_lines(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    if (!g_file_get_contents(path, &text, &size, error))
        return NULL;
    if (strlen(text) < size) {
        error_set(error, ERROR_INVALID, "%s: has zero bytes, as UTF-16 does; save it as UTF-8",
                  path);
        return NULL;
    }
    size_t start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    return g_regex_split_simple("\r\n?|\n", text + start, G_REGEX_RAW, 0);
}
