/* TSDL, the metadata language of CTF 1.8 and 1.9. */
#ifndef CONTRAIL_SCHEMA_TSDL_H
#define CONTRAIL_SCHEMA_TSDL_H

#include "schema/schema.h"

/* A comment that starts like this holds 1.9 syntax, which other readers of 1.8 then skip. */
#define TSDL_ANNOTATION "/*contrail:"

/* What the text came in. */
enum packet_order {
    PACKETS_NONE,
    PACKETS_LITTLE_ENDIAN,
    PACKETS_BIG_ENDIAN,
};

/* The text must have a null character at `size`. */
struct schema *tsdl_parse(const char *name, const char *text, size_t size,
                          enum packet_order packets, GError **error);
char *tsdl_format(const struct schema *schema, enum ctf_version version, GError **error);

#endif
