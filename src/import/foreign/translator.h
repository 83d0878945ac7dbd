/* Writes another tracer's decoded events in the vocabulary. Those that it has no word for stay. */
#ifndef CONTRAIL_IMPORT_FOREIGN_TRANSLATOR_H
#define CONTRAIL_IMPORT_FOREIGN_TRANSLATOR_H

#include "ctf/decode/event.h"
#include "ctf/packet_sink.h"

enum translation_need {
    TRANSLATION_NONE,        /* It is no dialect that we know. */
    TRANSLATION_FOR_VIEWERS, /* The analysis reads it as it is. */
    TRANSLATION_FOR_ALL,
};

enum translation_need foreign_translator_need(const struct schema *schema);

/* The schema must need it, and outlive all that the sink is given. */
struct foreign_translator *foreign_translator_create(const struct schema *schema,
                                                     struct packet_sink *sink);
/* Ends the recording. */
void foreign_translator_destroy(struct foreign_translator *self);

/* In time order, and with all their values. */
bool foreign_translator_add_event(struct foreign_translator *self, const struct event *event,
                                  GError **error);

/*
 * These are of the stream of one CPU, or with CPU_UNKNOWN of all. A gap begins after the last
 * event, and lasts until the stream's first one from `end_ns` on.
 */
void foreign_translator_add_gap(struct foreign_translator *self, int64_t cpu, bool is_damage,
                                int64_t end_ns);
/* Nothing else happened in a stream until this time of its clock. */
void foreign_translator_end_stream(struct foreign_translator *self, int64_t cpu, uint64_t time_ns);
void foreign_translator_add_doubt(struct foreign_translator *self, int64_t cpu);

void foreign_translator_flush(struct foreign_translator *self);

#endif
