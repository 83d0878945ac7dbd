#include "output/print/print_plan.h"

#include "base/digits.h"
#include "ctf/decode/bits.h"
#include "output/print/print_step.h"

struct print_plan *print_plan_create(const struct print_style *style,
                                     const struct event_plan *event)
{
    struct print_plan *plan = g_new0(struct print_plan, 1);
    plan->style = style;
    plan->event = event;
    plan->steps = g_array_new(false, false, sizeof(struct print_step));
    plan->quote = style->format == FORMAT_CSV ? "\"\"" : "\"";
    plan->string_escape = style->format == FORMAT_CSV     ? ESCAPE_JSON_IN_CSV
                          : style->format == FORMAT_JSONL ? ESCAPE_JSON
                          : style->is_for_terminal        ? ESCAPE_TERMINAL_STRING
                                                          : ESCAPE_STRING;
    text_buffer_reserve(&plan->pending, 0);
    return plan;
}

void print_plan_destroy(struct print_plan *plan)
{
    if (!plan)
        return;
    for (unsigned i = 0; i < plan->steps->len; i++) {
        struct print_step *step = &g_array_index(plan->steps, struct print_step, i);
        g_clear_pointer(&step->children, g_ptr_array_unref);
        if (step->printer)
            step->printer->destroy(step->printer);
    }
    g_array_unref(plan->steps);
    g_free(plan->pending.start);
    g_free(plan);
}

enum escape print_style_name_escape(const struct print_style *style)
{
    return style->is_for_terminal ? ESCAPE_CONTROLS : ESCAPE_NOTHING;
}

void print_plan_add_text(struct print_plan *plan, const char *text, enum escape escape)
{
    escape_add(&plan->pending, text, escape);
}

static void add(struct print_plan *plan, const char *text)
{
    text_buffer_add(&plan->pending, text);
}

static bool is_text(const struct print_plan *plan)
{
    return plan->style->format == FORMAT_TEXT;
}

/* The result is valid until the next step is added. */
static struct print_step *add_step(struct print_plan *plan, enum step_kind kind,
                                   const struct field *field)
{
    const char *text = plan->pending.start;
    size_t length = text_buffer_size(&plan->pending);
    plan->pending.at = plan->pending.start;
    plan->room += length + MAX_NUMBER_LENGTH;
    for (;; text += STEP_TEXT_SIZE, length -= STEP_TEXT_SIZE) {
        struct print_step step = {
            .kind = length > STEP_TEXT_SIZE ? STEP_TEXT_ONLY : kind,
            .text_length = (uint32_t)MIN(length, STEP_TEXT_SIZE),
            .field = field,
            .slot = field ? field->slot : 0,
            .is_in_packet = field && field->frame == FRAME_PACKET,
        };
        memcpy(step.text, text, step.text_length);
        g_array_append_val(plan->steps, step);
        if (length <= STEP_TEXT_SIZE)
            return &g_array_index(plan->steps, struct print_step, plan->steps->len - 1);
    }
}

void print_plan_finish(struct print_plan *plan)
{
    add_step(plan, STEP_END, NULL);
    plan->first_step = &g_array_index(plan->steps, struct print_step, 0);
}

bool field_is_address(const struct event_plan *event, const struct field *field)
{
    static const char *const names[] = {"ip", "pc", "addr", "address", "call_site", NULL};
    const struct type *type = field->type;
    if (type->kind != TYPE_INTEGER || type->size_bits < 16 || type->mapping_count > 0)
        return false;
    /* An importer that was given the executable has put the answer in a field of its own. */
    const struct field *code = event_plan_find(event, "code");
    if (code && code->type->kind == TYPE_STRING &&
        schema_find_env(event->stream->trace->schema, "converter"))
        return false;
    return type->display_base == 16 || (field->name && g_strv_contains(names, field->name));
}

static bool is_address(const struct print_plan *plan, const struct field *field)
{
    return plan->style->describe_address && field_is_address(plan->event, field);
}

static void add_digits(struct print_plan *plan, const struct field *field)
{
    const struct type *type = field->type;
    unsigned size = type->extent == EXTENT_FIXED ? type->size_bits : 64;
    unsigned base = !is_text(plan) ? 10 : type->kind == TYPE_BIT_ARRAY ? 16 : type->display_base;
    /* A negative number shows as many whole digits as its field needs. */
    if (base == 16) {
        add(plan, "0x");
        add_step(plan, STEP_HEX, field)->mask = bits_mask((size + 3) / 4 * 4);
    } else if (base == 8) {
        add(plan, "0");
        add_step(plan, STEP_OCTAL, field)->mask = bits_mask(MIN((size + 2) / 3 * 3, 64));
    } else if (base == 2) {
        add(plan, "0b");
        add_step(plan, STEP_BINARY, field)->mask = bits_mask(size);
    } else {
        add_step(plan, type->is_signed ? STEP_SIGNED : STEP_UNSIGNED, field);
    }
}

static void add_integer(struct print_plan *plan, const struct field *field)
{
    const struct type *type = field->type;
    if (type->mapping_count == 0 || !is_text(plan)) {
        add_digits(plan, field);
        if (is_text(plan) && is_address(plan, field))
            add_step(plan, STEP_ADDRESS, field);
        return;
    }
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < type->mapping_count; i++) {
        struct text_buffer label = {0};
        text_buffer_add(&label, "\"");
        escape_add(&label, type->mappings[i].label, plan->string_escape);
        text_buffer_append(&label, "\"", 2);
        g_ptr_array_add(labels, label.start);
    }
    add(plan, "( ");
    add_step(plan, STEP_LABELS, field)->children = labels;
    add(plan, " : container = ");
    add_digits(plan, field);
    add(plan, " )");
}

static void add_name(struct print_plan *plan, const char *name, const char *suffix)
{
    if (is_text(plan)) {
        add(plan, plan->style->has_colour ? "\033[36m" : "");
        print_plan_add_text(plan, name, print_style_name_escape(plan->style));
        add(plan, plan->style->has_colour ? "\033[m = " : " = ");
        return;
    }
    add(plan, plan->quote);
    print_plan_add_text(plan, name, plan->string_escape);
    add(plan, suffix);
    add(plan, plan->quote);
    add(plan, ":");
}

size_t print_plan_add_members(struct print_plan *plan, const struct field *field, size_t count,
                              const struct field *left_out)
{
    for (size_t i = 0; field && i < field->child_count; i++) {
        const struct field *member = &field->children[i];
        if (member == left_out || !field_is_shown(member))
            continue;
        add(plan, count++ > 0 ? "," : "");
        add(plan, is_text(plan) ? " " : "");
        add_name(plan, member->name, "");
        print_plan_add_field(plan, member);
        if (!is_text(plan) && is_address(plan, member)) {
            add(plan, ",");
            add_name(plan, member->name, "_symbol");
            add_step(plan, STEP_ADDRESS, member);
        }
    }
    return count;
}

static struct print_plan *plan_child(const struct print_plan *parent, const char *before,
                                     const struct field *field, const char *after)
{
    struct print_plan *plan = print_plan_create(parent->style, parent->event);
    add(plan, before);
    if (field)
        print_plan_add_field(plan, field);
    add(plan, after);
    print_plan_finish(plan);
    return plan;
}

static GPtrArray *new_plan_list(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)print_plan_destroy);
}

static void add_array(struct print_plan *plan, const struct field *field)
{
    GPtrArray *children = new_plan_list();
    g_ptr_array_add(children, plan_child(plan, is_text(plan) ? "] = " : "", field->children, ""));
    add(plan, "[");
    add_step(plan, STEP_ARRAY, field)->children = children;
    add(plan, is_text(plan) ? " ]" : "]");
}

static void add_choice(struct print_plan *plan, const struct field *field)
{
    GPtrArray *children = new_plan_list();
    if (field->type->kind == TYPE_OPTIONAL)
        g_ptr_array_add(children, plan_child(plan, is_text(plan) ? "<none>" : "null", NULL, ""));
    for (size_t i = 0; i < field->child_count; i++)
        g_ptr_array_add(children, plan_child(plan, is_text(plan) ? "{ " : "", &field->children[i],
                                             is_text(plan) ? " }" : ""));
    add_step(plan, STEP_CHOICE, field)->children = children;
}

void print_plan_add_printer(struct print_plan *plan, const struct field *field,
                            struct field_printer *printer)
{
    add_step(plan, STEP_CUSTOM, field)->printer = printer;
}

void print_plan_add_field(struct print_plan *plan, const struct field *field)
{
    const struct print_style *style = plan->style;
    struct field_printer *printer = is_text(plan) && style->find_printer
                                        ? style->find_printer(style, plan->event, field)
                                        : NULL;
    if (printer) {
        print_plan_add_printer(plan, field, printer);
        return;
    }
    switch (field->type->kind) {
    case TYPE_INTEGER:
    case TYPE_BIT_ARRAY:
        add_integer(plan, field);
        break;
    case TYPE_BOOLEAN:
        add_step(plan, STEP_BOOLEAN, field);
        break;
    case TYPE_FLOAT:
        add_step(plan, STEP_REAL, field);
        break;
    case TYPE_STRING:
        add(plan, plan->quote);
        add_step(plan, STEP_STRING, field);
        add(plan, plan->quote);
        break;
    case TYPE_BLOB:
        add(plan, is_text(plan) ? "{" : plan->quote);
        add_step(plan, STEP_BLOB, field);
        add(plan, is_text(plan) ? " }" : plan->quote);
        break;
    case TYPE_STRUCT:
        add(plan, "{");
        print_plan_add_members(plan, field, 0, NULL);
        add(plan, is_text(plan) ? " }" : "}");
        break;
    case TYPE_ARRAY:
        add_array(plan, field);
        break;
    case TYPE_OPTIONAL:
    case TYPE_VARIANT:
        add_choice(plan, field);
        break;
    }
}
