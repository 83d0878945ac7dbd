/*
 * Finds recordings in text: base64 dumps between BEGIN and END lines, a file that is base64 alone,
 * or a binary stream that starts after a boot banner.
 */
#ifndef CONTRAIL_SOURCE_CONSOLE_H
#define CONTRAIL_SOURCE_CONSOLE_H

#include "source/byte_sink.h"

struct byte_sink *console_create(const struct byte_sink_factory *factory, const char *name);

/* Another kind of output has begun here, so any dump or stream is over. The console goes on. */
bool console_interrupt(struct byte_sink *console, GError **error);

#endif
