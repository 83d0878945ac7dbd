/*
 * Generic tables. A subject, such as `thread`, has a row for each of its kind. Each of its modules
 * observes the tracker and fills some columns. Text, JSON, rules, baselines and the page read
 * those, and know no subject by name.
 */
#ifndef CONTRAIL_ANALYSIS_TABLES_TABLE_H
#define CONTRAIL_ANALYSIS_TABLES_TABLE_H

#include "analysis/tables/distribution.h"
#include "analysis/tables/output.h"

enum unit {
    UNIT_COUNT,
    UNIT_NS,
    UNIT_BYTES,
    UNIT_SHARE, /* In parts of WHOLE_SHARE. */
    UNIT_TIME,  /* When another figure had its worst moment. */
};

#define WHOLE_SHARE 1000000

/* The cell of a column that is no distribution. */
struct number {
    int64_t value; /* Or NO_VALUE. */
    int64_t below; /* By how much the truth may be less, */
    int64_t above; /* or more. Either may be UNBOUNDED. */
};

enum column_flag {
    IS_DISTRIBUTION = 1 << 0, /* Its cell is a `struct distribution *`. */
    STARTS_UNKNOWN = 1 << 1,
    /*
     * Its module gives its bounds. Without this, any gap lets it drift without limit, so a figure
     * is safe before anyone has thought about gaps.
     */
    IS_BOUNDED = 1 << 2,
    COUNTS_UNFINISHED = 1 << 3, /* An instance counts once begun, and with none the figure is 0. */
    IS_EXPLAINED = 1 << 4,      /* The text shows its worst case's causes. */
    IS_PROMINENT = 1 << 5,      /* Users ask about its worst case first. */
    IS_ALWAYS_EXPLAINED = 1 << 6,
    IS_OF_WINDOW = 1 << 7,   /* It is taken over --window, which its heading then names. */
    IS_FIRST_SEEN = 1 << 8,  /* Its time is that of its first instance, not its worst. */
    IS_SPACING = 1 << 10,    /* Its last instance is the silence before the end. */
    IS_FAULT_COUNT = 1 << 9, /* Any change in it leads a comparison. */
    IS_SIGNED = 1 << 11,
    /* Less is worse. Its distribution holds the negated values, so that the worst is the largest.
     */
    IS_NEGATED = 1 << 12,
    IS_INFERRED = 1 << 13,     /* A count that a missing event can raise. */
    IS_OF_EVERY_ROW = 1 << 14, /* A row with no value has one that is not known. */
};

/* What a campaign makes of a number's values in its runs. Distributions join their instances. */
enum pooling {
    POOL_BY_DEFAULT, /* See column_pooling(). */
    POOL_SUM,
    POOL_MAX,
    POOL_MIN,
    POOL_RATIO,
};

struct column {
    const char *name; /* In rules. */
    const char *key;  /* In JSON. */
    size_t offset;    /* Of its cell, in the module's part of a row. */
    enum unit unit;
    unsigned flags;

    const char *section; /* Of the text, or NULL to leave it out there. */
    const char *heading; /* In the text, if that is not its name. */
    const char *title;   /* On the page. */

    unsigned needs;   /* Bits of enum evidence. */
    unsigned aspects; /* Whose gaps affect it. 0 stands for all. */
    enum drift drift;
    enum pooling pooling;
    const char *cause;   /* Of any doubt that no gap explains, as a clause. */
    const char *absence; /* Why a row may have no value. */

    /* These name other figures of the subject. */
    const char *time;      /* It dates this one. */
    const char *witness;   /* Its worst instance explains this one. */
    const char *judged_as; /* A rule sets this one, and is held to that. */
    const char *waived_by; /* A rule that allows some of that replaces a rule on this. */

    const char *ratio_of; /* A share pools as the sum of this figure, */
    const char *ratio_to; /* over that of this one, or else over the time recorded. */
};

#define CELL(part, member) offsetof(struct part, member)

/* One number of a row, such as `load` or `response_max`. */
struct gauge {
    const struct subject *subject;
    const struct column *column;
    enum statistic statistic;
};

struct row {
    struct table *table;
    const void *entity; /* The module's thread, CPU or whatever. */
    const struct traced_machine *machine;
    const struct recording_span *span; /* NULL if it pools its machine's boots. */
    const struct thread *thread;       /* Whose row it is, or NULL. */

    /* Its modules or its subject set these when they settle. It is listed once it has a name. */
    char *name;
    char *label; /* How it is shown, if that is not its name. */
    bool has_id;
    uint64_t id;
    uint64_t id_mask; /* The bits of its id that a rule may leave out. */
    const GSList *former_names;
    const char *rule_prefix; /* A rule must begin with this to apply. Or NULL. */
    bool needs_exact_name;   /* A rule must spell its name out. */
    bool hides_id;           /* From rules. */
    bool is_absent;          /* It was asked for, and the trace has no such thing. */
    bool is_always_shown;
    bool is_alarming;
    int64_t weight; /* Orders the rows. */
    int64_t
        recorded_ns; /* The time that its sums cover, if that is not its span's length. Else 0. */

    unsigned __int128 parts[]; /* One for each module. */
};

/* A part of a figure, such as the waits for one lock, or one hop of a chain's worst item. */
struct portion {
    char *label; /* The list takes it over. */
    int64_t value;
    const struct instance *instance; /* Or NULL. */
};

/* A module at work. It is the first member of the module's own state. */
struct analysis {
    struct observer observer;
    const struct module *module;
    struct figures *figures;
    struct table *table;
    size_t part_offset;
    size_t column_count;
};

/* Any function may be NULL. */
struct module {
    const struct column *columns; /* Up to one with no name. */
    size_t part_size;
    size_t state_size; /* 0 for a bare struct analysis. */
    struct observer observer;

    /* Before the first event. It may change the analysis's observer. */
    bool (*init)(struct analysis *analysis, GError **error);
    void (*deinit)(struct analysis *analysis);
    void (*deinit_part)(struct analysis *analysis, void *part);

    /* Brings a row up to date. It may be called again after more of a live trace. */
    void (*settle)(struct analysis *analysis, struct row *row);
    void (*conclude)(const struct analysis *analysis, struct report *report);

    /* What does not fit in columns. */
    void (*add_json)(const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json);
    void (*write_text)(const struct analysis *analysis, const GPtrArray *rows,
                       struct output *output);
    bool (*is_worth_showing)(const struct analysis *analysis, const struct column *column,
                             bool with_causes);
    /* The instance that explains a column which is no distribution, or NULL. */
    const struct instance *(*find_instance)(const struct analysis *analysis, const struct row *row,
                                            const struct column *column);
    /* Adds to an array of struct portion, in the column's unit. */
    void (*list_portions)(const struct analysis *analysis, const struct row *row,
                          const struct column *column, GArray *portions);
};

#define MAX_MODULES 12

struct json_object;

struct subject {
    const char *name;  /* In rules. */
    const char *alias; /* Or NULL. */
    const char *key;   /* In JSON. */
    const char *title;
    const char *id_key; /* In JSON, if that is not "id". */
    const struct module *modules[MAX_MODULES + 1];
    unsigned needs; /* The evidence without which it has no row. */
    bool takes_no_rules;
    bool needs_every_row;  /* A rule passes over none for want of the figure. */
    bool lists_empty_rows; /* In the text, also those that have no instance. */
    bool has_named_gaps;   /* A gap may bear the name of one of its rows. */
    bool outlasts_gaps;    /* An instance of a hidden row may go on after the gap, with no event. */
    unsigned hiding_aspects; /* Whose gaps may hide a whole row. */

    /* Any function may be NULL. */
    void (*add_rows)(struct table *table); /* Those that no module has had a use for. */
    void (*identify)(struct row *row);
    char *(*describe_id)(const struct row *row); /* For a column of the text. */
    void (*add_json)(const struct row *row, struct text_buffer *json);
    /* The name by which a baseline knows a row of saved JSON, if that is not just its name. */
    char *(*name_saved_row)(const struct json_object *row);
    bool (*check_pattern)(const char *pattern, GError **error);
    /* Adds a hint for a rule that matches no row. */
    void (*advise)(const struct table *table, const char *pattern, GString *text);
};

struct table {
    const struct subject *subject;
    struct figures *figures;
    GPtrArray *rows; /* After figures_settle(). The most telling first. */

    /* The rest is private. */
    GPtrArray *all_rows;
    GPtrArray *indexed_rows;
    struct analysis *analyses[MAX_MODULES + 1];
    size_t row_size;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is declared. */
#define FOR_EACH_COLUMN(column, subject)                                                           \
    for (const struct module *const *module_ = (subject)->modules; *module_; module_++)            \
        for (const struct column *column = (*module_)->columns; column->name; column++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The name may be in either case. */
bool gauge_find(struct gauge *gauge, const struct subject *subject, const char *name);
/* The column that another names. NULL for NULL. */
const struct column *subject_find_column(const struct subject *subject, const char *name);
/* Counts and times add up, unless they are of one moment. Of anything else the worst is kept. */
enum pooling column_pooling(const struct column *column);
char *gauge_name(struct gauge gauge);
enum unit gauge_unit(struct gauge gauge);

struct histogram column_histogram(const struct column *column, const struct samples *samples);

/* The analysis whose module has the column. */
const struct analysis *table_analysis(const struct table *table, const struct column *column);

static inline void *row_part(const struct analysis *analysis, const struct row *row)
{
    return (char *)row->parts + analysis->part_offset;
}

static inline void *row_cell(const struct row *row, const struct column *column)
{
    return (char *)row_part(table_analysis(row->table, column), row) + column->offset;
}

/* A share that may shrink is a headroom, which can exceed the whole. */
static inline int64_t column_ceiling(const struct column *column)
{
    return column->unit == UNIT_SHARE && column->drift != MAY_SHRINK ? WHOLE_SHARE : UNBOUNDED;
}

/* The least that a figure can be. */
static inline int64_t column_floor(const struct column *column, enum statistic statistic)
{
    return column->flags & IS_SIGNED && statistic != STATISTIC_COUNT ? -UNBOUNDED : 0;
}

/* A value of the column's distribution, as users see it. */
static inline int64_t column_shown_value(const struct column *column, int64_t value)
{
    return column->flags & IS_NEGATED ? -value : value;
}

static inline enum statistic column_worst_statistic(const struct column *column)
{
    return column->flags & IS_NEGATED ? STATISTIC_MIN : STATISTIC_MAX;
}

static inline const char *row_label(const struct row *row)
{
    return row->label ? row->label : row->name;
}

/* Takes over the name and the label, which may be NULL. */
void row_set_name(struct row *row, char *name, char *label);

/* Its parts start zeroed, but for the numbers that start unknown. */
struct row *table_add_row(struct table *table, const void *entity,
                          const struct traced_machine *machine, const struct recording_span *span);

/* The place for the row of the entity with this index. It starts as NULL. */
static inline struct row **table_place(struct table *table, unsigned index)
{
    return (struct row **)array_place(table->indexed_rows, index);
}

#endif
