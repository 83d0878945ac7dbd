/* The metadata of CTF 2: a sequence of JSON texts (RFC 7464). */
#ifndef CONTRAIL_CTF_SCHEMA_CTF2_CTF2_H
#define CONTRAIL_CTF_SCHEMA_CTF2_CTF2_H

#include "ctf/schema/schema.h"

#define CTF2_SEPARATOR '\x1e'

/* The text must have a null character at `size`. */
struct schema *ctf2_parse(const char *name, const char *text, size_t size, GError **error);
char *ctf2_format(const struct schema *schema, GError **error);

#endif
