#include "import/recorder/rtems_items.h"

#include "import/code_cache.h"
#include "import/rtems/event_names.h"

struct rtems_items {
    struct rtems_events *events;
    struct code_cache *codes;
    struct word_class classes[RTEMS_EVENT_COUNT]; /* The size is 0 until one is declared. */
};

static struct rtems_items *rtems_items_create(const struct import_options *options)
{
    struct rtems_items *items = g_new0(struct rtems_items, 1);
    items->events = rtems_events_create(RTEMS_NEWEST_VERSION);
    items->codes = code_cache_create(options->symbols);
    return items;
}

void rtems_items_destroy(struct rtems_items *items)
{
    g_free(items->events);
    code_cache_destroy(items->codes);
    g_free(items);
}

static const struct word_class *find_class(struct interpreter *interpreter, unsigned number)
{
    struct rtems_items *items = interpreter->rtems_items;
    struct word_class *class = &items->classes[number];
    if (G_LIKELY(class->size > 0))
        return class;
    const struct event_names *chosen = interpreter->context->options->event_names;
    const char *name =
        chosen && chosen->names[number] ? chosen->names[number] : items->events->names[number];
    if (rtems_meaning(items->events, number) == RTEMS_CODE)
        *class = (struct word_class){.id = vocabulary_declare_code(interpreter->vocabulary, name),
                                     .size = 1};
    else
        *class = vocabulary_declare_data(interpreter->vocabulary, name);
    return class;
}

static void write_code(struct interpreter *interpreter, const struct system_event *event,
                       uint32_t id, uint64_t address)
{
    const struct code_text *code = code_cache_find(interpreter->rtems_items->codes, address);
    struct packet_stream *stream = &interpreter->vocabulary->kernel->streams[event->cpu];
    uint8_t *at = packet_stream_begin_event(stream, id, event->time, code->size);
    packet_stream_end_event(stream, mempcpy(at, code->text, code->size));
}

static void write_function(struct interpreter *interpreter, const struct system_event *event,
                           enum word word, uint64_t address)
{
    struct vocabulary *vocabulary = interpreter->vocabulary;
    const struct code_text *code =
        vocabulary->has_code ? code_cache_find(interpreter->rtems_items->codes, address) : NULL;
    uint32_t id = vocabulary_id(vocabulary, word);
    struct packet_stream *stream = &vocabulary->ust->streams[event->cpu];
    uint8_t *at =
        vocabulary_begin_in_thread(stream, id, event->time, interpreter->rings[event->cpu].thread,
                                   sizeof address + (code ? code->size : 0));
    store_le64(at, address);
    at += vocabulary->word_size;
    packet_stream_end_event(stream, code ? mempcpy(at, code->text, code->size) : at);
}

void rtems_on_item(struct interpreter *interpreter, const struct system_event *event)
{
    if (!interpreter->rtems_items)
        interpreter->rtems_items = rtems_items_create(interpreter->context->options);
    uint64_t data = load_u64(event->fields, interpreter->is_big_endian);
    unsigned number = rtems_event_number(load_u16(event->fields + 8, interpreter->is_big_endian));
    switch (rtems_meaning(interpreter->rtems_items->events, number)) {
    case RTEMS_FUNCTION_ENTRY:
        write_function(interpreter, event, WORD_FUNCTION_ENTRY, data);
        break;
    case RTEMS_FUNCTION_EXIT:
        write_function(interpreter, event, WORD_FUNCTION_EXIT, data);
        break;
    case RTEMS_CODE:
        write_code(interpreter, event, find_class(interpreter, number)->id, data);
        break;
    default:
        vocabulary_write_word(interpreter->vocabulary, event->cpu, event->time,
                              find_class(interpreter, number), data);
    }
}
