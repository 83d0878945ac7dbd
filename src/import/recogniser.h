/* Finds out from the first bytes what they are, and hands them to the stage that reads that. */
#ifndef CONTRAIL_IMPORT_RECOGNISER_H
#define CONTRAIL_IMPORT_RECOGNISER_H

#include "import/context.h"
#include "source/byte_sink.h"

struct byte_sink *recogniser_create(struct import_context *context, const char *name);

/* Fails, with a list of the kinds of input that there are. */
bool recogniser_refuse(const struct import_context *context, const char *name, GError **error);

#endif
