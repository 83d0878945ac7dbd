/* Text files as editors and shells save them. */
#ifndef CONTRAIL_ANALYSIS_TEXT_FILE_H
#define CONTRAIL_ANALYSIS_TEXT_FILE_H

#include <glib.h>

/* Gives UTF-8 with no byte order mark, from that, from UTF-16 with one, or from Windows-1252. */
char *text_file_read(const char *path, size_t size_limit, GError **error);

#endif
