/*
 * Checked access to the JSON objects of CTF 2 metadata. Each getter takes its property out of the
 * object, so what remains at the end is unknown. After an error they return harmless values.
 */
#ifndef CONTRAIL_CTF_SCHEMA_CTF2_OBJECT_H
#define CONTRAIL_CTF_SCHEMA_CTF2_OBJECT_H

#include "ctf/schema/bind.h"
#include "ctf/schema/words.h"

struct ctf2_parser {
    struct drafting *drafting;
    unsigned line;          /* Where the fragment starts. */
    const char *field;      /* The innermost member that is being read, or NULL. */
    GPtrArray *taken;       /* Keeps the values alive until the fragment ends. */
    json_object *leftovers; /* From ctf2_keep(), for ctf2_finish_object(). */
    GHashTable *aliases;
};

void ctf2_fail(struct ctf2_parser *parser, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Fails unless the object has the property. Returns the key. */
const char *ctf2_required(struct ctf2_parser *parser, json_object *object, const char *key);

/* Returns NULL if the property is missing. json_type_null accepts any type. */
json_object *ctf2_take(struct ctf2_parser *parser, json_object *object, const char *key,
                       json_type type);
/* The text lasts as long as the schema. */
const char *ctf2_take_text(struct ctf2_parser *parser, json_object *object, const char *key);
uint64_t ctf2_take_unsigned(struct ctf2_parser *parser, json_object *object, const char *key,
                            uint64_t fallback);
/* Returns the index of the value among the words. */
int ctf2_take_choice(struct ctf2_parser *parser, json_object *object, const char *key,
                     const char *const *words, int fallback);

/* Checks the type of a value, which `what` describes. */
bool ctf2_check(struct ctf2_parser *parser, json_object *value, json_type type, const char *what);

/* Takes our namespace out of the object's attributes. Returns NULL if it has none. */
json_object *ctf2_take_ours(struct ctf2_parser *parser, json_object *object);

/* Takes a property that the schema has no member for. The object must be finished next. */
void ctf2_keep(struct ctf2_parser *parser, json_object *object, const char *key, json_type type);

void ctf2_refuse_the_rest(struct ctf2_parser *parser, json_object *object);

/* Keeps the rest of `ours` and the object's attributes. Refuses extensions and unknown properties.
 */
void ctf2_finish_object(struct ctf2_parser *parser, json_object *object, json_object *ours,
                        const char *leftovers_name, const struct attribute **attributes);

/* ctf2_parse_type.c */
struct draft *ctf2_parse_type(struct ctf2_parser *parser, json_object *json);
extern const struct dialect ctf2_dialect;

static inline size_t json_count(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static inline bool json_is_empty_object(json_object *value)
{
    return json_object_is_type(value, json_type_object) && json_object_object_length(value) == 0;
}

#endif
