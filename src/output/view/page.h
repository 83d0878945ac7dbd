/* The files of web/ as one HTML document. */
#ifndef CONTRAIL_OUTPUT_VIEW_PAGE_H
#define CONTRAIL_OUTPUT_VIEW_PAGE_H

#include <glib.h>

struct web_file {
    const char *name;
    const unsigned char *text;
};

/* The build makes this. It ends with one that has no name. */
extern const struct web_file web_files[];

/* `answers` is what a packer made, or empty for a page that asks its server. */
GString *page_create(const char *answers);

#endif
