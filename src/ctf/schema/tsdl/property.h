/* `key = value`, in a block or an attribute list. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_PROPERTY_H
#define CONTRAIL_CTF_SCHEMA_TSDL_PROPERTY_H

#include "ctf/schema/tsdl/lexer.h"

enum value_kind {
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_STRING,
    VALUE_PATH,
    VALUE_LIST,
};

struct tsdl_value {
    enum value_kind kind;
    bool is_negative;
    uint64_t magnitude;
    const char *text;
    struct tsdl_value *items;
    size_t item_count;
};

struct property {
    struct drafting *drafting;
    const char *key;
    unsigned line;
    struct tsdl_value value;
    uint32_t seen; /* Which known keys the list has had so far. */
};

/* A word that a property may have as its value. Tables end with a null word. */
struct choice {
    const char *word;
    int meaning;
};

void property_read_key(struct property *property, struct lexer *lexer);
void property_read_value(struct property *property, struct lexer *lexer);

/* Returns the index of its key in a null-terminated list, or -1. A repeated key is an error. */
int property_identify(struct property *property, const char *const *keys);

/* On a value of another kind these fail and return something harmless. */
uint64_t property_unsigned(const struct property *property);
int64_t property_signed(const struct property *property);
const char *property_text(const struct property *property); /* Of a string or a path. */
bool property_boolean(const struct property *property);
int property_choice(const struct property *property, const struct choice *choices);
void property_fail(const struct property *property, const char *expected);

/* Keeps a property that we do not know. */
void property_keep(const struct property *property, const struct attribute **attributes);

#endif
