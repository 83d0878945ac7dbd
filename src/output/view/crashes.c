#include "output/view/crashes.h"

#include "import/rtems/fatal.h"

#include <inttypes.h>

#define RECENT_CALLS 256 /* Of all threads. */
#define RETURNED_CALLS_SHOWN 8

struct returned_call {
    const struct function *function;
    const struct thread *thread;
    int64_t begin_ns;
    int64_t end_ns;
};

struct crashes {
    struct observer observer;
    const struct event_log *log;
    GArray *list;
    const struct recording_span *crashed_span;
    uint64_t stock_source; /* Stock RTEMS gives the source and the code as two events. */
    uint64_t call_count;
    struct returned_call recent[RECENT_CALLS];
};

static void on_call(struct observer *observer, const struct call *call)
{
    struct crashes *crashes = (struct crashes *)observer;
    if (call->duration.extent == EXTENT_WHOLE)
        crashes->recent[crashes->call_count++ % RECENT_CALLS] = (struct returned_call){
            call->function, call->thread, call->duration.begin_ns, call->duration.end_ns};
}

static int compare_beginnings(const void *left, const void *right)
{
    int64_t left_ns = ((const struct last_call *)left)->instance.begin_ns;
    int64_t right_ns = ((const struct last_call *)right)->instance.begin_ns;
    return (left_ns > right_ns) - (left_ns < right_ns);
}

static GArray *list_last_calls(const struct crashes *crashes, const struct instance *moment)
{
    const struct thread *thread = moment->thread;
    GArray *calls = g_array_new(false, false, sizeof(struct last_call));
    for (uint64_t age = 1; thread && age <= MIN(crashes->call_count, RECENT_CALLS); age++) {
        const struct returned_call *recent =
            &crashes->recent[(crashes->call_count - age) % RECENT_CALLS];
        struct last_call call = {recent->function,
                                 {recent->begin_ns, recent->end_ns, thread, .span = moment->span},
                                 true};
        if (recent->thread == thread && calls->len < RETURNED_CALLS_SHOWN)
            g_array_append_val(calls, call);
    }
    for (unsigned depth = 0; thread && depth < thread->calls.depth; depth++) {
        const struct frame *frame = &thread->calls.frames[depth];
        struct last_call call = {frame->function,
                                 {frame->begin_ns, moment->end_ns, thread, .span = moment->span},
                                 false};
        g_array_append_val(calls, call);
    }
    g_array_sort(calls, compare_beginnings);
    return calls;
}

static uint64_t read_number(const struct event *event, const char *name)
{
    const struct field *field = event_plan_find(event->plan, name);
    return field && field->type->kind == TYPE_INTEGER ? event_value(event, field)->u : 0;
}

/* NULL if it is absent or empty. */
static char *read_text(const struct event *event, const char *name)
{
    const struct field *field = event_plan_find(event->plan, name);
    const struct value *value =
        field && field->type->kind == TYPE_STRING ? event_value(event, field) : NULL;
    return value && value->length > 0 ? g_strndup(value->text, value->length) : NULL;
}

static char *describe_fatal_error(const struct event *event)
{
    g_autofree char *source = read_text(event, "source_name");
    g_autofree char *code = read_text(event, "code_name");
    g_autofree char *place = read_text(event, "at");
    uint64_t pc = read_number(event, "pc");
    if (!source)
        source = g_strdup_printf("source %" PRIu64, read_number(event, "source"));
    if (pc != 0)
        return place ? g_strdup_printf("%s in %s", source, place)
                     : g_strdup_printf("%s at 0x%" PRIx64, source, pc);
    return code ? g_strdup_printf("%s, %s", source, code)
                : g_strdup_printf("%s, code 0x%" PRIx64, source, read_number(event, "code"));
}

/* NULL unless the event tells of a crash. */
static char *describe_crash(struct crashes *crashes, const struct event *event)
{
    const char *name = event->plan->name;
    if (g_str_equal(name, "fatal_error"))
        return describe_fatal_error(event);
    if (g_str_equal(name, "FATAL_SOURCE"))
        crashes->stock_source = read_number(event, "data");
    if (!g_str_equal(name, "FATAL_CODE"))
        return NULL;
    uint64_t source = crashes->stock_source;
    uint64_t code = read_number(event, "data");
    return rtems_fatal_is_crash(source, code)
               ? g_strdup_printf("source %" PRIu64 " (%s), code 0x%" PRIx64, source,
                                 rtems_fatal_source_name(source), code)
               : NULL;
}

static void on_notable_event(struct observer *observer, const struct occurrence *occurrence)
{
    struct crashes *crashes = (struct crashes *)observer;
    const struct cpu *cpu = occurrence->cpu;
    if (G_LIKELY(g_ascii_tolower(*occurrence->event->plan->name) != 'f') ||
        cpu->span == crashes->crashed_span)
        return;
    struct crash crash = {
        describe_crash(crashes, occurrence->event),
        {occurrence->time_ns, occurrence->time_ns, cpu->thread, cpu, .span = cpu->span},
        cpu->levels[cpu->depth].interrupt,
        .event_number = event_log_count(crashes->log)};
    if (!crash.cause)
        return;
    crash.last_calls = list_last_calls(crashes, &crash.moment);
    crashes->crashed_span = cpu->span;
    g_array_append_val(crashes->list, crash);
}

static void clear_crash(struct crash *crash)
{
    g_free(crash->cause);
    g_array_unref(crash->last_calls);
}

struct crashes *crashes_create(struct tracker *tracker, const struct event_log *log)
{
    struct crashes *crashes = g_new0(struct crashes, 1);
    crashes->observer = (struct observer){.call = on_call, .notable_event = on_notable_event};
    crashes->log = log;
    crashes->list = g_array_new(false, false, sizeof(struct crash));
    g_array_set_clear_func(crashes->list, (GDestroyNotify)clear_crash);
    tracker_add_observer(tracker, &crashes->observer);
    return crashes;
}

void crashes_destroy(struct crashes *crashes)
{
    g_array_unref(crashes->list);
    g_free(crashes);
}

const GArray *crashes_list(const struct crashes *crashes)
{
    return crashes->list;
}
