/* Text on its way to a file, or kept whole. */
#ifndef CONTRAIL_ANALYSIS_TABLES_OUTPUT_H
#define CONTRAIL_ANALYSIS_TABLES_OUTPUT_H

#include "base/text_buffer.h"

#include <stdbool.h>

#define OUTPUT_KEEP (-1)

/* Set `fd` and zero the rest. With OUTPUT_KEEP, the caller takes and frees `text.start`. */
struct output {
    int fd;
    int error_number;
    struct text_buffer text;
};

/* Writes the text out if there is much of it. */
void output_drain(struct output *output);

/* Writes the rest and frees the text. A closed pipe is no failure. */
bool output_finish(struct output *output, GError **error);

/* With OUTPUT_KEEP: the text as a string, for the caller to free. */
char *output_take_text(struct output *output);

/* Adds the line end. Control characters are escaped. */
void output_line(struct output *output, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
