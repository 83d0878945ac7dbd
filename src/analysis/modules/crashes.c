/* The fatal errors of each CPU. The first is told in full, since the others follow from it. */
#include "analysis/modules/subjects.h"
#include "analysis/tables/json.h"
#include "analysis/tables/text.h"
#include "analysis/tables/wording.h"

#include <inttypes.h>

struct fatal_errors {
    struct number count, first_at;
    const struct thread *thread;       /* Or NULL. */
    const struct interrupt *interrupt; /* Or NULL. */
    char *source;
    char *code;
    char *place; /* Of an exception, or NULL. */
};

static const struct column columns[] = {
    {"fatal_errors", "fatal_errors", CELL(fatal_errors, count), UNIT_COUNT,
     IS_FIRST_SEEN | IS_FAULT_COUNT, .title = "Fatal errors", .needs = HAS_FATAL_ERRORS,
     .aspects = OF_ASPECT(OBJECTS), .time = "fatal_error_at"},
    {"fatal_error_at", "fatal_error_at_ns", CELL(fatal_errors, first_at), UNIT_TIME,
     .title = "Fatal error at", .needs = HAS_FATAL_ERRORS},
    {0},
};

static char *read_name(const struct kernel_event *event, unsigned name_field, unsigned number_field)
{
    const struct value *name = kernel_event_value(event, name_field);
    return name->length > 0
               ? g_strndup(name->text, name->length)
               : g_strdup_printf("0x%" PRIx64, kernel_event_value(event, number_field)->u);
}

static void on_kernel_event(struct observer *observer, const struct kernel_event *event)
{
    if (event->kind != VOCAB_FATAL_ERROR)
        return;
    struct fatal_errors *crash = cpu_part(analysis_of(observer), event->cpu);
    if (crash->count.value++ > 0)
        return;
    crash->first_at.value = event->time_ns;
    crash->thread = event->thread;
    crash->interrupt = event->cpu->levels[event->cpu->depth].interrupt;
    crash->source = read_name(event, FATAL_ERROR_SOURCE_NAME, FATAL_ERROR_SOURCE);
    crash->code = read_name(event, FATAL_ERROR_CODE_NAME, FATAL_ERROR_CODE);
    if (kernel_event_value(event, FATAL_ERROR_PC)->u != 0)
        crash->place = read_name(event, FATAL_ERROR_AT, FATAL_ERROR_PC);
}

static void settle(struct analysis *analysis, struct row *row)
{
    row->is_alarming |= ((const struct fatal_errors *)row_part(analysis, row))->count.value > 0;
}

static char *describe_culprit(const struct fatal_errors *crash)
{
    g_autofree char *interrupt = crash->interrupt ? describe_interrupt(crash->interrupt) : NULL;
    return interrupt       ? g_strconcat("interrupt ", interrupt, NULL)
           : crash->thread ? describe_thread(crash->thread)
                           : g_strdup("-");
}

static void write_text(const struct analysis *analysis, const GPtrArray *rows,
                       struct output *output)
{
    static const char *const headings[] = {"at", "<in", "<source", "<code", "<where"};
    AUTO(grid) grid = grid_create_for(analysis->table);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        grid_add_column(grid, headings[i]);
    for (unsigned i = 0; i < rows->len; i++) {
        const struct row *row = rows->pdata[i];
        const struct fatal_errors *crash = row_part(analysis, row);
        if (crash->count.value == 0)
            continue;
        grid_add_row_name(grid, row, true);
        grid_add(grid, describe_time(analysis->figures, row->span, crash->first_at.value));
        grid_add(grid, describe_culprit(crash));
        grid_add(grid, g_strdup(crash->source));
        grid_add(grid, g_strdup(crash->code));
        grid_add(grid, g_strdup(crash->place ? crash->place : "-"));
    }
    grid_write(grid, "Fatal errors", output);
}

static void add_json(const struct analysis *analysis, const struct row *row,
                     struct text_buffer *json)
{
    const struct fatal_errors *crash = row_part(analysis, row);
    if (crash->count.value == 0)
        return;
    json_begin_object(json, "fatal_error");
    json_add_text(json, "source", crash->source);
    json_add_text(json, "code", crash->code);
    json_add_text(json, "where", crash->place);
    json_add_thread(json, "thread", crash->thread);
    json_end_object(json);
}

static void list_portions(const struct analysis *analysis, const struct row *row,
                          const struct column *column, GArray *portions)
{
    const struct fatal_errors *crash = row_part(analysis, row);
    if (column != columns || crash->count.value == 0)
        return;
    g_autofree char *culprit = describe_culprit(crash);
    struct portion portion = {g_strconcat(crash->source, ", ", crash->code, ", in ", culprit,
                                          crash->place ? ", " : NULL, crash->place, NULL),
                              1, NULL};
    g_array_append_val(portions, portion);
}

static void deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *part)
{
    struct fatal_errors *crash = part;
    g_free(crash->source);
    g_free(crash->code);
    g_free(crash->place);
}

const struct module crash_module = {
    .columns = columns,
    .part_size = sizeof(struct fatal_errors),
    .observer = {.kernel_event = on_kernel_event},
    .deinit_part = deinit_part,
    .settle = settle,
    .add_json = add_json,
    .write_text = write_text,
    .list_portions = list_portions,
};
