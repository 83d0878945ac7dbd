#include "output/print/short_line.h"

#include "base/heap.h"
#include "output/print/format_piece.h"

/* The scheduler's events have the most fields, and are the most common. */
static const struct brief {
    const char *event;
    const char *title;
    const char *parts[8]; /* In turn a text and a field's name. */
} briefs[] = {
    {"sched_switch", NULL, {" ", "prev_comm", " -> ", "next_comm", ", was ", "prev_reason"}},
    {"sched_switch", NULL, {" ", "prev_comm", " -> ", "next_comm"}},
    {"sched_waking", NULL, {" ", "comm"}},
    {"sched_wakeup", NULL, {" ", "comm"}},
    {"sched_process_fork", NULL, {" ", "child_comm", " tid=", "child_tid"}},
    {"lttng_statedump_process_state", "thread", {" ", "name", " tid=", "tid"}},
    {"irq_handler_exit", NULL, {" irq=", "irq"}},
    {"lock_wait", NULL, {" ", "comm", " for ", "lock_name", ", held by ", "owner_comm"}},
    {"lttng_ust_cyg_profile:func_entry", "entry", {NULL}},
    {"lttng_ust_cyg_profile:func_exit", "exit", {NULL}},
};

struct bare_printer {
    struct field_printer printer;
    const struct field *field;
};

static void print_bare(struct field_printer *printer, const struct event *event,
                       G_GNUC_UNUSED const struct value *frame, struct text_buffer *buffer)
{
    const struct field *field = ((struct bare_printer *)printer)->field;
    const struct value *value = event_value(event, field);
    if (field->type->kind == TYPE_STRING) {
        format_append_safely(buffer, value->text, value->length);
    } else if (!format_labels(buffer, field, value->u)) {
        char *at = text_buffer_reserve(buffer, MAX_NUMBER_LENGTH);
        buffer->at = field->type->is_signed ? put_signed(at, value->i) : put_unsigned(at, value->u);
    }
}

/* An enumeration goes by its label alone, and a text that is a name has no quotes. */
static void add_value(struct print_plan *plan, const struct field *field, bool is_name)
{
    const struct type *type = field->type;
    bool is_bare = (type->kind == TYPE_INTEGER && type->mapping_count > 0) ||
                   (type->kind == TYPE_STRING && is_name);
    if (!is_bare || type->hints.format || type->hints.printers) {
        print_plan_add_field(plan, field);
        return;
    }
    struct bare_printer *bare = g_new(struct bare_printer, 1);
    *bare = (struct bare_printer){{print_bare, (void (*)(struct field_printer *))g_free}, field};
    print_plan_add_printer(plan, field, &bare->printer);
}

static const struct brief *find_brief(const struct event_plan *event)
{
    for (const struct brief *brief = briefs; brief < briefs + G_N_ELEMENTS(briefs); brief++) {
        bool fits = g_str_equal(brief->event, event->name);
        for (const char *const *part = brief->parts; fits && *part; part += 2)
            fits = event_plan_find(event, part[1]) != NULL;
        if (fits)
            return brief;
    }
    return NULL;
}

static void add_payload(struct print_plan *plan, const struct print_style *style,
                        const struct event_plan *event)
{
    const struct field *payload = event->scopes[SCOPE_PAYLOAD];
    struct field_printer *printer =
        payload && style->find_printer ? style->find_printer(style, event, payload) : NULL;
    if (printer) {
        print_plan_add_text(plan, " ", ESCAPE_NOTHING);
        print_plan_add_printer(plan, payload, printer);
        return;
    }
    for (size_t i = 0; payload && i < payload->child_count; i++) {
        const struct field *member = &payload->children[i];
        if (!field_is_shown(member))
            continue;
        print_plan_add_text(plan, " ", ESCAPE_NOTHING);
        print_plan_add_text(plan, member->name, ESCAPE_CONTROLS);
        print_plan_add_text(plan, "=", ESCAPE_NOTHING);
        add_value(plan, member, false);
    }
}

/* The recorder puts the name of a function or a span there. */
static void add_call_name(struct print_plan *plan, const struct event_plan *event)
{
    const struct field *context = event->scopes[SCOPE_SPECIFIC_CONTEXT];
    for (size_t i = 0; context && i < context->child_count; i++) {
        if (g_str_equal(context->children[i].name, "name")) {
            print_plan_add_text(plan, " ", ESCAPE_NOTHING);
            add_value(plan, &context->children[i], true);
        }
    }
}

void short_line_plan(struct print_plan *plan, const struct print_style *style,
                     const struct event_plan *event)
{
    const struct brief *brief = find_brief(event);
    if (event->stream->cpu) {
        print_plan_add_text(plan, "[", ESCAPE_NOTHING);
        print_plan_add_field(plan, event->stream->cpu);
        print_plan_add_text(plan, "] ", ESCAPE_NOTHING);
    }
    print_plan_add_text(plan, style->has_colour ? "\033[1;35m" : "", ESCAPE_NOTHING);
    print_plan_add_text(plan, brief && brief->title ? brief->title : event->name, ESCAPE_CONTROLS);
    print_plan_add_text(plan, style->has_colour ? "\033[m:" : ":", ESCAPE_NOTHING);
    if (brief && brief->parts[0]) {
        for (const char *const *part = brief->parts; *part; part += 2) {
            print_plan_add_text(plan, part[0], ESCAPE_NOTHING);
            add_value(plan, event_plan_find(event, part[1]), true);
        }
    } else {
        if (brief)
            add_call_name(plan, event);
        add_payload(plan, style, event);
    }
    print_plan_add_text(plan, "\n", ESCAPE_NOTHING);
}

void short_line_join(struct text_buffer *buffer, size_t start)
{
    size_t size = text_buffer_size(buffer) - start - 1;
    if (!memchr(buffer->start + start, '\n', size))
        return;
    g_autofree char *line = heap_copy(buffer->start + start, size);
    buffer->at = buffer->start + start;
    for (size_t i = 0; i < size; i++)
        text_buffer_append(buffer, line[i] == '\n' ? "\\n" : &line[i], line[i] == '\n' ? 2 : 1);
    text_buffer_add(buffer, "\n");
}
