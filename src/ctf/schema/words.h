/* Words that the CTF 2 parser and writer share. Lists end with NULL. */
#ifndef CONTRAIL_CTF_SCHEMA_WORDS_H
#define CONTRAIL_CTF_SCHEMA_WORDS_H

#include "ctf/schema/schema.h"

#include <json.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_tokener, json_tokener_free)

/* The attribute namespace of hints, event versions and TSDL's unknown attributes. */
#define CTF2_OUR_NAMESPACE "contrail"
#define CTF2_BABELTRACE_NAMESPACE "babeltrace.org,2020"
#define CTF2_LTTNG_NAMESPACE "lttng.org,2009"

/* Attributes of the schema that hold, as a string of JSON, what only CTF 2 has a place for. */
#define CTF2_LEFTOVERS "ctf2"
#define CTF2_MEMBER_LEFTOVERS "ctf2_member"
#define CTF2_PREAMBLE_LEFTOVERS "ctf2_preamble"

/* A struct in a struct takes three levels. */
#define CTF2_MAX_JSON_DEPTH (3 * SCHEMA_MAX_DEPTH + 32)

#define CTF2_JSON_STYLE (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

struct ctf2_class {
    const char *name;
    enum type_kind kind;
    enum type_extent extent;
    bool is_signed;
    bool has_flags;
};

extern const struct ctf2_class ctf2_classes[];
extern const char *const ctf2_encodings[];     /* By enum string_encoding. */
extern const char *const ctf2_log_levels[];    /* By LTTng's number. */
extern const char *const ctf2_leftover_keys[]; /* Properties that the schema has no member for. */

/* Whether we write this member of a root with an underscore, as Trace Compass expects `_vtid`. */
bool ctf2_is_escaped(enum scope scope, const struct type *root, const char *name);

/* Returns NULL for text that is not JSON. */
json_object *json_parse_text(const char *text);

#endif
