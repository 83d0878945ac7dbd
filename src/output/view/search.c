/* Finds text in events, whatever the case of its ASCII letters. */
#include "base/json_writer.h"
#include "output/view/view.h"

#define TURN_US 30000

struct search {
    const GPtrArray *threads;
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
            memmem(from, (size_t)(lines->at - from), search->wanted, strlen(search->wanted));
        if (!found)
            return;
        while (lines->start + search->line_ends[i] <= found)
            i++;
        search->matches[i] = true;
    }
}

void view_add_match(const struct view *view, const char *text, uint64_t first, bool is_backwards,
                    struct text_buffer *json)
{
    const int64_t deadline_us = g_get_monotonic_time() + TURN_US;
    const uint64_t step = is_backwards ? UINT64_MAX : 1;
    g_autofree char *wanted = g_ascii_strdown(text, -1);
    struct search search = {.threads = tracker_threads(view->figures->tracker), .wanted = wanted};
    json_add_word(json, NULL, "{");
    for (uint64_t number = first; number < event_log_count(view->log);) {
        if (number != first && g_get_monotonic_time() > deadline_us) {
            json_add_unsigned(json, "resume", number);
            break;
        }
        const struct event_page *page = event_log_read(view->log, number / EVENTS_PER_PAGE);
        size_t at = number % EVENTS_PER_PAGE;
        if (at >= page->count)
            break;
        mark_matches(&search, page);
        for (; at < page->count && !search.matches[at]; at += step)
            number += step;
        if (at < page->count) {
            json_add_unsigned(json, "found", number);
            break;
        }
    }
    text_buffer_add(json, "}");
    g_free(search.lines.start);
}
