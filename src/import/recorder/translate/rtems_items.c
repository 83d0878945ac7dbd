#include "import/recorder/translate/rtems_items.h"

#include "import/code_cache.h"
#include "import/rtems/frame/event_names.h"
#include "vocab/own_events.h"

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
        *class = (struct word_class){
            .id = vocabulary_declare(interpreter->vocabulary, VOCAB_CODE, name), .size = 1};
    else
        *class = word_class_declare(interpreter->vocabulary, VOCAB_DATA, name);
    return class;
}

void rtems_on_item(struct interpreter *interpreter, const struct system_event *event)
{
    if (!interpreter->rtems_items)
        interpreter->rtems_items = rtems_items_create(interpreter->context->options);
    uint64_t data = load_u64(event->fields, interpreter->is_big_endian);
    unsigned number = rtems_event_number(load_u16(event->fields + 8, interpreter->is_big_endian));
    struct code_cache *codes = interpreter->rtems_items->codes;
    struct moment moment = moment_of(interpreter, event);
    switch (rtems_meaning(interpreter->rtems_items->events, number)) {
    case RTEMS_FUNCTION_ENTRY:
        VOCAB_WRITE(FUNCTION_ENTRY, moment, .addr = data,
                    .code = code_cache_find_if_known(codes, data));
        break;
    case RTEMS_FUNCTION_EXIT:
        VOCAB_WRITE(FUNCTION_EXIT, moment, .addr = data,
                    .code = code_cache_find_if_known(codes, data));
        break;
    case RTEMS_CODE:
        VOCAB_WRITE_AS(CODE, find_class(interpreter, number)->id, moment,
                       .code = code_cache_find(codes, data));
        break;
    default:
        word_class_write(find_class(interpreter, number), moment, data);
    }
}
