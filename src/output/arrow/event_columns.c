/* Columns are filled one at a time, so that each loop does one thing to many rows. */
#include "output/arrow/event_columns.h"

#include "output/print/print_plan.h"

#define MAX_ROWS EVENT_COLUMNS_MAX_ROWS

enum source_kind {
    SOURCE_FIELD,
    SOURCE_LABEL,
    SOURCE_SYMBOL,
    SOURCE_TIME,
    SOURCE_CPU,
    SOURCE_RECORDING,
};

/* Where a column's values come from. Its children are those of the column. */
struct column_source {
    enum source_kind kind;
    const struct field *field;
    GPtrArray *children;
};

struct event_columns {
    const struct event_plan *plan;
    const struct event_column_options *options;
    struct column_source *root;
};

/* A struct, list or table, while it gets its children. */
struct parent {
    const struct event_columns *columns;
    struct column_source *source;
    struct arrow_column *column;
    GHashTable *names;
};

static void column_source_destroy(struct column_source *source)
{
    g_ptr_array_unref(source->children);
    g_free(source);
}

static struct column_source *column_source_create(enum source_kind kind, const struct field *field)
{
    struct column_source *source = g_new(struct column_source, 1);
    *source = (struct column_source){
        kind, field, g_ptr_array_new_with_free_func((GDestroyNotify)column_source_destroy)};
    return source;
}

static struct parent add_column(const struct parent *parent, enum source_kind kind,
                                const struct field *field, enum arrow_type type, const char *name)
{
    struct parent child = {parent->columns, column_source_create(kind, field),
                           arrow_column_create(type, name), NULL};
    g_ptr_array_add(parent->source->children, child.source);
    arrow_column_adopt(parent->column, child.column, parent->names);
    return child;
}

static const struct field *inside_optionals(const struct field *field)
{
    return field->type->kind == TYPE_OPTIONAL ? inside_optionals(field->children) : field;
}

static bool has_shown_member(const struct field *field)
{
    for (size_t i = 0; i < field->child_count; i++) {
        if (field_is_shown(&field->children[i]))
            return true;
    }
    return false;
}

/* Parquet and most query engines have no unions and no empty structs. */
static enum arrow_type type_of(const struct field *field)
{
    const struct type *type = field->type;
    unsigned bits = type->extent == EXTENT_FIXED ? type->size_bits : 64;
    switch (type->kind) {
    case TYPE_BOOLEAN:
        return ARROW_BOOLEAN;
    case TYPE_FLOAT:
        return bits == 64 ? ARROW_FLOAT64 : ARROW_FLOAT32;
    case TYPE_STRING:
        return ARROW_TEXT;
    case TYPE_BLOB:
        return ARROW_BINARY;
    case TYPE_ARRAY:
        return ARROW_LIST;
    case TYPE_STRUCT:
        return has_shown_member(field) ? ARROW_STRUCT : ARROW_BOOLEAN;
    case TYPE_VARIANT:
        return ARROW_STRUCT;
    default:
        return (type->is_signed ? ARROW_INT8 : ARROW_UINT8) + (bits > 8) + (bits > 16) +
               (bits > 32);
    }
}

static void add_members(const struct parent *parent, const struct field *field);

static void add_field(const struct parent *parent, const struct field *field, const char *name)
{
    const struct field *content = inside_optionals(field);
    struct parent child = add_column(parent, SOURCE_FIELD, field, type_of(content), name);
    if (child.column->type < ARROW_LIST)
        return;
    g_autoptr(GHashTable) names = arrow_names_create();
    child.names = names;
    if (content->type->kind == TYPE_STRUCT)
        add_members(&child, content);
    if (content->type->kind == TYPE_ARRAY)
        add_field(&child, content->children, "item");
    for (size_t i = 0; content->type->kind == TYPE_VARIANT && i < content->child_count; i++)
        add_field(&child, &content->children[i], content->children[i].name ?: "option");
}

static void add_sibling(const struct parent *parent, enum source_kind kind,
                        const struct field *field, const char *suffix)
{
    g_autofree char *name = g_strconcat(field->name, suffix, NULL);
    add_column(parent, kind, field, ARROW_TEXT, name);
}

static void add_members(const struct parent *parent, const struct field *field)
{
    const struct event_columns *columns = parent->columns;
    for (size_t i = 0; field && i < field->child_count; i++) {
        const struct field *member = &field->children[i];
        if (member == columns->plan->stream->cpu || !field_is_shown(member))
            continue;
        add_field(parent, member, member->name);
        if (columns->options->load_map && field_is_address(columns->plan, member))
            add_sibling(parent, SOURCE_SYMBOL, member, "_symbol");
        if (columns->options->has_labels && member->type->mapping_count > 0)
            add_sibling(parent, SOURCE_LABEL, member, "_label");
    }
}

struct event_columns *event_columns_create(const struct event_plan *plan,
                                           const struct event_column_options *options,
                                           struct arrow_column **all)
{
    static const enum scope scopes[] = {SCOPE_PAYLOAD, SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT,
                                        SCOPE_SPECIFIC_CONTEXT};
    struct event_columns *columns = g_new(struct event_columns, 1);
    *columns = (struct event_columns){plan, options, column_source_create(SOURCE_FIELD, NULL)};
    *all = arrow_column_create(ARROW_STRUCT, "");
    g_autoptr(GHashTable) names = arrow_names_create();
    const struct parent table = {columns, columns->root, *all, names};
    add_column(&table, SOURCE_TIME, NULL, ARROW_INT64, "time_ns");
    add_column(&table, SOURCE_CPU, NULL, ARROW_INT64, "cpu");
    add_column(&table, SOURCE_RECORDING, NULL, ARROW_INT32, "recording");
    for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++)
        add_members(&table, plan->scopes[scopes[i]]);
    return columns;
}

void event_columns_destroy(struct event_columns *columns)
{
    column_source_destroy(columns->root);
    g_free(columns);
}

/* The rows that one call fills. */
struct row_sources {
    const struct event_columns *columns;
    const struct event *const *events;
    const struct value *const *frames; /* NULL for a row that is null. */
    size_t count;
    bool has_nulls;
};

static void fill_field(const struct column_source *source, const struct field *field,
                       struct arrow_column *column, const struct row_sources *rows);

static void fill_numbers(const struct field *field, struct arrow_column *column,
                         const struct row_sources *rows)
{
    uint64_t numbers[MAX_ROWS];
    uint32_t slot = field->slot;
    for (size_t i = 0; i < rows->count; i++)
        numbers[i] = rows->frames[i] ? rows->frames[i][slot].u : 0;
    for (size_t i = 0;
         field->type->kind == TYPE_FLOAT && field->type->size_bits == 16 && i < rows->count; i++) {
        union {
            float real;
            uint32_t bits;
        } single = {(float)field_real(field, &(struct value){.u = numbers[i]})};
        numbers[i] = single.bits;
    }
    arrow_column_add_numbers(column, numbers, rows->count);
}

static void fill_bytes(const struct field *field, struct arrow_column *column,
                       const struct row_sources *rows)
{
    static const struct value absent;
    for (size_t i = 0; i < rows->count; i++) {
        const struct value *value = rows->frames[i] ? &rows->frames[i][field->slot] : &absent;
        arrow_column_add_bytes(column, value->text, value->length);
    }
}

static void fill_lists(const struct column_source *source, const struct field *field,
                       struct arrow_column *column, const struct row_sources *rows)
{
    const struct event *events[MAX_ROWS];
    const struct value *frames[MAX_ROWS];
    struct value scratch[MAX_ROWS];
    struct row_sources elements = {rows->columns, events, frames, 0, false};
    for (size_t i = 0; i < rows->count; i++) {
        const struct value *list = rows->frames[i] ? &rows->frames[i][field->slot] : NULL;
        uint64_t length = list ? list->length : 0;
        arrow_column_add_numbers(column, &length, 1);
        for (uint64_t j = 0; j < length; j++) {
            events[elements.count] = rows->events[i];
            /* An element with no values has no frame, and is not null for that. */
            frames[elements.count] =
                field_element(field, list, j, &scratch[elements.count]) ?: scratch;
            if (++elements.count < MAX_ROWS)
                continue;
            fill_field(source, source->field, arrow_column_child(column, 0), &elements);
            elements.count = 0;
        }
    }
    fill_field(source, source->field, arrow_column_child(column, 0), &elements);
}

/* The rows in which `choice`, a variant or an optional, has another value become null. */
static void fill_chosen(const struct column_source *source, const struct field *field,
                        struct arrow_column *column, const struct row_sources *rows,
                        const struct field *choice, uint64_t wanted)
{
    const struct value *frames[MAX_ROWS];
    for (size_t i = 0; i < rows->count; i++)
        frames[i] =
            rows->frames[i] && rows->frames[i][choice->slot].u == wanted ? rows->frames[i] : NULL;
    fill_field(source, field, column,
               &(struct row_sources){rows->columns, rows->events, frames, rows->count, true});
}

/* A value may have several labels, or none. */
static void add_labels(const struct field *field, struct arrow_column *column, uint64_t value)
{
    const char *first = NULL;
    g_autofree char *all = NULL;
    for (size_t i = 0; i < field->type->mapping_count; i++) {
        const struct mapping *mapping = &field->type->mappings[i];
        if (!field_has_mapping(field, mapping, value))
            continue;
        g_autofree char *earlier = all;
        all = first ? g_strconcat(earlier ?: first, "|", mapping->label, NULL) : NULL;
        first = first ?: mapping->label;
    }
    arrow_column_add_text(column, all ?: first);
}

static void fill(const struct column_source *source, struct arrow_column *column,
                 const struct row_sources *rows)
{
    const struct field *field = source->field;
    if (source->kind == SOURCE_FIELD) {
        fill_field(source, field, column, rows);
        return;
    }
    for (size_t i = 0; i < rows->count; i++) {
        if (!rows->frames[i])
            arrow_column_add_text(column, NULL);
        else if (source->kind == SOURCE_LABEL)
            add_labels(field, column, rows->frames[i][field->slot].u);
        else
            arrow_column_add_text(column, load_map_describe(rows->columns->options->load_map,
                                                            rows->events[i],
                                                            rows->frames[i][field->slot].u));
    }
}

static void fill_members(const struct column_source *source, const struct field *field,
                         struct arrow_column *column, const struct row_sources *rows)
{
    for (size_t i = 0; column->type == ARROW_BOOLEAN && i < rows->count; i++)
        arrow_column_add_numbers(column, &(uint64_t){true}, 1);
    if (column->type == ARROW_STRUCT)
        column->length += rows->count;
    for (unsigned i = 0; i < source->children->len; i++) {
        const struct column_source *child = source->children->pdata[i];
        if (field->type->kind == TYPE_VARIANT)
            fill_chosen(child, child->field, arrow_column_child(column, i), rows, field, i);
        else
            fill(child, arrow_column_child(column, i), rows);
    }
}

static void fill_field(const struct column_source *source, const struct field *field,
                       struct arrow_column *column, const struct row_sources *rows)
{
    enum type_kind kind = field->type->kind;
    if (kind == TYPE_OPTIONAL) {
        fill_chosen(source, field->children, column, rows, field, true);
        return;
    }
    for (size_t i = 0; rows->has_nulls && i < rows->count; i++) {
        if (!rows->frames[i])
            arrow_column_set_null(column, column->length + i);
    }
    if (kind == TYPE_STRUCT || kind == TYPE_VARIANT)
        fill_members(source, field, column, rows);
    else if (kind == TYPE_ARRAY)
        fill_lists(source->children->pdata[0], field, column, rows);
    else if (kind == TYPE_STRING || kind == TYPE_BLOB)
        fill_bytes(field, column, rows);
    else
        fill_numbers(field, column, rows);
}

static void fill_place(enum source_kind kind, struct arrow_column *column,
                       const struct row_sources *rows)
{
    const struct event_column_options *options = rows->columns->options;
    const struct stream_plan *stream = rows->columns->plan->stream;
    uint64_t numbers[MAX_ROWS];
    for (size_t i = 0; i < rows->count; i++) {
        const struct event *event = rows->events[i];
        numbers[i] = kind == SOURCE_CPU ? event->packet->cpu
                     : kind == SOURCE_RECORDING
                         ? event->packet->origin->recording
                         : time_in_base(options->time_base, event->time_ns, stream->clock_offset_ns,
                                        options->start_ns);
    }
    bool is_null = kind == SOURCE_CPU ? !stream->cpu : kind == SOURCE_TIME && !stream->class->clock;
    for (size_t i = 0; is_null && i < rows->count; i++)
        arrow_column_set_null(column, column->length + i);
    arrow_column_add_numbers(column, numbers, rows->count);
}

void event_columns_fill(const struct event_columns *columns, struct arrow_table *table,
                        const struct event *const *events, size_t count)
{
    static const struct value no_values;
    const struct value *of_events[MAX_ROWS];
    const struct value *of_packets[MAX_ROWS];
    for (size_t i = 0; i < count; i++) {
        of_events[i] = events[i]->values ?: &no_values;
        of_packets[i] = events[i]->packet->values ?: &no_values;
    }
    for (unsigned i = 0; i < table->chosen->len; i++) {
        unsigned index = arrow_table_chosen(table, i);
        const struct column_source *source = columns->root->children->pdata[index];
        bool is_of_packet = source->field && source->field->scope <= SCOPE_PACKET_CONTEXT;
        struct row_sources rows = {columns, events, is_of_packet ? of_packets : of_events, count,
                                   false};
        if (source->field)
            fill(source, arrow_column_child(table->all, index), &rows);
        else
            fill_place(source->kind, arrow_column_child(table->all, index), &rows);
    }
}
