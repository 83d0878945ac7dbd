/* TSDL, the metadata language of CTF 1.8 and 1.9. */
#ifndef CONTRAIL_SCHEMA_TSDL_H
#define CONTRAIL_SCHEMA_TSDL_H

#include "schema/schema.h"

/* A comment that starts like this holds 1.9 syntax, which other readers of 1.8 then skip. */
#define TSDL_ANNOTATION "/*contrail:"

struct schema *tsdl_parse(const char *name, const char *text, size_t size, GError **error);
char *tsdl_format(const struct schema *schema, enum ctf_version version, GError **error);

#endif
