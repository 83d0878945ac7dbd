#include "output/print/event_printer.h"

#include "base/replace.h"
#include "output/print/print_plan.h"
#include "output/print/print_step.h"
#include "output/print/short_line.h"

#include <inttypes.h>

#define MAX_STAMP_LENGTH 128

enum stamp_kind {
    STAMP_USUAL, /* The wall time and the delta. */
    STAMP_OTHER_TEXT,
    STAMP_NUMBER,
};

struct event_printer {
    const struct print_options *options;
    GPtrArray *plans; /* By the index of the event plan. */
    struct time_writer time;
    enum stamp_kind stamp_kind;
};

struct event_printer *event_printer_create(const struct print_options *options)
{
    struct event_printer *printer = g_new0(struct event_printer, 1);
    printer->options = options;
    printer->plans = g_ptr_array_new_with_free_func((GDestroyNotify)print_plan_destroy);
    printer->time = (struct time_writer){.form = options->time_form, .is_gmt = options->is_gmt};
    if (options->style.format != FORMAT_TEXT)
        printer->stamp_kind = STAMP_NUMBER;
    else if (options->time_base != TIME_BASE_WALL || options->shows_cycles || options->hides_delta)
        printer->stamp_kind = STAMP_OTHER_TEXT;
    return printer;
}

void event_printer_destroy(struct event_printer *printer)
{
    g_ptr_array_unref(printer->plans);
    g_free(printer);
}

void event_printer_forget_classes(struct event_printer *printer)
{
    g_ptr_array_set_size(printer->plans, 0);
}

const char *event_printer_heading(const struct print_options *options)
{
    return options->style.format == FORMAT_CSV ? "time_ns,name,cpu,fields,context\n" : "";
}

static void add(struct print_plan *plan, const char *text)
{
    print_plan_add_text(plan, text, ESCAPE_NOTHING);
}

/* As in "host:process:(1234) ". */
static void plan_source(struct print_plan *plan, const struct schema *schema, enum escape escape)
{
    static const char *const names[] = {"hostname", "procname", "vpid"};
    bool has_any = false;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct env_entry *entry = schema_find_env(schema, names[i]);
        if (!entry)
            continue;
        g_autofree char *number = g_strdup_printf("(%" PRId64 ")", entry->number);
        add(plan, has_any ? ":" : "");
        print_plan_add_text(plan, entry->text ? entry->text : number, escape);
        has_any = true;
    }
    add(plan, has_any ? " " : "");
}

static void plan_text(struct print_plan *plan, const struct print_style *style,
                      const struct event_plan *event)
{
    plan_source(plan, event->stream->trace->schema, print_style_name_escape(style));
    add(plan, style->has_colour ? "\033[1;35m" : "");
    print_plan_add_text(plan, event->name, print_style_name_escape(style));
    add(plan, style->has_colour ? "\033[m: " : ": ");
    const char *separator = "";
    for (enum scope scope = SCOPE_PACKET_CONTEXT; scope <= SCOPE_PAYLOAD; scope++) {
        if (scope == SCOPE_EVENT_HEADER || !event->scopes[scope] ||
            !field_is_shown(event->scopes[scope]))
            continue;
        add(plan, separator);
        print_plan_add_field(plan, event->scopes[scope]);
        separator = ", ";
    }
    add(plan, "\n");
}

/* The contexts become one object. */
static void plan_contexts(struct print_plan *plan, const struct event_plan *event)
{
    size_t count =
        print_plan_add_members(plan, event->scopes[SCOPE_PACKET_CONTEXT], 0, event->stream->cpu);
    count = print_plan_add_members(plan, event->scopes[SCOPE_COMMON_CONTEXT], count, NULL);
    print_plan_add_members(plan, event->scopes[SCOPE_SPECIFIC_CONTEXT], count, NULL);
}

static void plan_json(struct print_plan *plan, const struct event_plan *event)
{
    add(plan, ",\"name\":\"");
    print_plan_add_text(plan, event->name, ESCAPE_JSON);
    add(plan, "\",\"cpu\":");
    if (event->stream->cpu)
        print_plan_add_field(plan, event->stream->cpu);
    else
        add(plan, "null");
    add(plan, ",\"fields\":{");
    print_plan_add_members(plan, event->scopes[SCOPE_PAYLOAD], 0, NULL);
    add(plan, "},\"context\":{");
    plan_contexts(plan, event);
    add(plan, "}}\n");
}

static void plan_csv(struct print_plan *plan, const struct event_plan *event)
{
    g_autoptr(GString) name = g_string_new(event->name);
    /* A spreadsheet would take such a cell for a formula. */
    if (name->len > 0 && strchr("=+-@", name->str[strspn(name->str, " ")]))
        g_string_prepend_c(name, '\'');
    const char *quote = strpbrk(name->str, ",;\"") ? "\"" : "";
    replace_text(name, "\"", "\"\"", 0);
    add(plan, ",");
    add(plan, quote);
    print_plan_add_text(plan, name->str, ESCAPE_CONTROLS);
    add(plan, quote);
    add(plan, ",");
    if (event->stream->cpu)
        print_plan_add_field(plan, event->stream->cpu);
    add(plan, ",\"{");
    print_plan_add_members(plan, event->scopes[SCOPE_PAYLOAD], 0, NULL);
    add(plan, "}\",\"{");
    plan_contexts(plan, event);
    add(plan, "}\"\n");
}

static const struct print_plan *make_plan(struct event_printer *printer,
                                          const struct event_plan *event)
{
    const struct print_style *style = &printer->options->style;
    struct print_plan *plan = print_plan_create(style, event);
    if (printer->options->is_short)
        short_line_plan(plan, style, event);
    else if (style->format == FORMAT_TEXT)
        plan_text(plan, style, event);
    else if (style->format == FORMAT_JSONL)
        plan_json(plan, event);
    else
        plan_csv(plan, event);
    print_plan_finish(plan);
    if (event->index >= printer->plans->len)
        g_ptr_array_set_size(printer->plans, (int)event->index + 1);
    printer->plans->pdata[event->index] = plan;
    return plan;
}

static inline char *put_text(char *at, const char *text)
{
    return mempcpy(at, text, strlen(text));
}

static char *put_odd_delta(char *at, const struct print_options *options, const struct event *event,
                           struct print_history history)
{
    if (!history.has_previous)
        return put_text(at, options->shows_cycles ? "+????????????" : "+?.?????????");
    if (options->shows_cycles)
        return put_padded(put_text(at, "+"), event->cycles - history.previous_cycles, 10, 12);
    int64_t delta_ns = (int64_t)((uint64_t)event->time_ns - (uint64_t)history.previous_ns);
    return put_seconds(put_text(at, delta_ns < 0 ? "" : "+"), delta_ns);
}

__attribute__((always_inline)) static inline char *put_stamp(struct event_printer *printer,
                                                             char *at, const struct event *event,
                                                             const struct print_history *history,
                                                             enum stamp_kind kind)
{
    const struct print_options *options = printer->options;
    int64_t time_ns = kind == STAMP_USUAL
                          ? event->time_ns
                          : time_in_base(options->time_base, event->time_ns,
                                         event->plan->stream->clock_offset_ns, history->start_ns);
    if (kind == STAMP_NUMBER) {
        if (options->style.format == FORMAT_JSONL)
            at = put_text(at, "{\"time_ns\":");
        return put_signed(at, time_ns);
    }
    uint64_t delta_ns = (uint64_t)event->time_ns - (uint64_t)history->previous_ns;
    bool shows_cycles = kind != STAMP_USUAL && options->shows_cycles;
    *at++ = '[';
    at = shows_cycles ? put_padded(at, event->cycles, 10, 20)
                      : put_time(&printer->time, at, time_ns);
    if (kind != STAMP_USUAL && options->hides_delta)
        return put_text(at, "] ");
    if (G_UNLIKELY(delta_ns >= NS_PER_S || !history->has_previous || shows_cycles))
        at = put_odd_delta(put_text(at, "] ("), options, event, *history);
    else if (delta_ns >= 1000000)
        at = put_nine_digits(put_text(at, "] (+0."), (uint32_t)delta_ns);
    else
        at = put_six_digits(put_text(at, "] (+0.000"), (uint32_t)delta_ns);
    return put_text(at, ") ");
}

static inline const struct print_plan *find_plan(struct event_printer *printer,
                                                 const struct event_plan *event)
{
    const struct print_plan *plan =
        event->index < printer->plans->len ? printer->plans->pdata[event->index] : NULL;
    return G_LIKELY(plan) ? plan : make_plan(printer, event);
}

static char *put_short_stamp(struct event_printer *printer, char *at, const struct event *event,
                             const struct print_history *history)
{
    const struct print_options *options = printer->options;
    if (options->shows_cycles)
        return put_text(put_unsigned(at, event->cycles), " ");
    int64_t time_ns = time_in_base(options->time_base, event->time_ns,
                                   event->plan->stream->clock_offset_ns, history->start_ns);
    return put_text(put_time(&printer->time, at, time_ns) - strlen("nnn"), " "); /* Microseconds. */
}

static void print_short(struct event_printer *printer, const struct event *event,
                        const struct print_history *history, struct text_buffer *buffer)
{
    size_t start = text_buffer_size(buffer);
    char *at = text_buffer_reserve(buffer, MAX_STAMP_LENGTH);
    buffer->at = event_has_time(event) ? put_short_stamp(printer, at, event, history) : at;
    print_plan_run(find_plan(printer, event->plan), event, event->values, buffer);
    short_line_join(buffer, start);
}

void event_printer_print(struct event_printer *printer, const struct event *events, size_t count,
                         struct print_history *history, struct text_buffer *buffer)
{
    if (printer->options->is_short) {
        for (size_t i = 0; i < count; i++)
            print_short(printer, &events[i], history, buffer);
        return;
    }
    /* Copies, which the compiler knows that no character stored can change. */
    enum stamp_kind kind = printer->stamp_kind;
    struct print_history recent = *history;
    for (const struct event *event = events; event < events + count; event++) {
        const struct print_plan *plan = find_plan(printer, event->plan);
        char *at = text_buffer_reserve(buffer, MAX_STAMP_LENGTH + plan->room);
        if (G_LIKELY(event_has_time(event))) {
            struct print_history before = recent;
            print_history_add(&recent, event);
            at = G_LIKELY(kind == STAMP_USUAL) ? put_stamp(printer, at, event, &before, STAMP_USUAL)
                                               : put_stamp(printer, at, event, &before, kind);
        } else if (printer->options->style.format == FORMAT_JSONL) {
            at = put_text(at, "{\"time_ns\":null");
        }
        buffer->at = print_steps_run(plan, event, event->values, buffer, at);
    }
    *history = recent;
}
