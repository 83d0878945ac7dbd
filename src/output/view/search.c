/*
 * Finds events: by a condition as --where takes it, by a number in any field, or else by text,
 * whatever the case of its ASCII letters.
 */
#include "base/json_writer.h"
#include "os/libc.h"
#include "output/view/view.h"
#include "read/condition.h"

#define TURN_US 30000

struct search {
    struct event_log *log;
    const GPtrArray *threads;
    event_visitor *test; /* NULL for text. */
    struct condition *condition;
    uint64_t number;
    char *wanted;             /* In lower case. */
    struct text_buffer lines; /* "THREAD EVENT FIELDS" and a NUL, for each event of a page. */
    size_t line_ends[EVENTS_PER_PAGE];
    bool matches[EVENTS_PER_PAGE];
};

static void add_line(struct search *search, const struct event_page *page,
                     const struct logged_event *event)
{
    const struct thread *thread =
        event->thread_index == NO_OWNER ? NULL : search->threads->pdata[event->thread_index];
    const char *thread_name = thread ? thread->name : "";
    size_t thread_length = strlen(thread_name);
    size_t name_length = strlen(event->plan->name);
    char *at =
        text_buffer_reserve(&search->lines, thread_length + name_length + event->text_length + 3);
    at = mempcpy(mempcpy(at, thread_name, thread_length), " ", 1);
    at = mempcpy(mempcpy(at, event->plan->name, name_length), " ", 1);
    search->lines.at =
        mempcpy(mempcpy(at, page->text.start + event->text_at, event->text_length), "", 1);
}

/* In whole blocks, for which the compiler uses vectors. The last runs into the buffer's slack. */
static void lower_case(const struct text_buffer *text)
{
    enum {
        BLOCK_SIZE = 16
    };
    for (char *block = text->start, *end = text->at; block < end; block += BLOCK_SIZE) {
        for (size_t i = 0; i < BLOCK_SIZE; i++)
            block[i] = (char)(block[i] | ((uint8_t)(block[i] - 'A') <= 'Z' - 'A' ? 'a' - 'A' : 0));
    }
}

/* One scan of the whole page is many times faster than one for each event. */
static void mark_matches(struct search *search, const struct event_page *page)
{
    struct text_buffer *lines = &search->lines;
    lines->at = lines->start;
    for (size_t i = 0; i < page->count; i++) {
        add_line(search, page, &page->events[i]);
        search->line_ends[i] = text_buffer_size(lines);
        search->matches[i] = false;
    }
    lower_case(lines);
    for (size_t i = 0; i < page->count; i++) {
        const char *from = lines->start + (i > 0 ? search->line_ends[i - 1] : 0);
        const char *found =
            find_bytes(from, (size_t)(lines->at - from), search->wanted, strlen(search->wanted));
        if (!found)
            return;
        while (lines->start + search->line_ends[i] <= found)
            i++;
        search->matches[i] = true;
    }
}

static void test_condition(void *context, size_t index, const struct event *event,
                           G_GNUC_UNUSED const struct logged_event *logged)
{
    struct search *search = context;
    search->matches[index] = condition_holds(search->condition, event);
}

static void test_number(void *context, size_t index, const struct event *event,
                        const struct logged_event *logged)
{
    struct search *search = context;
    const struct thread *thread =
        logged->thread_index == NO_OWNER ? NULL : search->threads->pdata[logged->thread_index];
    search->matches[index] = (thread && (uint64_t)thread->id == search->number) ||
                             event_log_finds_number(search->log, event, search->number);
}

/* What looks like a condition and is none is taken as text, and the error says why. */
static void search_init(struct search *search, const struct view *view, const char *text,
                        GError **error)
{
    *search = (struct search){view->log, tracker_threads(view->figures->tracker),
                              .wanted = g_ascii_strdown(text, -1)};
    bool is_hex = g_str_has_prefix(search->wanted, "0x");
    if (g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, UINT64_MAX,
                                   &search->number, NULL))
        search->test = test_number;
    else if (strpbrk(text, "=<>~&|!"))
        search->condition = condition_create(text, error);
    if (search->condition)
        search->test = test_condition;
}

static void search_deinit(struct search *search)
{
    g_clear_pointer(&search->condition, condition_destroy);
    g_free(search->wanted);
    g_free(search->lines.start);
}

/* Returns the number of events in the page. */
static size_t search_page(struct search *search, uint64_t page_number)
{
    if (search->test)
        return event_log_visit(search->log, page_number, search->test, search);
    const struct event_page *page = event_log_read(search->log, page_number);
    mark_matches(search, page);
    return page->count;
}

static void scan(struct search *search, uint64_t first, enum search_aim aim,
                 struct text_buffer *json)
{
    const int64_t deadline_us = g_get_monotonic_time() + TURN_US;
    const uint64_t step = aim == SEARCH_BACKWARDS ? UINT64_MAX : 1;
    uint64_t hits = 0;
    for (uint64_t number = first; number < event_log_count(search->log);) {
        if (number != first && g_get_monotonic_time() > deadline_us) {
            json_add_unsigned(json, "resume", number);
            break;
        }
        size_t count = search_page(search, number / EVENTS_PER_PAGE);
        if (count == 0)
            break;
        for (size_t at = number % EVENTS_PER_PAGE; at < count; at += step, number += step) {
            hits += search->matches[at];
            if (hits > 0 && aim != SEARCH_COUNT) {
                json_add_unsigned(json, "found", number);
                return;
            }
        }
    }
    if (aim == SEARCH_COUNT)
        json_add_unsigned(json, "hits", hits);
}

void view_add_match(const struct view *view, const char *text, uint64_t first, enum search_aim aim,
                    struct text_buffer *json)
{
    g_autoptr(GError) error = NULL;
    struct search search;
    search_init(&search, view, text, &error);
    json_begin_object(json, NULL);
    scan(&search, first, aim, json);
    if (error)
        json_add_text(json, "remark", error->message);
    json_end_object(json);
    search_deinit(&search);
}
