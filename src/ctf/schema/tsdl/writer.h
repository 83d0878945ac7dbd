/* What the two halves of the TSDL writer share: one writes blocks, the other types. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_WRITER_H
#define CONTRAIL_CTF_SCHEMA_TSDL_WRITER_H

#include "ctf/schema/walk.h"

struct tsdl_writer {
    enum ctf_version version;
    bool is_big_endian;
    bool has_bit_fields;
    GString *out;
    GString *aliases; /* Declared on first use, and put before `out`. */
    GHashTable *alias_names;
    const char *clock_name; /* Of the current stream class, or NULL. */
    unsigned indent;
    struct walk walk;
    const char *spellings[SCHEMA_MAX_DEPTH]; /* Of the members and options on the walk. */
    GError *error; /* The first refusal. Writing goes on, and the text is dropped. */
};

/* Notes that the version cannot express this. */
void tsdl_refuse(struct tsdl_writer *writer, const char *format, ...) G_GNUC_PRINTF(2, 3);

/*
 * Appends `name = value` for each attribute of a type, or else of a block with these keys, each
 * followed by the separator. A name that TSDL would take for one of its own keys is refused.
 */
void tsdl_write_attributes(struct tsdl_writer *writer, GString *out,
                           const struct attribute *attributes, const struct type *type,
                           const char *const *keys, const char *separator);

/* Writes `key := struct {...};` unless the root is NULL. */
void tsdl_write_scope(struct tsdl_writer *writer, enum scope scope, const struct type *root);

#endif
