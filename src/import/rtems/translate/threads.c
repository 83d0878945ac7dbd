#include "import/rtems/translate/threads.h"

struct rtems_thread *threads_find(struct threads *threads, uint32_t id)
{
    struct rtems_thread **page = &threads->pages[threads_page(id)];
    if (*page == threads->no_page)
        *page = g_new0(struct rtems_thread, 1 << THREAD_PAGE_BITS);
    struct rtems_thread *thread = threads_place(threads, id);
    if (thread->id != id || thread->label.name_size == 0) {
        *thread = (struct rtems_thread){.id = id, .is_idle = rtems_is_idle_thread(id)};
        thread_label_set(&thread->label, (int32_t)id, "");
    }
    return thread;
}

static void set_name(struct rtems_thread *thread, const char *name)
{
    thread_label_set(&thread->label, (int32_t)thread->id, name);
    thread->is_named = *name;
}

/* POSIX threads are created nameless, so the list may well name such a one. */
static void note_early_creation(struct rtems_thread *thread, const char *name)
{
    if (!thread || !thread->listed_name)
        return;
    thread->creations_to_listed++;
    if (!*name || g_str_equal(name, thread->listed_name))
        set_name(thread, "");
}

static void look_through_first_drain(struct threads *threads, const struct rtems_events *events,
                                     struct timeline *timeline, unsigned cpu)
{
    struct rtems_thread *created = NULL;
    char name[THREAD_NAME_SIZE] = "";
    for (struct item_span span = {0};
         timeline_peek_first_drain(timeline, cpu, span.end_index, &span);) {
        for (const struct rtems_item *item = span.at; item < span.end; item++) {
            enum rtems_meaning meaning = rtems_meaning(events, item->word);
            if (meaning == RTEMS_THREAD_NAME) {
                rtems_append_text(name, sizeof name, item->data);
                continue;
            }
            note_early_creation(created, name);
            created =
                meaning == RTEMS_THREAD_CREATE ? threads_find(threads, (uint32_t)item->data) : NULL;
            name[0] = '\0';
        }
    }
    note_early_creation(created, name);
}

struct threads *threads_create(const struct rtems_head *head, struct timeline *timeline)
{
    struct threads *threads = g_new0(struct threads, 1);
    threads->quickest_reuse_ns = INT64_MAX;
    threads->gap_end_ns = 1;
    for (size_t i = 0; i < THREAD_PAGE_COUNT; i++)
        threads->pages[i] = threads->no_page;
    for (guint i = 0; i < head->threads->len; i++) {
        const struct rtems_listed_thread *listed =
            &g_array_index(head->threads, struct rtems_listed_thread, i);
        struct rtems_thread *thread = threads_find(threads, listed->id);
        thread->listed_name = listed->name;
        set_name(thread, listed->name);
    }
    for (unsigned cpu = 0; cpu < head->format.cpu_count; cpu++)
        look_through_first_drain(threads, head->format.events, timeline, cpu);
    return threads;
}

void threads_destroy(struct threads *threads)
{
    for (size_t i = 0; i < THREAD_PAGE_COUNT; i++) {
        if (threads->pages[i] != threads->no_page)
            g_free(threads->pages[i]);
    }
    g_free(threads);
}

void threads_note_creation(struct threads *threads, struct rtems_thread *thread, const char *name,
                           int64_t time_ns)
{
    bool is_listed = thread->creations_to_listed > 0 && --thread->creations_to_listed == 0;
    set_name(thread, is_listed && !*name ? thread->listed_name : name);
    if (thread->created_ns > 0)
        threads->quickest_reuse_ns = MIN(threads->quickest_reuse_ns, time_ns - thread->created_ns);
    thread->id_is_reused |= thread->created_ns > 0 || thread->last_on;
    thread->created_ns = thread->seen_ns = time_ns;
    thread->has_begun = thread->is_terminating = thread->is_dead = false;
}

void threads_note_deletion(struct rtems_thread *thread)
{
    set_name(thread, "");
    thread->id_is_reused = true;
    thread->has_begun = thread->is_terminating = thread->is_dead = false;
}

void threads_doubt_name(const struct threads *threads, struct rtems_thread *thread, int64_t time_ns,
                        bool begins)
{
    bool had_time_to_change = time_ns - thread->seen_ns > threads->quickest_reuse_ns / 2;

    if (thread->is_dead || (begins && thread->has_begun) ||
        (thread->id_is_reused && had_time_to_change))
        threads_note_deletion(thread);
}
