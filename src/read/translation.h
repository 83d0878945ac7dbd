/* Runs a reader's events through the translator of their dialect. Private to read/. */
#ifndef CONTRAIL_READ_TRANSLATION_H
#define CONTRAIL_READ_TRANSLATION_H

#include "ctf/packet_sink.h"
#include "import/options.h"

struct reader;

/* Takes the reader over. It has one trace, and has not begun. */
struct translation *translation_create(struct reader *original, struct packet_sink *sink);
void translation_destroy(struct translation *translation);

enum import_status translation_step(struct translation *translation, GError **error);

#endif
