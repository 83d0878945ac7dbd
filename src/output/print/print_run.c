#include "base/digits.h"
#include "output/print/print_plan.h"
#include "output/print/print_step.h"

#include <math.h>

static void print_real(const struct print_plan *plan, const struct field *field,
                       const struct value *value, struct text_buffer *buffer)
{
    double real = field_real(field, value);
    if (plan->style->format == FORMAT_TEXT) {
        buffer->at = put_real(buffer->at, real, 6);
    } else if (isfinite(real)) {
        buffer->at = put_exact_real(buffer->at, real, field->type->size_bits < 64);
    } else {
        text_buffer_add(buffer, plan->quote);
        text_buffer_add(buffer, isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity");
        text_buffer_add(buffer, plan->quote);
    }
}

static void print_labels(const struct print_step *step, uint64_t value, struct text_buffer *buffer)
{
    const struct type *type = step->field->type;
    size_t count = 0;
    for (size_t i = 0; i < type->mapping_count; i++) {
        if (!field_has_mapping(step->field, &type->mappings[i], value))
            continue;
        if (count++ > 0)
            text_buffer_add(buffer, ", ");
        text_buffer_add(buffer, step->children->pdata[i]);
    }
    if (count == 0)
        text_buffer_add(buffer, "<unknown>");
}

static void print_blob(const struct value *value, bool is_spaced, struct text_buffer *buffer)
{
    static const char digits[] = "0123456789abcdef";
    char *at = text_buffer_reserve(buffer, 3 * value->length);
    for (uint64_t i = 0; i < value->length; i++) {
        *at = ' ';
        at += is_spaced;
        *at++ = digits[value->bytes[i] >> 4];
        *at++ = digits[value->bytes[i] & 0xf];
    }
    buffer->at = at;
}

static void print_address(const struct print_plan *plan, const struct event *event,
                          uint64_t address, struct text_buffer *buffer)
{
    const struct print_style *style = plan->style;
    const char *place = style->describe_address(style->address_context, event, address);
    bool is_text = style->format == FORMAT_TEXT;
    if (!place) {
        text_buffer_add(buffer, is_text ? "" : "null");
        return;
    }
    text_buffer_add(buffer, is_text ? " (" : plan->quote);
    escape_add(buffer, place, is_text ? ESCAPE_CONTROLS : plan->string_escape);
    text_buffer_add(buffer, is_text ? ")" : plan->quote);
}

static void print_array(const struct print_plan *element, const struct field *field,
                        const struct event *event, const struct value *value,
                        struct text_buffer *buffer)
{
    bool is_text = element->style->format == FORMAT_TEXT;
    for (uint64_t i = 0; i < value->length; i++) {
        char *at = text_buffer_reserve(buffer, MAX_NUMBER_LENGTH);
        *at = ',';
        at += i > 0;
        if (is_text) {
            *at++ = ' ';
            *at++ = '[';
            at = put_unsigned(at, i);
        }
        buffer->at = at;
        struct value scratch;
        print_plan_run(element, event, field_element(field, value, i, &scratch), buffer);
    }
}

/* Out of line, to keep the common steps in few registers. */
G_GNUC_NO_INLINE void print_step_run_rare(const struct print_plan *plan,
                                          const struct print_step *step, const struct event *event,
                                          const struct value *frame, struct text_buffer *buffer)
{
    const struct value *value = &frame[step->slot];
    switch (step->kind) {
    case STEP_STRING:
        escape_append(buffer, value->text, value->length, plan->string_escape);
        break;
    case STEP_OCTAL:
        buffer->at = put_padded(buffer->at, value->u & step->mask, 8, 1);
        break;
    case STEP_BINARY:
        buffer->at = put_padded(buffer->at, value->u & step->mask, 2,
                                (unsigned)__builtin_popcountll(step->mask));
        break;
    case STEP_BOOLEAN:
        text_buffer_add(buffer, value->u ? "true" : "false");
        break;
    case STEP_REAL:
        print_real(plan, step->field, value, buffer);
        break;
    case STEP_LABELS:
        print_labels(step, value->u, buffer);
        break;
    case STEP_BLOB:
        print_blob(value, plan->style->format == FORMAT_TEXT, buffer);
        break;
    case STEP_ADDRESS:
        print_address(plan, event, value->u, buffer);
        break;
    case STEP_ARRAY:
        print_array(step->children->pdata[0], step->field, event, value, buffer);
        break;
    case STEP_CHOICE:
        print_plan_run(step->children->pdata[value->u], event, frame, buffer);
        break;
    case STEP_CUSTOM:
        step->printer->print(step->printer, event, frame, buffer);
        break;
    default:
        break;
    }
}

void print_plan_run(const struct print_plan *plan, const struct event *event,
                    const struct value *frame, struct text_buffer *buffer)
{
    buffer->at =
        print_steps_run(plan, event, frame, buffer, text_buffer_reserve(buffer, plan->room));
}
