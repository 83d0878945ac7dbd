/* The inside of a print plan, shared by the code that makes one and the code that runs it. */
#ifndef CONTRAIL_OUTPUT_PRINT_PRINT_STEP_H
#define CONTRAIL_OUTPUT_PRINT_PRINT_STEP_H

#include "base/digits.h"
#include "output/print/print_style.h"

enum step_kind {
    STEP_END,
    STEP_UNSIGNED,
    STEP_SIGNED,
    STEP_HEX,
    STEP_STRING,
    STEP_TEXT_ONLY,
    STEP_OCTAL,
    STEP_BINARY,
    STEP_BOOLEAN,
    STEP_REAL,
    STEP_LABELS,
    STEP_BLOB,
    STEP_ADDRESS,
    STEP_ARRAY,
    STEP_CHOICE, /* Runs the child plan that the value picks. */
    STEP_CUSTOM,
};

#define STEP_TEXT_SIZE 64

struct print_step {
    char text[STEP_TEXT_SIZE];
    uint32_t text_length;
    uint32_t slot;
    enum step_kind kind;
    bool is_in_packet;
    uint64_t mask; /* The bits that hexadecimal and octal show. */
    const struct field *field;
    GPtrArray *children; /* Plans, or the quoted labels of an enumeration. */
    struct field_printer *printer;
};

struct print_plan {
    const struct print_style *style;
    const struct event_plan *event;
    GArray *steps;
    const struct print_step *first_step; /* Once it is finished. */
    struct text_buffer pending;          /* Text for the next step. */
    size_t room;                         /* Enough for all the steps' text and numbers. */
    enum escape string_escape;
    const char *quote;
};

void print_step_run_rare(const struct print_plan *plan, const struct print_step *step,
                         const struct event *event, const struct value *frame,
                         struct text_buffer *buffer);

/* The body of print_plan_run(). It takes and returns what stands for the buffer's `at`. */
__attribute__((always_inline)) static inline char *
print_steps_run(const struct print_plan *plan, const struct event *event, const struct value *frame,
                struct text_buffer *buffer, char *at)
{
    const struct value *packet_frame = event->packet->values;
    for (const struct print_step *step = plan->first_step;; step++) {
        size_t length = step->text_length;
        enum step_kind kind = step->kind;
        const struct value *own_frame = step->is_in_packet ? packet_frame : frame;
        uint32_t slot = step->slot;
        memcpy(at, step->text, STEP_TEXT_SIZE / 2);
        if (length > STEP_TEXT_SIZE / 2)
            memcpy(at + STEP_TEXT_SIZE / 2, step->text + STEP_TEXT_SIZE / 2, STEP_TEXT_SIZE / 2);
        at += length;
        if (kind == STEP_END)
            return at;
        const struct value *value = &own_frame[slot];
        if (kind == STEP_UNSIGNED) {
            at = put_unsigned(at, value->u);
        } else if (kind == STEP_SIGNED) {
            at = put_signed(at, value->i);
        } else if (kind == STEP_HEX) {
            at = put_hex(at, value->u & step->mask);
        } else if (kind == STEP_STRING &&
                   value->length + plan->room + TEXT_BUFFER_SLACK <= (size_t)(buffer->end - at) &&
                   copy_if_plain(at, value->text, value->length)) {
            at += value->length;
        } else if (kind != STEP_TEXT_ONLY) {
            buffer->at = at;
            print_step_run_rare(plan, step, event, own_frame, buffer);
            at = text_buffer_reserve(buffer, plan->room);
        }
    }
}

#endif
