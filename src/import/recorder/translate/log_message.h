/* The text of a CONTRAIL_LOG(). It becomes a field, so that every reader of the trace has it. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_LOG_MESSAGE_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_LOG_MESSAGE_H

#include "base/report.h"
#include "base/text_buffer.h"
#include "import/recorder/wire/description.h"

/* It lives in the schema. Returns NULL unless `arguments` has the fields of a log. */
struct log_message *log_message_create(const struct description *description,
                                       const struct type *arguments, struct schema *schema,
                                       struct report *report);

/* The arguments, and then `msg`. */
struct type *log_message_payload(const struct log_message *message);

/* Adds `msg` with its null, given a record's checked fields. */
void log_message_append(struct log_message *message, const uint8_t *fields,
                        struct text_buffer *buffer);

#endif
