/* An event's description, as the recorder keeps it, turned into field types. */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_DESCRIPTION_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_DESCRIPTION_H

#include "ctf/schema/schema.h"
#include "import/recorder/wire/wire_read.h"

/* It points into the bytes that it was read from. */
struct description {
    const char *name;
    const char *format;
    enum contrail_event_kind kind;
    unsigned version;
    const char *fields; /* Strings, up to an empty one. */
    const char *end;
    const uint8_t *values;
    size_t value_count;
    bool is_big_endian;
};

/* What the first word says, or 0 if there is none. */
size_t description_size(const uint8_t *bytes, size_t size, bool big_endian);

/* Returns false if it is not well formed. Its fields are not looked at yet. */
bool description_read(struct description *description, const uint8_t *bytes, size_t size,
                      bool big_endian);

/* Of a span or a function; and of function events that only their address tells apart. */
bool description_is_of_call(const struct description *description);
bool description_is_of_any_function(const struct description *description);

/* Whether the fields have just these type codes. */
bool description_has_codes(const struct description *description, const char *codes);

/*
 * The fields as they lie in a record, followed by `extra` if that is not NULL. Returns NULL if they
 * are not well formed.
 */
struct type *description_new_payload(const struct description *description, struct schema *schema,
                                     unsigned pointer_size, const struct member *extra);

#define PAYLOAD_SIZE_VARIES SIZE_MAX

/* Of a type from above. With no `bytes`, PAYLOAD_SIZE_VARIES if the size depends on them. */
size_t payload_size(const struct type *type, size_t member_count, const uint8_t *bytes, size_t size,
                    bool big_endian);

#endif
