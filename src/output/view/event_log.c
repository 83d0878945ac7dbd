#include "output/view/event_log.h"

#include "base/id_map.h"
#include "base/varint.h"

#define MAX_HEAD_SIZE (5 * MAX_VARINT_SIZE)

struct kept_number {
    uint32_t slot;
    uint8_t size;
    bool is_signed;
};

/* A record has a head of four varints, and then either the values or, with its length, the text. */
struct kept_class {
    const struct event_plan *plan;
    bool keeps_values;
    GArray *numbers; /* Of struct kept_number. */
    GArray *strings; /* Their slots. */
    struct print_plan *printer;
};

struct page_start {
    uint64_t offset;
    int64_t time_ns;
};

struct event_log {
    struct observer observer;
    const struct chart *chart;
    const struct print_style *style;
    GPtrArray *classes;
    uint64_t count;
    int64_t time_ns;
    struct store store;
    GArray *page_starts;
    struct event_page page;
};

static const enum scope shown_scopes[] = {SCOPE_PAYLOAD, SCOPE_SPECIFIC_CONTEXT,
                                          SCOPE_COMMON_CONTEXT};

static bool may_name_member(const char *format, const struct field *scope)
{
    for (size_t i = 0; format && scope && i < scope->child_count; i++) {
        if (strstr(format, scope->children[i].name))
            return true;
    }
    return false;
}

/* Returns false if the field's text depends on more than numbers and strings of the event. */
static bool list_values(struct kept_class *class, const struct field *field)
{
    const struct type *type = field->type;
    const char *format = type->hints.format;
    if (type->hints.printers || (format && strstr(format, "packet.")) ||
        may_name_member(format, class->plan->scopes[SCOPE_PACKET_HEADER]) ||
        may_name_member(format, class->plan->scopes[SCOPE_PACKET_CONTEXT]))
        return false;
    if (type->kind == TYPE_STRING) {
        g_array_append_val(class->strings, field->slot);
    } else if (type->kind <= TYPE_FLOAT) {
        bool is_short = type->extent == EXTENT_FIXED && type->size_bits < 64;
        struct kept_number number = {field->slot, is_short ? (type->size_bits + 7) / 8 : 8,
                                     type->kind == TYPE_INTEGER && type->is_signed};
        g_array_append_val(class->numbers, number);
    } else if (type->kind != TYPE_STRUCT) {
        return false;
    }
    for (size_t i = 0; i < field->child_count; i++) {
        if (!list_values(class, &field->children[i]))
            return false;
    }
    return true;
}

static struct kept_class *kept_class_create(const struct event_plan *plan,
                                            const struct print_style *style)
{
    struct kept_class *class = g_new(struct kept_class, 1);
    *class = (struct kept_class){plan, true, g_array_new(false, false, sizeof(struct kept_number)),
                                 g_array_new(false, false, sizeof(uint32_t)),
                                 print_plan_create(style, plan)};
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(shown_scopes); i++) {
        const struct field *scope = plan->scopes[shown_scopes[i]];
        if (!scope || (scope->child_count == 0 && !scope->type->hints.format))
            continue;
        class->keeps_values &= list_values(class, scope);
        print_plan_add_text(class->printer, separator, ESCAPE_NOTHING);
        print_plan_add_field(class->printer, scope);
        separator = " ";
    }
    print_plan_finish(class->printer);
    return class;
}

static void kept_class_destroy(struct kept_class *class)
{
    if (!class)
        return;
    g_array_unref(class->numbers);
    g_array_unref(class->strings);
    print_plan_destroy(class->printer);
    g_free(class);
}

static inline void keep_text(struct text_buffer *record, const char *text, size_t length)
{
    char *at = put_short_varint(text_buffer_reserve(record, MAX_VARINT_SIZE + length), length);
    record->at = length > 0 ? mempcpy(at, text, length) : at;
}

static inline void keep_values(struct text_buffer *record, const struct kept_class *class,
                               const struct value *values)
{
    const struct kept_number *numbers = (const struct kept_number *)class->numbers->data;
    char *at = record->at;
    for (unsigned i = 0, count = class->numbers->len; i < count; i++) {
        struct kept_number number = numbers[i];
        store_le64((uint8_t *)at, values[number.slot].u);
        at += number.size;
    }
    record->at = at;
    for (unsigned i = 0; i < class->strings->len; i++) {
        const struct value *value = &values[g_array_index(class->strings, uint32_t, i)];
        keep_text(record, value->text, value->length);
    }
}

static void begin_page(struct event_log *log, int64_t time_ns)
{
    double_buffer_drain(&log->store.buffer);
    struct page_start start = {store_size(&log->store), time_ns};
    g_array_append_val(log->page_starts, start);
    log->time_ns = time_ns;
}

static void on_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct event_log *log = (struct event_log *)observer;
    const struct event *event = occurrence->event;
    void **place = array_place(log->classes, event->plan->index);
    if (G_UNLIKELY(!*place))
        *place = kept_class_create(event->plan, log->style);
    const struct kept_class *class = *place;
    int64_t time_ns = placed_time_ns(&log->chart->current, occurrence->time_ns);
    if (G_UNLIKELY(log->count++ % EVENTS_PER_PAGE == 0))
        begin_page(log, time_ns);

    struct text_buffer *record = &log->store.buffer.newest;
    char *at = double_buffer_reserve(&log->store.buffer,
                                     MAX_HEAD_SIZE + sizeof(uint64_t) * class->numbers->len);
    at = put_short_varint(at, event->plan->index);
    at = put_short_varint(at, occurrence->cpu->index);
    at = put_short_varint(at, occurrence->thread ? occurrence->thread->index + 1 : 0);
    record->at = put_varint(at, (uint64_t)(time_ns - log->time_ns));
    log->time_ns = time_ns;
    if (G_LIKELY(class->keeps_values)) {
        keep_values(record, class, event->values);
        return;
    }
    struct text_buffer *text = &log->page.text;
    text->at = text->start;
    print_plan_run(class->printer, event, event->values, text);
    keep_text(record, text->start, text_buffer_size(text));
}

struct event_log *event_log_create(struct tracker *tracker, const struct chart *chart,
                                   const struct print_style *style)
{
    struct event_log *log = g_new0(struct event_log, 1);
    log->observer.any_event = on_event;
    log->chart = chart;
    log->style = style;
    log->classes = g_ptr_array_new_with_free_func((GDestroyNotify)kept_class_destroy);
    log->page_starts = g_array_new(false, false, sizeof(struct page_start));
    store_init(&log->store);
    tracker_add_observer(tracker, &log->observer);
    return log;
}

void event_log_destroy(struct event_log *log)
{
    store_deinit(&log->store);
    g_ptr_array_unref(log->classes);
    g_array_unref(log->page_starts);
    g_free(log->page.text.start);
    g_free(log);
}

bool event_log_check(struct event_log *log, GError **error)
{
    return store_check(&log->store, error);
}

uint64_t event_log_count(const struct event_log *log)
{
    return log->count;
}

uint64_t event_log_page_count(const struct event_log *log)
{
    return log->page_starts->len;
}

unsigned event_log_class_count(const struct event_log *log)
{
    return log->classes->len;
}

const char *event_log_class_name(const struct event_log *log, unsigned index)
{
    const struct kept_class *class = log->classes->pdata[index];
    return class ? class->plan->name : NULL;
}

uint64_t event_log_find_page(const struct event_log *log, int64_t time_ns)
{
    uint64_t low = 0;
    for (uint64_t high = log->page_starts->len; low + 1 < high;) {
        uint64_t middle = (low + high) / 2;
        if (g_array_index(log->page_starts, struct page_start, middle).time_ns < time_ns)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int64_t event_log_page_time_ns(const struct event_log *log, uint64_t page_number)
{
    return page_number < log->page_starts->len
               ? g_array_index(log->page_starts, struct page_start, page_number).time_ns
               : log->time_ns;
}

static struct value take_text(const uint8_t **at)
{
    uint64_t length = take_varint(at);
    *at += length;
    return (struct value){.bytes = *at - length, .length = length};
}

static void print_values(const struct kept_class *class, const uint8_t **at,
                         struct value_pool *pool, struct text_buffer *text)
{
    value_pool_clear(pool);
    struct value *values = value_pool_take(pool, class->plan->program.slot_count);
    for (unsigned i = 0; i < class->numbers->len; i++) {
        struct kept_number number = g_array_index(class->numbers, struct kept_number, i);
        unsigned unused_bits = 64 - 8 * number.size;
        uint64_t bits = load_u64(*at, false) << unused_bits;
        values[number.slot].u =
            number.is_signed ? (uint64_t)((int64_t)bits >> unused_bits) : bits >> unused_bits;
        *at += number.size;
    }
    for (unsigned i = 0; i < class->strings->len; i++)
        values[g_array_index(class->strings, uint32_t, i)] = take_text(at);
    static const struct packet no_packet;
    struct event event = {.plan = class->plan, .packet = &no_packet, .values = values};
    print_plan_run(class->printer, &event, values, text);
}

static void read_events(struct event_log *log, const uint8_t *at, int64_t time_ns)
{
    struct event_page *page = &log->page;
    struct value_pool pool = {0};
    for (struct logged_event *event = page->events; event < page->events + page->count; event++) {
        const struct kept_class *class = log->classes->pdata[take_varint(&at)];
        event->plan = class->plan;
        event->cpu_index = (unsigned)take_varint(&at);
        event->thread_index = (int)take_varint(&at) - 1;
        time_ns += (int64_t)take_varint(&at);
        event->time_ns = time_ns;
        event->text_at = text_buffer_size(&page->text);
        if (class->keeps_values) {
            print_values(class, &at, &pool, &page->text);
        } else {
            struct value text = take_text(&at);
            text_buffer_append(&page->text, text.text, text.length);
        }
        event->text_length = text_buffer_size(&page->text) - event->text_at;
    }
    value_pool_deinit(&pool);
}

const struct event_page *event_log_read(struct event_log *log, uint64_t page_number)
{
    struct event_page *page = &log->page;
    page->count = 0;
    page->text.at = page->text.start;
    text_buffer_reserve(&page->text, 0);
    if (page_number >= log->page_starts->len)
        return page;
    const struct page_start *start =
        &g_array_index(log->page_starts, struct page_start, page_number);
    bool is_last = page_number + 1 == log->page_starts->len;
    uint64_t end = is_last ? store_size(&log->store) : start[1].offset;
    const uint8_t *bytes = store_read(&log->store, start->offset, end - start->offset);
    if (bytes) {
        page->count = MIN(log->count - page_number * EVENTS_PER_PAGE, EVENTS_PER_PAGE);
        read_events(log, bytes, start->time_ns);
    }
    return page;
}
