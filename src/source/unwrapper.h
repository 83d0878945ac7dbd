/*
 * Joins the lines of a dump that a terminal has wrapped, as in text copied from its window. The
 * dump's first line shows how many columns it had, by being shorter than RTEMS prints it.
 */
#ifndef CONTRAIL_SOURCE_UNWRAPPER_H
#define CONTRAIL_SOURCE_UNWRAPPER_H

#include "source/dump_lines.h"

struct unwrapper {
    struct dump_lines *dump;
    size_t columns; /* 0 unless this dump is wrapped. */
    GString *held;  /* Rows that reach the last column. */
    uint64_t held_number;
};

void unwrapper_init(struct unwrapper *unwrapper, struct dump_lines *dump);
void unwrapper_deinit(struct unwrapper *unwrapper);

/* As dump_lines_take(). `indent` is how many spaces were cleaned off the start of the row. */
bool unwrapper_take(struct unwrapper *unwrapper, const GString *row, size_t indent,
                    uint64_t line_number, bool is_whole, GError **error);

/* Due before the dump ends or is interrupted. */
bool unwrapper_finish(struct unwrapper *unwrapper, GError **error);

#endif
