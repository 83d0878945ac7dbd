/*
 * Picks a dump's base64 out of console lines. The first line of the dump is known by what it
 * decodes to, and shows how wide the lines are and what the logger puts before them.
 */
#ifndef CONTRAIL_SOURCE_DUMP_LINES_H
#define CONTRAIL_SOURCE_DUMP_LINES_H

#include "source/dump_joiner.h"

enum {
    DUMP_RTEMS_WIDTH = 76,
    DUMP_LINE_LIMIT = 64 * 1024, /* Longer lines are cut to this, which is whole base64 groups. */
    DUMP_OUTPUT_BATCH = 64 * 1024,
};

struct dump_lines {
    struct dump_joiner joiner;
    const char *name;
    bool is_bare; /* Base64 and nothing else, with no BEGIN line. */
    size_t width; /* 0 before the first line. */
    size_t prefix_length;
    GString *prefix_shape;
    bool prefix_touches; /* It ends in a base64 digit, so only its length tells where. */

    GString *last_line; /* The likeliest short line since the last full one. */
    uint64_t last_line_number;
    bool last_line_is_whole;

    GString *broken_line; /* The start of a line, if other output cut into it. */
    uint64_t broken_line_number;
    bool broken_line_may_be_last;
    GString *rest; /* Of that line, while that is in doubt. */

    size_t output_size;
    uint8_t output[DUMP_OUTPUT_BATCH + DUMP_LINE_LIMIT];
};

void dump_lines_init(struct dump_lines *dump, const struct byte_sink_factory *factory,
                     const char *name);
void dump_lines_deinit(struct dump_lines *dump);

/* Whether the line is base64 alone, of something that we can read. */
bool dump_lines_is_bare_start(const struct dump_lines *dump, const char *line, size_t length);

/* Whether the line begins the data of a marked dump, with fewer digits than RTEMS prints. */
bool dump_lines_is_short_start(const struct dump_lines *dump, const char *line, size_t length);

/* Where the base64 at the end of the line starts. */
size_t dump_lines_find_digits(const char *line, size_t length);

void dump_lines_begin(struct dump_lines *dump, uint64_t line_number, bool is_bare);

/* Decodes the line if it is a full line of the dump as it stands. This is the quick way. */
bool dump_lines_take_full(struct dump_lines *dump, const char *line, size_t length);

/* Takes any line, cleaned of control characters. `is_whole` says that its end was seen. */
bool dump_lines_take(struct dump_lines *dump, const char *line, size_t length, uint64_t line_number,
                     bool is_whole, GError **error);

/* Passes on what has been decoded. Due whenever DUMP_OUTPUT_BATCH is reached. */
bool dump_lines_drain(struct dump_lines *dump, GError **error);

/* Another BEGIN line came before the END line. */
bool dump_lines_interrupt(struct dump_lines *dump, GError **error);
/* ENDING_COMPLETE for an END line, ENDING_UNMARKED for the end of the input. */
bool dump_lines_end(struct dump_lines *dump, enum ending ending, GError **error);

#endif
