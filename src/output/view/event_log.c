#include "output/view/event_log.h"

#include "base/id_map.h"
#include "base/varint.h"

#define MAX_HEAD_SIZE (6 * MAX_VARINT_SIZE)
#define PAGES_PER_NOTICE 128

struct kept_number {
    uint32_t slot;
    uint8_t size;
    bool is_signed;
    bool is_integer;
};

/* Which values of a frame are kept. */
struct kept_frame {
    GArray *numbers;    /* Of struct kept_number. */
    GArray *strings;    /* Their slots. */
    GPtrArray *choices; /* Variants and optionals. Only a chosen string can be read. */
};

/*
 * A record has a head of five varints, the packet's values unless an earlier record of the page has
 * them, the event's values, and the text unless they suffice for it.
 */
struct kept_class {
    const struct event_plan *plan;
    bool keeps_text;
    struct kept_frame event;
    struct kept_frame packet;
    struct print_plan *printer;
};

/* The latest packet of a stream that is in a record. */
struct kept_packet {
    uint64_t number;
    unsigned page_count; /* Of the log, at that time. */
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
    GArray *packets; /* Of struct kept_packet, by the index of the stream. */
    uint64_t count;
    int64_t time_ns;
    struct store store;
    GArray *page_starts;
    struct event_page page;
    void (*on_growth)(void *context);
    void *growth_context;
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

/* Whether the field's own text depends on more than numbers and strings of the event. */
static bool needs_text(const struct kept_class *class, const struct type *type)
{
    const char *format = type->hints.format;
    return type->hints.printers || (format && strstr(format, "packet.")) ||
           may_name_member(format, class->plan->scopes[SCOPE_PACKET_HEADER]) ||
           may_name_member(format, class->plan->scopes[SCOPE_PACKET_CONTEXT]) ||
           (type->kind > TYPE_STRING && type->kind != TYPE_STRUCT);
}

static bool scope_needs_text(const struct kept_class *class, const struct field *field)
{
    bool does = needs_text(class, field->type);
    for (size_t i = 0; !does && i < field->child_count; i++)
        does = scope_needs_text(class, &field->children[i]);
    return does;
}

static void kept_frame_init(struct kept_frame *frame)
{
    *frame = (struct kept_frame){g_array_new(false, false, sizeof(struct kept_number)),
                                 g_array_new(false, false, sizeof(uint32_t)), g_ptr_array_new()};
}

static void kept_frame_deinit(struct kept_frame *frame)
{
    g_array_unref(frame->numbers);
    g_array_unref(frame->strings);
    g_ptr_array_unref(frame->choices);
}

static void list_values(struct kept_frame *frame, const struct field *field, bool is_an_option)
{
    const struct type *type = field->type;
    bool has_options = type->kind == TYPE_VARIANT || type->kind == TYPE_OPTIONAL;
    if (has_options && !is_an_option)
        g_ptr_array_add(frame->choices, (void *)field);
    if (type->kind == TYPE_STRING && !is_an_option) {
        g_array_append_val(frame->strings, field->slot);
    } else if (type->kind <= TYPE_FLOAT || has_options) {
        bool is_short = !has_options && type->extent == EXTENT_FIXED && type->size_bits < 64;
        bool is_integer = type->kind == TYPE_INTEGER;
        struct kept_number number = {field->slot, is_short ? (type->size_bits + 7) / 8 : 8,
                                     is_integer && type->is_signed, is_integer && !is_an_option};
        g_array_append_val(frame->numbers, number);
    }
    for (size_t i = 0; type->kind != TYPE_ARRAY && i < field->child_count; i++)
        list_values(frame, &field->children[i], is_an_option || has_options);
}

static struct kept_class *kept_class_create(const struct event_plan *plan,
                                            const struct print_style *style)
{
    struct kept_class *class = g_new(struct kept_class, 1);
    *class = (struct kept_class){plan, .printer = print_plan_create(style, plan)};
    kept_frame_init(&class->event);
    kept_frame_init(&class->packet);
    if (plan->scopes[SCOPE_PACKET_CONTEXT])
        list_values(&class->packet, plan->scopes[SCOPE_PACKET_CONTEXT], false);
    const char *separator = "";
    for (size_t i = 0; i < G_N_ELEMENTS(shown_scopes); i++) {
        const struct field *scope = plan->scopes[shown_scopes[i]];
        if (!scope || (scope->child_count == 0 && !scope->type->hints.format))
            continue;
        list_values(&class->event, scope, false);
        class->keeps_text |= scope_needs_text(class, scope);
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
    kept_frame_deinit(&class->event);
    kept_frame_deinit(&class->packet);
    print_plan_destroy(class->printer);
    g_free(class);
}

static inline void keep_text(struct text_buffer *record, const char *text, size_t length)
{
    char *at = put_short_varint(text_buffer_reserve(record, MAX_VARINT_SIZE + length), length);
    record->at = length > 0 ? mempcpy(at, text, length) : at;
}

/* NULL unless the choice is of that kind. */
static const struct field *find_chosen(const struct kept_frame *frame, unsigned choice,
                                       const struct value *values, enum type_kind kind)
{
    const struct field *chosen = field_chosen(frame->choices->pdata[choice], values);
    return chosen && chosen->type->kind == kind ? chosen : NULL;
}

static inline void keep_values(struct text_buffer *record, const struct kept_frame *frame,
                               const struct value *values)
{
    const struct kept_number *numbers = (const struct kept_number *)frame->numbers->data;
    char *at = text_buffer_reserve(record, sizeof(uint64_t) * frame->numbers->len);
    for (unsigned i = 0, count = frame->numbers->len; i < count; i++) {
        struct kept_number number = numbers[i];
        store_le64((uint8_t *)at, values[number.slot].u);
        at += number.size;
    }
    record->at = at;
    for (unsigned i = 0; i < frame->strings->len; i++) {
        const struct value *value = &values[g_array_index(frame->strings, uint32_t, i)];
        keep_text(record, value->text, value->length);
    }
    for (unsigned i = 0; i < frame->choices->len; i++) {
        const struct field *string = find_chosen(frame, i, values, TYPE_STRING);
        if (string)
            keep_text(record, values[string->slot].text, values[string->slot].length);
    }
}

/* Returns whether it is new to the page. */
static inline bool note_packet(struct event_log *log, const struct packet *packet)
{
    unsigned stream = packet->origin->index;
    if (G_UNLIKELY(stream >= log->packets->len))
        g_array_set_size(log->packets, stream + 1);
    struct kept_packet *kept = &g_array_index(log->packets, struct kept_packet, stream);
    if (G_LIKELY(kept->number == packet->number && kept->page_count == log->page_starts->len))
        return false;
    *kept = (struct kept_packet){packet->number, log->page_starts->len};
    return true;
}

static void begin_page(struct event_log *log, int64_t time_ns)
{
    if (log->on_growth && (log->page_starts->len + 1) % PAGES_PER_NOTICE == 0)
        log->on_growth(log->growth_context);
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
    if (G_UNLIKELY(log->count % EVENTS_PER_PAGE == 0))
        begin_page(log, time_ns);
    log->count++;

    struct text_buffer *record = &log->store.buffer.newest;
    bool has_packet = note_packet(log, event->packet);
    char *at = double_buffer_reserve(&log->store.buffer, MAX_HEAD_SIZE);
    at = put_short_varint(at, event->plan->index);
    at = put_short_varint(at, 2 * event->packet->origin->index + has_packet);
    at = put_short_varint(at, occurrence->cpu->index);
    at = put_short_varint(at, occurrence->thread ? occurrence->thread->index + 1 : 0);
    record->at = put_varint(at, (uint64_t)(time_ns - log->time_ns));
    log->time_ns = time_ns;
    if (G_UNLIKELY(has_packet))
        keep_values(record, &class->packet, event->packet->values);
    keep_values(record, &class->event, event->values);
    if (G_LIKELY(!class->keeps_text))
        return;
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
    log->packets = g_array_new(false, true, sizeof(struct kept_packet));
    log->page_starts = g_array_new(false, false, sizeof(struct page_start));
    store_init(&log->store);
    tracker_add_observer(tracker, &log->observer);
    return log;
}

void event_log_destroy(struct event_log *log)
{
    store_deinit(&log->store);
    g_ptr_array_unref(log->classes);
    g_array_unref(log->packets);
    g_array_unref(log->page_starts);
    g_free(log->page.text.start);
    g_free(log);
}

void event_log_watch(struct event_log *log, void (*on_growth)(void *context), void *context)
{
    log->on_growth = on_growth;
    log->growth_context = context;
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

const struct event_plan *event_log_class(const struct event_log *log, unsigned index)
{
    const struct kept_class *class = log->classes->pdata[index];
    return class ? class->plan : NULL;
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

/* Goes through the records of a page. */
struct page_cursor {
    const struct event_log *log;
    const uint8_t *at;
    size_t count; /* In the page. */
    struct value_pool pool;
    GPtrArray *packet_frames; /* The latest of each stream. */

    /* Of the latest record. */
    const struct kept_class *class;
    struct logged_event logged;
    const struct value *packet_values;
    const struct value *values;
    struct value text; /* If the class keeps it. */
};

static struct page_cursor open_page(struct event_log *log, uint64_t page_number)
{
    if (page_number >= log->page_starts->len)
        return (struct page_cursor){log, .packet_frames = g_ptr_array_new()};
    const struct page_start *start =
        &g_array_index(log->page_starts, struct page_start, page_number);
    bool is_last = page_number + 1 == log->page_starts->len;
    uint64_t end = is_last ? store_size(&log->store) : start[1].offset;
    const uint8_t *bytes = store_read(&log->store, start->offset, end - start->offset);
    size_t count = MIN(log->count - page_number * EVENTS_PER_PAGE, EVENTS_PER_PAGE);
    return (struct page_cursor){log, bytes, bytes ? count : 0, .packet_frames = g_ptr_array_new(),
                                .logged.time_ns = start->time_ns};
}

static void close_page(struct page_cursor *cursor)
{
    value_pool_deinit(&cursor->pool);
    g_ptr_array_unref(cursor->packet_frames);
}

static struct value *take_values(struct page_cursor *cursor, const struct kept_frame *frame,
                                 size_t slot_count)
{
    struct value *values = value_pool_take(&cursor->pool, MAX(slot_count, 1));
    for (size_t i = 0; i < slot_count; i++)
        values[i] = (struct value){.length = 0};
    for (unsigned i = 0; i < frame->numbers->len; i++) {
        struct kept_number number = g_array_index(frame->numbers, struct kept_number, i);
        unsigned unused_bits = 64 - 8 * number.size;
        uint64_t bits = load_u64(cursor->at, false) << unused_bits;
        values[number.slot].u =
            number.is_signed ? (uint64_t)((int64_t)bits >> unused_bits) : bits >> unused_bits;
        cursor->at += number.size;
    }
    for (unsigned i = 0; i < frame->strings->len; i++)
        values[g_array_index(frame->strings, uint32_t, i)] = take_text(&cursor->at);
    for (unsigned i = 0; i < frame->choices->len; i++) {
        const struct field *string = find_chosen(frame, i, values, TYPE_STRING);
        if (string)
            values[string->slot] = take_text(&cursor->at);
    }
    return values;
}

static void take_record(struct page_cursor *cursor)
{
    struct logged_event *logged = &cursor->logged;
    cursor->class = cursor->log->classes->pdata[take_varint(&cursor->at)];
    logged->plan = cursor->class->plan;
    uint64_t stream = take_varint(&cursor->at);
    logged->cpu_index = (unsigned)take_varint(&cursor->at);
    logged->thread_index = (int)take_varint(&cursor->at) - 1;
    logged->time_ns += (int64_t)take_varint(&cursor->at);
    void **packet_frame = array_place(cursor->packet_frames, (unsigned)(stream / 2));
    if (stream % 2 == 1)
        *packet_frame =
            take_values(cursor, &cursor->class->packet, logged->plan->stream->context.slot_count);
    cursor->packet_values = *packet_frame;
    cursor->values = take_values(cursor, &cursor->class->event, logged->plan->program.slot_count);
    if (cursor->class->keeps_text)
        cursor->text = take_text(&cursor->at);
}

static void print_record(const struct page_cursor *cursor, struct text_buffer *text)
{
    static const struct packet no_packet;
    struct event event = {cursor->class->plan, &no_packet, .values = cursor->values};
    if (cursor->class->keeps_text)
        text_buffer_append(text, cursor->text.text, cursor->text.length);
    else
        print_plan_run(cursor->class->printer, &event, cursor->values, text);
}

const struct event_page *event_log_read(struct event_log *log, uint64_t page_number)
{
    struct event_page *page = &log->page;
    struct page_cursor cursor = open_page(log, page_number);
    page->count = cursor.count;
    page->text.at = page->text.start;
    text_buffer_reserve(&page->text, 0);
    for (struct logged_event *event = page->events; event < page->events + page->count; event++) {
        take_record(&cursor);
        *event = cursor.logged;
        event->text_at = text_buffer_size(&page->text);
        print_record(&cursor, &page->text);
        event->text_length = text_buffer_size(&page->text) - event->text_at;
    }
    close_page(&cursor);
    return page;
}

size_t event_log_visit(struct event_log *log, uint64_t page_number, event_visitor *visit,
                       void *context)
{
    struct page_cursor cursor = open_page(log, page_number);
    for (size_t i = 0; i < cursor.count; i++) {
        take_record(&cursor);
        struct packet packet = {.values = cursor.packet_values};
        struct event event = {cursor.class->plan, &packet, .values = cursor.values};
        visit(context, i, &event, &cursor.logged);
    }
    close_page(&cursor);
    return cursor.count;
}

bool event_log_finds_number(const struct event_log *log, const struct event *event, uint64_t number)
{
    const struct kept_class *class = log->classes->pdata[event->plan->index];
    for (unsigned i = 0; i < class->event.numbers->len; i++) {
        struct kept_number kept = g_array_index(class->event.numbers, struct kept_number, i);
        if (kept.is_integer && event->values[kept.slot].u == number)
            return true;
    }
    for (unsigned i = 0; i < class->event.choices->len; i++) {
        const struct field *integer = find_chosen(&class->event, i, event->values, TYPE_INTEGER);
        if (integer && event->values[integer->slot].u == number)
            return true;
    }
    return false;
}
