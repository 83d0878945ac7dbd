/* TSDL, the metadata language of CTF 1.8 and 1.9. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_TSDL_H
#define CONTRAIL_CTF_SCHEMA_TSDL_TSDL_H

#include "ctf/schema/schema.h"

/* A comment that starts like this holds 1.9 syntax, which other readers of 1.8 then skip. */
#define TSDL_ANNOTATION "/*contrail:"

/* What the text came in. */
enum packet_order {
    PACKETS_NONE,
    PACKETS_LITTLE_ENDIAN,
    PACKETS_BIG_ENDIAN,
};

/* The keys that mean something in each block, up to a NULL, and on a type. Others are attributes.
 */
extern const char *const tsdl_trace_keys[];
extern const char *const tsdl_clock_keys[];
extern const char *const tsdl_stream_keys[];
extern const char *const tsdl_event_keys[];
bool tsdl_is_key_of_type(const char *name, const struct type *type);

/* The text must have a null character at `size`. */
struct schema *tsdl_parse(const char *name, const char *text, size_t size,
                          enum packet_order packets, GError **error);
char *tsdl_format(const struct schema *schema, enum ctf_version version, GError **error);

#endif
