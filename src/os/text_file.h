/* Text files as editors and shells save them. */
#ifndef CONTRAIL_OS_TEXT_FILE_H
#define CONTRAIL_OS_TEXT_FILE_H

#include <glib.h>

/* For a file that a person wrote. */
#define TEXT_FILE_SIZE_LIMIT ((size_t)1 << 20)

/*
 * Gives UTF-8 with no byte order mark, from that, from UTF-16 with one, or from Windows-1252.
 * Whatever ended its lines, a line feed does.
 */
char *text_file_read(const char *path, size_t size_limit, GError **error);

/* The same as lines, with plain spaces and quotes, for a file of up to TEXT_FILE_SIZE_LIMIT. */
GStrv text_file_read_lines(const char *path, GError **error);

#endif
