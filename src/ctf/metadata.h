/* A schema from the contents of a trace's metadata file, and back. */
#ifndef CONTRAIL_CTF_METADATA_H
#define CONTRAIL_CTF_METADATA_H

#include "ctf/schema/schema.h"

#define METADATA_MAX_SIZE ((size_t)64 * 1024 * 1024)

/*
 * Reads CTF 1.8, 1.9 or 2, as plain text or in packets. In the result every location is absolute
 * and names an earlier field of the right kind, and every role is on a field that can play it.
 */
struct schema *metadata_parse(const char *name_for_messages, const uint8_t *bytes, size_t size,
                              GError **error);

/* Returns text to g_free(). Fails, naming the field, on what the version cannot express. */
char *metadata_format(const struct schema *schema, enum ctf_version version, GError **error);

/*
 * Whether a schema that was parsed can be written in this version. It may hold any attribute, name
 * or range, so the last word is the parser's.
 */
bool metadata_can_express(const struct schema *schema, enum ctf_version version, GError **error);

#endif
