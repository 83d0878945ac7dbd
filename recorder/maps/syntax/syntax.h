/*
 * The text syntax of the maps. It needs no port, so the host builds it too: a link option, a file,
 * a shell on the target and the control channel all go through this one parser.
 */
#ifndef CONTRAIL_MAPS_SYNTAX_H
#define CONTRAIL_MAPS_SYNTAX_H

#include <contrail/wire.h>

#include <stdbool.h>

/* Part of a text, without any quotes. */
struct contrail_word {
    const char *at;
    size_t size;
    bool is_quoted;
};

struct contrail_syntax_error {
    const char *reason;
    struct contrail_word word;
};

/* ---- words.c ---- */

/* Takes the statement's next word, operator or comma. At its end, the word is empty and unquoted.
 */
void contrail_word_take(const char **at, struct contrail_word *word);

/* Takes the next word of a statement's list. Returns false after the last. */
bool contrail_list_take(struct contrail_word *list, struct contrail_word *word);

bool contrail_word_equals(const struct contrail_word *word, const char *text);

/* '*' is any characters and '?' is one. The text ends at a null or after `size` bytes. */
bool contrail_glob(const struct contrail_word *pattern, const char *text, size_t size);

/* Returns false, so that a failure is one statement. */
bool contrail_refuse(struct contrail_syntax_error *error, const struct contrail_word *word,
                     const char *reason);

void contrail_zero(void *object, size_t size);

static inline bool contrail_word_is_end(const struct contrail_word *word)
{
    return word->size == 0 && !word->is_quoted;
}

static inline bool contrail_word_is_everything(const struct contrail_word *word)
{
    return contrail_word_equals(word, "*");
}

static inline bool contrail_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* ---- numbers.c: with no floating point, which a target may lack or forbid ---- */

/* digits * 10^exponent */
struct contrail_number {
    uint64_t digits;
    int exponent;
    bool is_negative;
};

/* Reads a decimal or 0x number from the start of the word, and leaves the rest. */
bool contrail_number_take(struct contrail_word *word, struct contrail_number *number);

/* Gives the magnitude times 10^scale. Returns false if that is not whole or does not fit. */
bool contrail_number_to_whole(const struct contrail_number *number, int scale, uint64_t *whole);

/* Gives the nearest IEEE 754 value of 4 or 8 bytes. Returns false if it is out of range. */
bool contrail_number_to_real(const struct contrail_number *number, size_t size, uint64_t *bits);

/* For a word that is a whole number from 0 to 2^32 - 1, and nothing more. */
bool contrail_word_to_u32(const struct contrail_word *word, uint32_t *value);

/* ---- parse.c ---- */

enum contrail_verb {
    CONTRAIL_VERB_NONE, /* The text has ended. */
    CONTRAIL_VERB_ENABLE,
    CONTRAIL_VERB_DISABLE,
    CONTRAIL_VERB_ONLY,
    CONTRAIL_VERB_PRIORITY,
    CONTRAIL_VERB_DEPTH,
    CONTRAIL_VERB_DURATION,
    CONTRAIL_VERB_START,
    CONTRAIL_VERB_STOP,
    CONTRAIL_VERB_FREEZE,
    CONTRAIL_VERB_REARM,
    CONTRAIL_VERB_REMOVE,
    CONTRAIL_VERB_RESET,
};

enum contrail_scope {
    CONTRAIL_SCOPE_ANY,
    CONTRAIL_SCOPE_EVENT,
    CONTRAIL_SCOPE_FUNCTION,
    CONTRAIL_SCOPE_THREAD,
};

enum contrail_moment {
    CONTRAIL_MOMENT_NOW, /* No trigger. */
    CONTRAIL_MOMENT_EVENT,
    CONTRAIL_MOMENT_ENTRY,
    CONTRAIL_MOMENT_EXIT,
    CONTRAIL_MOMENT_OVER,
    CONTRAIL_MOMENT_SWITCH,
    CONTRAIL_MOMENT_CALL,
};

/* The outcomes of a comparison, as bits. An operator is the set of those that it accepts. */
enum contrail_outcome {
    CONTRAIL_LESS = 1,
    CONTRAIL_EQUAL = 2,
    CONTRAIL_GREATER = 4,
    CONTRAIL_UNORDERED = 8,
    CONTRAIL_SHARES_BITS = 16,
    CONTRAIL_IS_THREAD = 32,
};

struct contrail_thread_pattern {
    struct contrail_word name;
    uint32_t id;
    bool has_name;
    bool has_id;
};

struct contrail_comparison {
    struct contrail_word field;
    struct contrail_word value;
    uint8_t accepted;
};

enum contrail_unit {
    CONTRAIL_UNIT_NONE, /* No amount was given. */
    CONTRAIL_UNIT_EVENTS,
    CONTRAIL_UNIT_NS,
    CONTRAIL_UNIT_ALL,
};

struct contrail_amount {
    uint64_t value;
    enum contrail_unit unit;
};

#define CONTRAIL_MAX_COMPARISONS 3
#define CONTRAIL_MAX_TRIGGER_TEXT 127
#define CONTRAIL_MAX_SPAN_NS (24 * 3600 * 1000000000ull)

/* Its words point into the text. */
struct contrail_statement {
    struct contrail_word text;
    struct contrail_word list; /* Of events or threads. */
    enum contrail_verb verb;
    enum contrail_scope scope;
    int32_t lowest_priority;
    int32_t highest_priority;
    uint32_t depth;          /* 0 for all. */
    uint32_t trigger_number; /* 0 for all. */

    enum contrail_moment moment;
    uint32_t nth;
    uint64_t limit_ns;
    struct contrail_amount before;
    struct contrail_amount after;
    struct contrail_thread_pattern thread;
    struct contrail_comparison comparisons[CONTRAIL_MAX_COMPARISONS];
    uint8_t comparison_count;
    bool repeats;
};

/* Parses the next statement and moves past it. */
bool contrail_statement_parse(const char **at, struct contrail_statement *statement,
                              struct contrail_syntax_error *error);

static inline bool contrail_statement_picks(const struct contrail_statement *statement,
                                            size_t trigger_index)
{
    return statement->trigger_number == 0 || statement->trigger_number == trigger_index + 1;
}

/* NAME, ID or NAME@ID. */
void contrail_thread_pattern_init(struct contrail_thread_pattern *pattern,
                                  const struct contrail_word *word);

/* ---- resolve.c ---- */

/* What names are looked up in: an event, as far as its description is at hand. */
struct contrail_subject {
    const char *name;
    const char *fields;    /* The description's strings for them. */
    const int32_t *values; /* Of its enumerations. */
    size_t fixed_size;     /* Of its fields, without strings and byte arrays. */
    enum contrail_event_kind kind;
};

struct contrail_catalogue {
    /* Ids count from 1. Returns false past the last. */
    bool (*get)(const struct contrail_catalogue *catalogue, uint32_t id,
                struct contrail_subject *subject);
    size_t pointer_size;
};

enum contrail_test_kind {
    CONTRAIL_TEST_NONE, /* The comparison is for the other end of the call. */
    CONTRAIL_TEST_NEVER,
    CONTRAIL_TEST_UNSIGNED,
    CONTRAIL_TEST_SIGNED,
    CONTRAIL_TEST_REAL,
    CONTRAIL_TEST_STRING,
};

/* A comparison, bound to one event's field. */
struct contrail_test {
    uint64_t value;
    uint16_t place; /* Bytes of fixed-size fields before it or, for a string, strings before it. */
    uint8_t size;
    uint8_t kind;
};

struct contrail_match {
    uint32_t id;
    struct contrail_subject subject;
    struct contrail_test tests[CONTRAIL_MAX_COMPARISONS];
};

typedef void contrail_match_handler(void *context, const struct contrail_match *match);

/* Whether the statement can be about this event. */
bool contrail_statement_covers(const struct contrail_statement *statement,
                               const struct contrail_subject *subject);

/* A word is a pattern or an id. */
bool contrail_word_names(const struct contrail_word *word, uint32_t id,
                         const struct contrail_subject *subject);

/* Hands over each event that the statement's list names. Fails if a word names none. */
bool contrail_statement_resolve(const struct contrail_statement *statement,
                                const struct contrail_catalogue *catalogue,
                                contrail_match_handler *handle, void *context,
                                struct contrail_syntax_error *error);

bool contrail_subject_is_function(const struct contrail_subject *subject);

static inline bool contrail_kind_is_entry(enum contrail_event_kind kind)
{
    return kind == CONTRAIL_KIND_FUNCTION_ENTRY || kind == CONTRAIL_KIND_SPAN_BEGIN;
}

static inline bool contrail_kind_is_exit(enum contrail_event_kind kind)
{
    return kind == CONTRAIL_KIND_FUNCTION_EXIT || kind == CONTRAIL_KIND_SPAN_END;
}

/* ---- check.c ---- */

struct contrail_limits {
    uint32_t triggers;
    uint32_t trigger_events;
    uint32_t thread_rules;
};

/* The maps as they would be after the statements that have been checked. */
struct contrail_checker {
    const struct contrail_catalogue *catalogue;
    const struct contrail_limits *limits;
    uint32_t *trigger_events; /* For each trigger: 0 if it is unused. */
    uint32_t thread_rules;
    /* Whether a rule is there already, and so takes no more room. Optional. */
    bool (*has_thread_rule)(const struct contrail_thread_pattern *pattern);
    bool is_text_constant;
};

bool contrail_statement_check(const struct contrail_statement *statement,
                              struct contrail_checker *checker,
                              struct contrail_syntax_error *error);

/* ---- fields.c ---- */

/* Finds the comparison's field and reads its value as that type. */
bool contrail_test_bind(struct contrail_test *test, const struct contrail_comparison *comparison,
                        const struct contrail_subject *subject, size_t pointer_size,
                        struct contrail_syntax_error *error);

static inline const char *contrail_next_string(const char *string)
{
    while (*string++)
        continue;
    return string;
}

#endif
