/* What the parts of the TSDL parser share. Functions return harmless drafts after an error. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_PARSER_H
#define CONTRAIL_CTF_SCHEMA_TSDL_PARSER_H

#include "ctf/schema/bind.h"
#include "ctf/schema/tsdl/property.h"

/* The inside of a pair of braces, or the top level. */
struct lexical_scope {
    struct lexical_scope *outer;
    unsigned depth;
    GHashTable *types;  /* By name, or NULL while there are none. */
    struct draft *body; /* The struct or variant that is being read, or NULL. */
    GArray *members;
    GHashTable *member_types; /* By their names as written. */
};

struct tsdl_parser {
    struct drafting *drafting;
    struct lexer lexer;
    struct lexical_scope *scope;
    bool is_big_endian;
    unsigned last_serial;
    GPtrArray *loose_drafts; /* With a relative reference, but outside any struct. */
};

/* tsdl_parse_type.c */
void tsdl_enter_scope(struct tsdl_parser *parser, struct lexical_scope *scope);
void tsdl_leave_scope(struct tsdl_parser *parser);
struct draft *tsdl_parse_type(struct tsdl_parser *parser);
/* Reads a typedef or typealias, if one is next, up to its semicolon. */
bool tsdl_parse_definition(struct tsdl_parser *parser);
bool tsdl_at_compound(const struct tsdl_parser *parser);

/* tsdl_parse_scalar.c. These start after the keyword. */
struct draft *tsdl_parse_scalar(struct tsdl_parser *parser, enum type_kind kind);
struct draft *tsdl_parse_enumerators(struct tsdl_parser *parser, const struct draft *container);
/* Returns a copy with the attributes of the list that is next, or else the draft itself. */
struct draft *tsdl_parse_attributes(struct tsdl_parser *parser, struct draft *draft);

/* tsdl_bind.c */
extern const struct dialect tsdl_dialect;
/* The ranges of the label that selects an option, or NULL. */
const struct range_set *tsdl_find_label(struct drafting *drafting, const struct draft *variant,
                                        size_t option, const struct type *selector);

#endif
