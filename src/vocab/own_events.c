#include "vocab/own_events.h"

struct word_class word_class_declare(struct vocabulary *vocabulary, enum vocab_event event,
                                     const char *name)
{
    if (event == VOCAB_DATA)
        return (struct word_class){.keep = UINT64_MAX,
                                   .id = vocabulary_declare(vocabulary, event, name),
                                   .size = vocabulary->word_size};
    /* The fifth byte is an empty `name`, or a `ret` that says "handled". */
    return (struct word_class){.keep = UINT32_MAX,
                               .set = (uint64_t)(event == VOCAB_IRQ_EXIT) << 32,
                               .id = vocabulary_id(vocabulary, event),
                               .size = 5};
}

void word_class_write(const struct word_class *class, struct moment moment, uint64_t data)
{
    struct packet_stream *stream = vocabulary_stream(moment.vocabulary, VOCAB_KERNEL, moment.cpu);
    uint8_t *at = packet_stream_begin_event(stream, class->id, moment.time, sizeof data);
    packet_stream_end_event(stream, word_class_store(class, at, data));
}

struct event_class *verbatim_class_declare(struct verbatim_class *class,
                                           struct vocabulary *vocabulary, enum vocab_trace trace,
                                           const char *name)
{
    struct event_class *event =
        packet_writer_add_event_class(vocabulary_trace(vocabulary, trace), name);
    *class = (struct verbatim_class){.id = (uint32_t)event->id, .trace = trace};
    return event;
}

struct event_class *verbatim_class_declare_call(struct verbatim_class *class,
                                                struct vocabulary *vocabulary,
                                                enum vocab_event event, const char *name)
{
    struct event_class *call =
        verbatim_class_declare(class, vocabulary, VOCAB_UST, vocab_rows[event].name);
    struct schema *schema = vocabulary->ust->schema;
    call->context = schema_new_struct(
        schema, &(struct member){.name = "name", .type = schema_new_string(schema)}, 1);
    class->call_name = schema_copy_text(schema, name);
    class->call_name_size = strlen(name) + 1;
    return call;
}
