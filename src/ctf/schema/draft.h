/*
 * Types as the parsers first see them. An alias may be used in many places, so a draft knows its
 * length or selector only as written; binding (bind.h) then copies it into each place.
 */
#ifndef CONTRAIL_CTF_SCHEMA_DRAFT_H
#define CONTRAIL_CTF_SCHEMA_DRAFT_H

#include "base/error.h"
#include "ctf/schema/schema.h"

#define DRAFT_MAX_ALIGNMENT_BITS ((uint64_t)1 << 30)

/* A location as written. */
struct draft_reference {
    const char **path; /* NULL in it means the parent. */
    size_t depth;
    bool has_scope;
    enum scope scope;
    unsigned anchor; /* TSDL: the serial of the struct around it that has the field, or 0. */
    bool was_bound;
};

struct draft {
    struct type type;
    unsigned line;
    unsigned depth;       /* Of the types inside. */
    uint64_t field_count; /* Of the types inside. */
    bool depends_on_place;
    struct draft_reference *reference;

    /* TSDL only. */
    unsigned serial;
    const char **spellings; /* The member names as written. */
    const char *clock_name;
    bool is_text;

    /* CTF 2 only: the signedness of its selector that the ranges demand. */
    bool needs_signed;
    bool needs_unsigned;
};

/* The first error sticks. Parsers go on with harmless values until they next look. */
struct drafting {
    struct schema *schema;
    const char *name;
    GError *error;
    uint64_t work;
    GHashTable *event_ids;
};

/* Every type in a schema that is being parsed is a draft. */
static inline struct draft *draft_of(const struct type *type)
{
    return (struct draft *)type;
}

void drafting_begin(struct drafting *drafting, const char *name);
/* Returns the schema, or destroys it and hands over the error. */
struct schema *drafting_finish(struct drafting *drafting, GError **error);

/* Both return false. */
bool drafting_fail(struct drafting *drafting, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
bool drafting_refuse(struct drafting *drafting, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Counts steps of searching, which aliases can multiply. Returns false once there is an error. */
bool drafting_spend(struct drafting *drafting, unsigned line, uint64_t steps);

/* Adds a copy of the event class, whose id must be new to the stream class. */
void drafting_add_event(struct drafting *drafting, unsigned line, struct stream_class *stream,
                        const struct event_class *event);

struct draft *draft_create(struct drafting *drafting, enum type_kind kind, unsigned line);
struct draft *draft_copy(struct drafting *drafting, const struct draft *draft);

/* Takes account of the members or the element: alignment, limits, dependence on place. */
void draft_close(struct drafting *drafting, struct draft *draft);

/* Returns the alignment if it is valid, or else 1. */
uint32_t drafting_check_alignment(struct drafting *drafting, unsigned line, uint64_t bits);

/* Appends to a list that other types may share, replacing an attribute of the same name. */
void drafting_add_attribute(struct drafting *drafting, unsigned line, const struct attribute **list,
                            const char *name, const char *json);

bool uuid_parse_text(const char *text, uint8_t uuid[16]);

#endif
