#include "import/recorder/translate/rtems_items.h"

#include "vocab/own_events.h"

#include <inttypes.h>

/* The bits of a record's `events`, above the real and the current priority. rtems/capture.h */
enum capture_event {
    FIRST_EVENT_BIT = 16,
    CREATED_BY = FIRST_EVENT_BIT,
    CREATED,
    STARTED_BY,
    STARTED,
    RESTARTED_BY,
    RESTARTED,
    DELETED_BY,
    DELETED,
    TERMINATED,
    BEGIN,
    EXITTED,
    SWITCHED_OUT,
    SWITCHED_IN,
    TIMESTAMP,
    EVENT_BIT_END,
};

/* As in RTEMS's event records, where it has them. */
static const char *const event_names[EVENT_BIT_END] = {
    [CREATED_BY] = "THREAD_CREATED_BY", [STARTED_BY] = "THREAD_STARTED_BY",
    [STARTED] = "THREAD_START",         [RESTARTED_BY] = "THREAD_RESTARTED_BY",
    [RESTARTED] = "THREAD_RESTART",     [DELETED_BY] = "THREAD_DELETED_BY",
    [TERMINATED] = "THREAD_TERMINATE",  [BEGIN] = "THREAD_BEGIN",
    [EXITTED] = "THREAD_EXITTED",       [TIMESTAMP] = "TIMESTAMP",
};

struct capture_record {
    uint64_t time_ns;
    uint32_t thread;
    uint32_t events;
    uint32_t cpu;
    char name[THREAD_NAME_SIZE];
};

struct capture_cpu {
    const struct thread_label *running;
    const struct capture_record *leaving; /* Half a switch, until the other half comes. */
};

struct engine_recording {
    struct vocabulary *vocabulary;
    struct names names;
    struct capture_cpu *cpus;
    struct word_class classes[EVENT_BIT_END];
    uint64_t unreadable_count;
};

void rtems_on_capture_record(struct interpreter *interpreter, const struct system_event *event)
{
    bool big_endian = interpreter->is_big_endian;
    struct capture_record record = {
        .time_ns = load_u64(event->fields, big_endian),
        .thread = load_u32(event->fields + 8, big_endian),
        .events = load_u32(event->fields + 12, big_endian),
        .cpu = load_u32(event->fields + 16, big_endian),
    };
    g_strlcpy(record.name, (const char *)event->fields + 20, sizeof record.name);
    if (!interpreter->capture_records)
        interpreter->capture_records = g_array_new(false, false, sizeof record);
    g_array_append_val(interpreter->capture_records, record);
}

static int16_t priority_of(const struct capture_record *record)
{
    return (int16_t)(record ? record->events >> 8 & 0xff : 0);
}

static const struct thread_label *thread_of(struct engine_recording *capture,
                                            const struct capture_record *record)
{
    return names_thread(&capture->names, record ? record->thread : CONTRAIL_NO_THREAD);
}

/* The engine's watches filter each half alone. The thread of a missing half is unknown. */
static void write_capture_switch(struct engine_recording *capture, struct moment moment,
                                 const struct capture_record *coming)
{
    struct capture_cpu *cpu = &capture->cpus[moment.cpu];
    cpu->running = thread_of(capture, coming);
    VOCAB_WRITE(SWITCH, moment, .prev_thread = thread_of(capture, cpu->leaving),
                .prev_prio = priority_of(cpu->leaving), .prev_state = THREAD_WAITING_UNKNOWN,
                .next_thread = cpu->running, .next_prio = priority_of(coming));
    cpu->leaving = NULL;
}

static void end_half_switch(struct engine_recording *capture, unsigned cpu)
{
    const struct capture_record *leaving = capture->cpus[cpu].leaving;
    if (leaving)
        write_capture_switch(
            capture, (struct moment){capture->vocabulary, cpu, leaving->time_ns, NULL}, NULL);
}

static void write_event(struct engine_recording *capture, const struct capture_record *record,
                        enum capture_event event)
{
    struct vocabulary *vocabulary = capture->vocabulary;
    struct capture_cpu *cpu = &capture->cpus[record->cpu];
    if (event != SWITCHED_IN)
        end_half_switch(capture, record->cpu);
    if (event == CREATED_BY)
        cpu->running = thread_of(capture, record);

    struct moment moment = {vocabulary, record->cpu, record->time_ns, cpu->running};
    if (event == SWITCHED_OUT) {
        cpu->leaving = record;
    } else if (event == SWITCHED_IN) {
        write_capture_switch(capture, moment, record);
    } else if (event == CREATED) {
        vocabulary_write_fork(moment, thread_of(capture, record));
    } else if (event == DELETED) {
        VOCAB_WRITE(FREE, moment, .thread = thread_of(capture, record));
    } else {
        if (capture->classes[event].size == 0)
            capture->classes[event] =
                word_class_declare(vocabulary, VOCAB_DATA, event_names[event]);
        word_class_write(&capture->classes[event], moment, record->thread);
    }
}

static void take_record(struct engine_recording *capture, const struct capture_record *record,
                        unsigned cpu_count)
{
    uint32_t flags = record->events >> FIRST_EVENT_BIT << FIRST_EVENT_BIT;
    /* The engine lets a priority above 255, such as an EDF deadline, spill into the flags. */
    bool is_one_event = (flags & (flags - 1)) == 0 && flags < 1U << EVENT_BIT_END;
    if (!is_one_event || record->cpu >= cpu_count || record->time_ns > INT64_MAX)
        capture->unreadable_count++;
    else if (flags == 0)
        named_set(names_find(&capture->names, CONTRAIL_NAME_THREAD, record->thread), record->name,
                  0);
    else
        write_event(capture, record, (enum capture_event)__builtin_ctz(flags));
}

static gint compare_times(gconstpointer a, gconstpointer b)
{
    uint64_t left = ((const struct capture_record *)a)->time_ns;
    uint64_t right = ((const struct capture_record *)b)->time_ns;
    return (left > right) - (left < right);
}

static struct vocabulary *begin_recording(const struct interpreter *interpreter)
{
    /* The engine does not say why a thread left its CPU. */
    static const struct wait_reason reasons[] = {{"UNKNOWN", THREAD_WAITING_UNKNOWN}, {0}};
    static const struct env_entry env[] = {
        {.name = "source", .text = "rtems-capture-engine"},
        {.name = "system", .text = "rtems"},
        {.name = "thread_states", .text = "inferred"},
        {0},
    };
    const GArray *records = interpreter->capture_records;
    g_autofree char *identity = g_strdup_printf(
        "%u %" PRIu64, records->len, g_array_index(records, struct capture_record, 0).time_ns);
    return import_begin_recording(
        interpreter->context, (struct vocab_target){.cpu_count = interpreter->identity.ring_count,
                                                    .word_size = sizeof(uint32_t),
                                                    .env = env,
                                                    .identity = identity,
                                                    .wait_reasons = reasons});
}

void rtems_capture_write(struct interpreter *interpreter)
{
    GArray *records = interpreter->capture_records;
    g_array_sort(records, compare_times); /* Stable, so each CPU's keep their order. */
    unsigned cpu_count = interpreter->identity.ring_count;
    g_autofree struct capture_cpu *cpus = g_new0(struct capture_cpu, cpu_count);
    struct engine_recording capture = {.vocabulary = begin_recording(interpreter), .cpus = cpus};
    names_init(&capture.names, interpreter->names.system);
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        cpus[cpu].running = thread_of(&capture, NULL);

    for (guint i = 0; i < records->len; i++)
        take_record(&capture, &g_array_index(records, struct capture_record, i), cpu_count);
    for (unsigned cpu = 0; cpu < cpu_count; cpu++)
        end_half_switch(&capture, cpu);

    struct report *report = interpreter->context->report;
    report_add(report, REPORT_SUMMARY, "recording %u: %u records of the RTEMS capture engine",
               capture.vocabulary->recording, records->len);
    if (capture.unreadable_count > 0)
        report_add(report, REPORT_DAMAGE,
                   "%" PRIu64 " capture records name no single event and were left out; the "
                   "engine garbles those of tasks with a priority above 255 or an EDF deadline",
                   capture.unreadable_count);
    uint64_t end_ns = capture.vocabulary->kernel->streams->cursor.time_ns;
    import_place_damage(interpreter->context,
                        (struct moment){.vocabulary = capture.vocabulary, .time = end_ns});
    vocabulary_destroy(capture.vocabulary);
    names_deinit(&capture.names);
}
