/*
 * Classes with the same name and the same columns share a table, as those of two boots do. Where
 * their columns differ, the second table is NAME#2, and the first is also called NAME#1.
 */
#include "output/arrow/event_tables.h"

#include "base/error.h"
#include "base/id_map.h"
#include "output/arrow/analysis_tables.h"
#include "output/arrow/event_columns.h"
#include "read/read_ahead.h"

#define NAMES_SHOWN 30

struct named_table {
    struct arrow_table *table;   /* NULL if it is not wanted, */
    struct arrow_column *layout; /* and then it only keeps its columns. */

    /* Events that wait to become rows, all of one class. */
    const struct event_columns *columns;
    size_t count;
    const struct event *events[EVENT_COLUMNS_MAX_ROWS];
};

struct tabled_class {
    struct event_columns *columns;
    struct named_table *table; /* NULL if it is not wanted. */
};

struct event_tables {
    const struct arrow_request *request;
    struct event_column_options options;
    GHashTable *by_name;
    GPtrArray *classes; /* By the plan's index. */
    GPtrArray *wanted;
    GPtrArray *waiting; /* The tables that may have events which are no rows yet. */
    struct loss_total lost;
    GError *error;
};

static void named_table_destroy(struct named_table *table)
{
    arrow_table_destroy(table->table);
    arrow_column_destroy(table->layout);
    g_free(table);
}

static void tabled_class_destroy(struct tabled_class *class)
{
    if (class && class->columns)
        event_columns_destroy(class->columns);
    g_free(class);
}

static bool may_be_wanted(const struct arrow_request *request, const char *class_name)
{
    if (!request->table)
        return true;
    g_autofree char *name = g_utf8_make_valid(class_name, -1);
    return g_str_has_prefix(request->table, name) &&
           (request->table[strlen(name)] == '\0' || request->table[strlen(name)] == '#');
}

bool event_tables_need_values(void *request, const struct event_plan *plan)
{
    return may_be_wanted(request, plan->name);
}

/* Takes the columns over. */
static struct named_table *add_table(struct event_tables *self, const char *base, unsigned number,
                                     const char *name, struct arrow_column *all)
{
    const char *wanted = self->request->table;
    g_autofree char *numbered = g_strdup_printf("%s#%u", base, number);
    struct named_table *table = g_new0(struct named_table, 1);
    g_hash_table_insert(self->by_name, g_strdup(name), table);
    if (wanted && g_str_equal(wanted, base) && number > 1)
        error_set(&self->error, ERROR_USAGE,
                  "the events '%s' do not all have the same fields; ask for '%s#1' and '%s'", base,
                  base, numbered);
    if (self->error || (wanted && !g_str_equal(wanted, name) && !g_str_equal(wanted, numbered)))
        table->layout = all;
    else
        table->table = arrow_table_create(self->request, name, all, &self->error);
    if (table->table)
        g_ptr_array_add(self->wanted, table);
    return table;
}

/* Takes the columns over. */
static struct named_table *find_table(struct event_tables *self, const char *class_name,
                                      struct arrow_column *all)
{
    g_autofree char *base = g_utf8_make_valid(class_name, -1);
    for (unsigned number = 1;; number++) {
        g_autofree char *name = number == 1 && !analysis_has_table(base)
                                    ? g_strdup(base)
                                    : g_strdup_printf("%s#%u", base, number);
        struct named_table *table = g_hash_table_lookup(self->by_name, name);
        if (!table)
            return add_table(self, base, number, name, all);
        if (arrow_columns_match(table->table ? table->table->all : table->layout, all)) {
            arrow_column_destroy(all);
            return table;
        }
    }
}

static struct tabled_class *tabled_class_create(struct event_tables *self,
                                                const struct event_plan *plan)
{
    struct tabled_class *class = g_new0(struct tabled_class, 1);
    if (self->error || !may_be_wanted(self->request, plan->name))
        return class;
    struct arrow_column *all;
    class->columns = event_columns_create(plan, &self->options, &all);
    struct named_table *table = find_table(self, plan->name, all);
    class->table = table->table ? table : NULL;
    return class;
}

static void make_rows(struct event_tables *self, struct named_table *table)
{
    if (table->count > 0 && !self->error) {
        event_columns_fill(table->columns, table->table, table->events, table->count);
        arrow_table_grow(table->table, table->count, &self->error);
    }
    table->count = 0;
}

static void take_events(struct event_tables *self, const struct event_run *run)
{
    for (size_t i = 0; i < run->count; i++) {
        const struct event *event = &run->events[i];
        if (run->places)
            event_run_prefetch(run, i);
        void **place = array_place(self->classes, event->plan->index);
        if (G_UNLIKELY(!*place))
            *place = tabled_class_create(self, event->plan);
        const struct tabled_class *class = *place;
        struct named_table *table = class->table;
        if (!table)
            continue;
        if (G_UNLIKELY(table->columns != class->columns ||
                       table->count == EVENT_COLUMNS_MAX_ROWS)) {
            if (!table->columns)
                g_ptr_array_add(self->waiting, table);
            make_rows(self, table);
            table->columns = class->columns;
        }
        table->events[table->count++] = event;
    }
    for (unsigned i = 0; i < self->waiting->len; i++) {
        struct named_table *table = self->waiting->pdata[i];
        make_rows(self, table);
        table->columns = NULL;
    }
    g_ptr_array_set_size(self->waiting, 0);
}

static void flush_tables(const struct event_tables *self)
{
    for (unsigned i = 0; i < self->wanted->len; i++)
        arrow_table_flush(((struct named_table *)self->wanted->pdata[i])->table);
}

static void declare_classes(struct event_tables *self, const struct schema *schema,
                            GPtrArray *names)
{
    AUTO(planner) planner = planner_create(NULL, NULL);
    struct trace_plan *trace = planner_add(planner, schema, NULL);
    for (unsigned i = 0; trace && i < schema->stream_classes->len; i++) {
        const struct stream_class *stream_class = schema->stream_classes->pdata[i];
        struct stream_plan *stream = trace_plan_stream(trace, &stream_class->id, NULL);
        for (unsigned j = 0; stream && j < stream_class->event_classes->len; j++) {
            const struct event_class *class = stream_class->event_classes->pdata[j];
            const struct event_plan *plan = stream_plan_event(stream, &class->id, NULL);
            if (!plan || self->wanted->len > 0)
                continue;
            tabled_class_destroy(tabled_class_create(self, plan));
            if (names->len < NAMES_SHOWN &&
                !g_ptr_array_find_with_equal_func(names, plan->name, g_str_equal, NULL))
                g_ptr_array_add(names, g_strdup(plan->name));
        }
    }
}

/* A class that is declared and never occurs has an empty table. */
static void declare_wanted_table(struct event_tables *self, const struct reader *reader)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) schemas = g_hash_table_new(NULL, NULL);
    const GPtrArray *origins = reader_origins(reader);
    for (unsigned i = 0; i < origins->len && self->wanted->len == 0; i++) {
        const struct stream_origin *origin = origins->pdata[i];
        if (g_hash_table_add(schemas, (void *)origin->schema))
            declare_classes(self, origin->schema, names);
    }
    if (self->error || self->wanted->len > 0 || self->request->is_optional)
        return;
    bool has_more = names->len == NAMES_SHOWN;
    g_ptr_array_add(names, NULL);
    g_autofree char *events = g_strjoinv(", ", (char **)names->pdata);
    g_autofree char *others = analysis_list_tables();
    error_set(&self->error, ERROR_USAGE,
              "there is no table '%s'. The trace declares the events %s%s. The analysis has %s",
              self->request->table, events, has_more ? " and more" : "", others);
}

static void count_loss(struct event_tables *self, struct filter *filter, const struct loss *loss)
{
    if (!loss->is_damage && filter_accepts_loss(filter, loss))
        loss_total_add(&self->lost, loss_amount(loss));
}

/* Another thread decodes meanwhile. Returns what ended the recording. */
static enum read_status read_rest_of_recording(struct event_tables *self,
                                               struct chosen_events *chosen)
{
    AUTO(read_ahead) ahead = read_ahead_create(chosen->reader);
    while (!self->error) {
        const struct event_run *run = read_ahead_next(ahead, &self->error);
        take_events(self, run);
        if (run->status > READ_LOSS)
            return run->status;
        if (run->status == READ_LOSS)
            count_loss(self, chosen->filter, &run->loss);
    }
    return READ_FAILED;
}

static void read_all(struct event_tables *self, struct chosen_events *chosen)
{
    bool may_read_ahead = filter_is_empty(chosen->filter) && !reader_is_live(chosen->reader) &&
                          !(chosen->load_map && load_map_follows_events(chosen->load_map));
    g_autofree struct event *events = g_new(struct event, CHOSEN_EVENTS_MAX);
    struct event_batch batch = {0};
    for (enum read_status status = READ_EVENT; status < READ_END && !self->error;) {
        struct event_run run = {.events = events};
        status = chosen_events_read(chosen, &batch, events, &run.count, &self->error);
        self->options.start_ns = filter_start_ns(chosen->filter, 0);
        take_events(self, &run);
        if (chosen->map_change)
            load_map_apply(chosen->load_map, g_steal_pointer(&chosen->map_change));
        if (status == READ_LOSS)
            count_loss(self, chosen->filter, reader_loss(chosen->reader));
        if (status == READ_EVENT && may_read_ahead) {
            event_batch_deinit(&batch);
            status = read_rest_of_recording(self, chosen);
        }
        if (status == READ_IDLE || status == READ_END)
            flush_tables(self);
    }
    event_batch_deinit(&batch);
}

bool event_tables_read(const struct arrow_request *request, struct chosen_events *chosen,
                       enum time_base time_base, struct report *report, GError **error)
{
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)named_table_destroy);
    g_autoptr(GPtrArray) classes =
        g_ptr_array_new_with_free_func((GDestroyNotify)tabled_class_destroy);
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    struct event_tables self = {request, {chosen->load_map, request->wants_labels, time_base, 0},
                                by_name, classes,
                                wanted,  waiting,
                                {0},     NULL};
    read_all(&self, chosen);
    if (!self.error && request->table && wanted->len == 0)
        declare_wanted_table(&self, chosen->reader);
    if (self.error) {
        g_propagate_error(error, self.error);
        return false;
    }
    g_autofree char *amount = loss_total_describe(self.lost);
    if (self.lost.gaps > 0)
        report_add(report, REPORT_WARNING, "%s; the table 'gaps' says where", amount);
    filter_conclude(chosen->filter, report);
    return true;
}
