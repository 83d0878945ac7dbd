/*
 * Gives each dump on a console a sink of its own, except a restarted one: if a dump breaks off and
 * the next repeats its bytes and goes further, the two are one.
 */
#ifndef CONTRAIL_SOURCE_DUMP_JOINER_H
#define CONTRAIL_SOURCE_DUMP_JOINER_H

#include "source/byte_sink.h"

struct dump_joiner {
    const struct byte_sink_factory *factory;
    char *name;             /* Of the latest dump. */
    struct byte_sink *sink; /* NULL until there are bytes. */
    GByteArray *copy;       /* Of the sink's dump, while that is small enough to be joined. */
    size_t written_size;    /* The copy may also hold a last line that the sink has not seen. */
    bool is_interrupted;
    enum ending interrupted_ending;
    size_t repeated_size;
};

void dump_joiner_init(struct dump_joiner *joiner, const struct byte_sink_factory *factory);
void dump_joiner_deinit(struct dump_joiner *joiner);

/* Takes the name over. */
void dump_joiner_begin(struct dump_joiner *joiner, char *name);
bool dump_joiner_write(struct dump_joiner *joiner, const uint8_t *bytes, size_t size,
                       GError **error);
bool dump_joiner_skip(struct dump_joiner *joiner, GError **error);

/* The dump broke off with these last bytes. `ending` applies if the next is not its restart. */
bool dump_joiner_interrupt(struct dump_joiner *joiner, const uint8_t *bytes, size_t size,
                           enum ending ending, GError **error);
bool dump_joiner_end(struct dump_joiner *joiner, enum ending ending, GError **error);

#endif
