/*
 * The description of a trace: field types, event classes, clocks and hints, independent of the
 * metadata syntax. A schema owns everything that it points to. It may grow while a trace is read,
 * but what it already holds never changes or moves.
 */
#ifndef CONTRAIL_CTF_SCHEMA_SCHEMA_H
#define CONTRAIL_CTF_SCHEMA_SCHEMA_H

#include "base/auto.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Metadata past these limits is refused, so code that walks a schema may recurse. */
#define SCHEMA_MAX_DEPTH 128        /* Types inside one another. */
#define SCHEMA_MAX_FIELDS (1 << 20) /* In all scopes together, with aliases expanded. */

enum ctf_version {
    CTF_1_8,
    CTF_1_9,
    CTF_2,
};

enum type_kind {
    TYPE_INTEGER, /* Enumerations are integers with mappings. */
    TYPE_BOOLEAN,
    TYPE_BIT_ARRAY, /* Bit maps are bit arrays with mappings, of bit numbers. */
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_BLOB,
    TYPE_STRUCT,
    TYPE_ARRAY,
    TYPE_OPTIONAL,
    TYPE_VARIANT,
};

/* Where a value ends. */
enum type_extent {
    EXTENT_FIXED,      /* After `size_bits` or `length`. */
    EXTENT_LOCATED,    /* After the length that the field at `location` holds. */
    EXTENT_TERMINATED, /* At a null character, or at the last byte of a LEB128 integer. */
};

enum string_encoding {
    ENCODING_UTF8,
    ENCODING_UTF16_BE,
    ENCODING_UTF16_LE,
    ENCODING_UTF32_BE,
    ENCODING_UTF32_LE,
};

/* What a field means to the decoder. CTF 2 declares these; CTF 1 implies them by name. */
enum role {
    ROLE_MAGIC = 1 << 0,
    ROLE_TRACE_UUID = 1 << 1,
    ROLE_STREAM_CLASS_ID = 1 << 2,
    ROLE_STREAM_ID = 1 << 3,
    ROLE_PACKET_SIZE = 1 << 4,
    ROLE_CONTENT_SIZE = 1 << 5,
    ROLE_TIMESTAMP = 1 << 6,
    ROLE_PACKET_END_TIMESTAMP = 1 << 7,
    ROLE_DISCARDED_COUNT = 1 << 8,
    ROLE_PACKET_SEQUENCE = 1 << 9,
    ROLE_EVENT_CLASS_ID = 1 << 10,
};

/* In the order of decoding. */
enum scope {
    SCOPE_PACKET_HEADER,
    SCOPE_PACKET_CONTEXT,
    SCOPE_EVENT_HEADER,
    SCOPE_COMMON_CONTEXT,
    SCOPE_SPECIFIC_CONTEXT,
    SCOPE_PAYLOAD,
    SCOPE_COUNT,
};

/*
 * An earlier field, by its member names from the root of a scope. The path leaves out the arrays,
 * optionals and variants on the way: it means their current element or chosen option.
 */
struct location {
    enum scope scope;
    const char **path;
    size_t depth;
};

/* Inclusive. The bounds are int64_t in disguise where the integer is signed. */
struct range {
    uint64_t lower;
    uint64_t upper;
};

struct range_set {
    struct range *ranges;
    size_t count;
};

struct mapping {
    const char *label;
    struct range_set values;
};

/* How to print a value. Hints never affect layout. */
struct hints {
    const char *format;    /* A Python format string, or NULL. */
    const char **printers; /* Null-terminated plugin names, or NULL. */
};

/* A list of what the metadata says and we do not understand, kept for rewriting it. */
struct attribute {
    const char *name;
    const char *json;
    const struct attribute *next;
};

/* A member of a struct, or an option of a variant. */
struct member {
    const char *name; /* As users see it, with no escaping prefix. An option may have none. */
    struct type *type;
    struct range_set selected_by; /* Options only. */
};

/* Once a schema is parsed, a type with a role or a location inside it has exactly one parent. */
struct type {
    enum type_kind kind;
    enum type_extent extent;
    uint32_t alignment_bits; /* Of a struct or array: with what its contents demand. */
    uint32_t roles;
    struct hints hints;
    const struct attribute *attributes;

    /* Integers, booleans, bit arrays and floats. */
    uint32_t size_bits;
    bool is_big_endian;
    bool has_reversed_bits; /* CTF 2: the bit order is not the byte order's usual one. */
    bool is_signed;
    uint8_t display_base;
    struct mapping *mappings;
    size_t mapping_count;

    /* Strings and blobs count bytes, arrays elements. CTF 1's arrays of text are strings. */
    uint64_t length;
    enum string_encoding encoding;
    const char *media_type; /* Of a blob, or NULL. */

    struct location location;    /* Of the length, or of the selector of an optional or variant. */
    struct type *element;        /* Arrays and optionals. */
    struct range_set enabled_by; /* An optional whose selector is an integer. */

    struct member *members; /* Structs and variants. */
    size_t member_count;
    bool has_twin_names; /* No location names a twin. */
};

struct clock_class {
    const char *name;
    const char *description; /* Or NULL. */
    const char *uuid;        /* As text, or NULL. */
    uint64_t frequency_hz;
    int64_t offset_s;
    uint64_t offset_cycles;
    uint64_t precision_cycles;
    bool starts_at_unix_epoch;
    const struct attribute *attributes;
};

struct event_class {
    uint64_t id;
    const char *name;
    uint64_t version; /* 0 if it has none. */
    bool has_log_level;
    int64_t log_level;
    const char *emf_uri;  /* Or NULL. */
    struct type *context; /* Every scope is a struct, or NULL. */
    struct type *payload;
    const struct attribute *attributes;
};

struct stream_class {
    uint64_t id;
    struct clock_class *clock; /* NULL if its events have no time. */
    struct type *packet_context;
    struct type *event_header;
    struct type *common_context;
    GPtrArray *event_classes;
    const struct attribute *attributes;
};

struct env_entry {
    const char *name;
    const char *text; /* NULL if the value is `number`. */
    int64_t number;
};

struct schema {
    enum ctf_version version; /* Of the metadata that it was read from. */
    bool has_uuid;
    uint8_t uuid[16];
    struct type *packet_header;
    const struct attribute *attributes;
    GPtrArray *env;
    GPtrArray *clocks;
    GPtrArray *stream_classes;
    uint64_t revision; /* Rises with each schema_add_...() call. */
    struct arena *arena;
};

struct schema *schema_create(void);
void schema_destroy(struct schema *schema);
DEFINE_AUTO(schema)

/* Makes the schema last until one more schema_destroy(). */
struct schema *schema_retain(const struct schema *schema);

/* Zeroed memory, and a copy of a string, that last as long as the schema. */
void *schema_allocate(struct schema *schema, size_t size);
void *schema_copy(struct schema *schema, const void *bytes, size_t size);
const char *schema_copy_text(struct schema *schema, const char *text);

/* These copy their strings. The caller fills in the rest of what they return. */
void schema_add_env_text(struct schema *schema, const char *name, const char *text);
void schema_add_env_number(struct schema *schema, const char *name, int64_t number);
struct clock_class *schema_add_clock(struct schema *schema, const char *name,
                                     uint64_t frequency_hz);
struct stream_class *schema_add_stream_class(struct schema *schema, uint64_t id);
struct event_class *schema_add_event_class(struct schema *schema, struct stream_class *stream,
                                           uint64_t id, const char *name);

/* Returns NULL if there is no such entry. */
const struct env_entry *schema_find_env(const struct schema *schema, const char *name);
/* NULL if there is no such entry, or if it is a number. */
const char *schema_env_text(const struct schema *schema, const char *name);

/* Byte-aligned, little-endian types for importers, which may adjust the result. */
struct type *schema_new_integer(struct schema *schema, uint32_t size_bits, bool is_signed);
struct type *schema_new_string(struct schema *schema);
struct type *schema_new_struct(struct schema *schema, const struct member *members, size_t count);

uint64_t type_largest_value(const struct type *integer);

/* The alignment that the members or the element of a type demand of it. */
uint32_t type_content_alignment(const struct type *type);

/* Returns NULL if the struct or variant has no such member. */
const struct member *type_find_member(const struct type *type, const char *name);

/* Whether some value of the selector would select two options. */
bool variant_options_overlap(const struct type *variant, bool is_signed);

/* Moves whole seconds out of the offset in cycles. */
void clock_normalize_offset(struct clock_class *clock);

#endif
