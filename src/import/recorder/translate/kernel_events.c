#include "import/recorder/translate/kernel_events.h"

#include "import/code_cache.h"

#include <inttypes.h>

/* ---- Threads and time ---- */

/* The handler of an event that has only a thread. */
#define OF_THREAD(handler, row)                                                                    \
    static void handler(struct interpreter *interpreter, const struct system_event *event)         \
    {                                                                                              \
        VOCAB_WRITE(row, moment_of(interpreter, event),                                            \
                    .thread = thread_at(interpreter, event, 0));                                   \
    }

OF_THREAD(on_suspend, SUSPEND)
OF_THREAD(on_restart, RESTART)
OF_THREAD(on_preemption_off, PREEMPTION_OFF)
OF_THREAD(on_preemption_on, PREEMPTION_ON)
OF_THREAD(on_period_wait, PERIOD_WAIT)
OF_THREAD(on_period_cancel, PERIOD_CANCEL)

static void on_period_due(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(
        PERIOD_RELEASE, moment_of(interpreter, event), .thread = thread_at(interpreter, event, 8),
        .period_ns = u64_at(interpreter, event, 0), .late_ns = u32_at(interpreter, event, 12));
}

static void on_clock_tick(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(CLOCK_TICK, moment_of(interpreter, event),
                .late_ns = u32_at(interpreter, event, 0));
}

static void on_date_set(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(DATE_SET, moment_of(interpreter, event), .unix_ns = u64_at(interpreter, event, 0));
}

/* ---- Locks and queues ---- */

static const struct thread_label *object_at(struct interpreter *interpreter,
                                            const struct system_event *event, size_t offset)
{
    return &named_at(interpreter, event, offset, CONTRAIL_NAME_LOCK)->label;
}

#define OF_LOCK(handler, row)                                                                      \
    static void handler(struct interpreter *interpreter, const struct system_event *event)         \
    {                                                                                              \
        static const struct thread_label no_name = {.name_size = 1};                               \
        uint32_t lock = u32_at(interpreter, event, 4);                                             \
        VOCAB_WRITE(row, moment_of(interpreter, event),                                            \
                    .thread = thread_at(interpreter, event, 0), .lock = lock,                      \
                    .lock_name = lock ? object_at(interpreter, event, 4) : &no_name);              \
    }

OF_LOCK(on_lock_take, LOCK_TAKE)
OF_LOCK(on_lock_release, LOCK_RELEASE)
OF_LOCK(on_wait_timeout, WAIT_TIMEOUT)

#define WRITE_QUEUE(row, ...)                                                                      \
    VOCAB_WRITE(row, moment_of(interpreter, event), .queue = u32_at(interpreter, event, 0),        \
                .queue_name = object_at(interpreter, event, 0), __VA_ARGS__)

static void on_queue_send(struct interpreter *interpreter, const struct system_event *event)
{
    WRITE_QUEUE(QUEUE_SEND, .depth = u32_at(interpreter, event, 4),
                .capacity = u32_at(interpreter, event, 8), .ahead = u32_at(interpreter, event, 12));
}

static void on_queue_receive(struct interpreter *interpreter, const struct system_event *event)
{
    WRITE_QUEUE(QUEUE_RECEIVE, .depth = u32_at(interpreter, event, 4),
                .capacity = u32_at(interpreter, event, 8));
}

static void on_queue_flush(struct interpreter *interpreter, const struct system_event *event)
{
    WRITE_QUEUE(QUEUE_FLUSH, .depth = 0, .capacity = u32_at(interpreter, event, 4));
}

static void on_queue_full(struct interpreter *interpreter, const struct system_event *event)
{
    uint32_t capacity = u32_at(interpreter, event, 4);
    WRITE_QUEUE(QUEUE_FULL, .depth = capacity, .capacity = capacity);
}

/* ---- The heap ---- */

static uint64_t pointer_at(const struct interpreter *interpreter, const struct system_event *event,
                           size_t index)
{
    return interpreter->identity.pointer_size == 8 ? u64_at(interpreter, event, 8 * index)
                                                   : u32_at(interpreter, event, 4 * index);
}

static struct code_text find_code(struct interpreter *interpreter, uint64_t address)
{
    if (!interpreter->codes)
        interpreter->codes = code_cache_create(interpreter->context->options->symbols);
    return code_cache_find_if_known(interpreter->codes, address);
}

/* A return address may be on the next line. This lies within the call, even in Thumb code. */
#define WITHIN_CALL(return_address) ((return_address)-2)

static void on_heap_allocate(struct interpreter *interpreter, const struct system_event *event)
{
    uint64_t caller = pointer_at(interpreter, event, 1);
    VOCAB_WRITE(HEAP_ALLOCATE, moment_of(interpreter, event),
                .address = pointer_at(interpreter, event, 0),
                .size = u32_at(interpreter, event, 2 * (size_t)interpreter->identity.pointer_size),
                .caller = caller, .code = find_code(interpreter, WITHIN_CALL(caller)));
}

static void on_heap_free(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(HEAP_FREE, moment_of(interpreter, event),
                .address = pointer_at(interpreter, event, 0));
}

/* ---- Totals ---- */

void kernel_write_stack_use(struct interpreter *interpreter, const struct system_event *event,
                            bool is_high_water)
{
    VOCAB_WRITE(STACK_USE, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 0), .used = u32_at(interpreter, event, 4),
                .size = u32_at(interpreter, event, 8), .high_water = is_high_water);
}

static void on_stack_mark(struct interpreter *interpreter, const struct system_event *event)
{
    kernel_write_stack_use(interpreter, event, true);
}

static void on_interrupt_stack(struct interpreter *interpreter, const struct system_event *event)
{
    struct moment moment = moment_of(interpreter, event);
    VOCAB_WRITE(IRQ_STACK_USE, moment, .comm = moment.thread, .tid = moment.thread->tid,
                .cpu = u32_at(interpreter, event, 0), .used = u32_at(interpreter, event, 4),
                .size = u32_at(interpreter, event, 8));
}

static void on_thread_totals(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(THREAD_TOTALS, moment_of(interpreter, event),
                .thread = thread_at(interpreter, event, 8),
                .cpu_ns = u64_at(interpreter, event, 0));
}

static void on_period_totals(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(
        PERIOD_TOTALS, moment_of(interpreter, event), .period_ns = u64_at(interpreter, event, 0),
        .max_response_ns = u64_at(interpreter, event, 8),
        .max_execution_ns = u64_at(interpreter, event, 16),
        .thread = thread_at(interpreter, event, 24), .count = u32_at(interpreter, event, 28),
        .missed = u32_at(interpreter, event, 32), .max_late_ns = u32_at(interpreter, event, 36));
}

static void on_heap_totals(struct interpreter *interpreter, const struct system_event *event)
{
    VOCAB_WRITE(HEAP_TOTALS, moment_of(interpreter, event), .used = u64_at(interpreter, event, 0),
                .peak = u64_at(interpreter, event, 8), .size = u64_at(interpreter, event, 16),
                .failures = u32_at(interpreter, event, 24));
}

/* ---- The end ---- */

static void report_fatal_error(struct interpreter *interpreter, unsigned cpu,
                               const struct vocab_fields_FATAL_ERROR *error)
{
    g_autofree char *what =
        error->pc && error->at.size ? g_strdup_printf("in %s", error->at.text)
        : error->pc ? g_strdup_printf("at 0x%" PRIx64 ", which --elf would name", error->pc)
        : error->code_name[0] ? g_strdup(error->code_name)
                              : g_strdup_printf("code 0x%" PRIx64, error->code);
    if (!interpreter->has_reported_fatal_error)
        report_add(interpreter->context->report, REPORT_WARNING,
                   "the target had a fatal error on CPU %u: %s, %s", cpu, error->source_name, what);
    interpreter->has_reported_fatal_error = true;
}

static void on_fatal_error(struct interpreter *interpreter, const struct system_event *event)
{
    const char *names = (const char *)event->fields + 20;
    g_autofree char *source_name = g_utf8_make_valid(names, -1);
    g_autofree char *code_name = g_utf8_make_valid(names + strlen(names) + 1, -1);
    uint64_t pc = u64_at(interpreter, event, 8);
    const struct vocab_fields_FATAL_ERROR error = {
        .source = u32_at(interpreter, event, 16),
        .code = u64_at(interpreter, event, 0),
        .source_name = source_name,
        .code_name = code_name,
        .pc = pc,
        .at = find_code(interpreter, pc),
    };
    vocab_write_FATAL_ERROR(moment_of(interpreter, event), &error);
    report_fatal_error(interpreter, event->cpu, &error);
}

const struct system_translation kernel_translations[] = {
    {"thread_suspend", "I", on_suspend, VOCAB_SUSPEND},
    {"thread_restart", "I", on_restart, VOCAB_RESTART},
    {"preemption_off", "I", on_preemption_off, VOCAB_PREEMPTION_OFF},
    {"preemption_on", "I", on_preemption_on, VOCAB_PREEMPTION_ON},
    {"wait_timeout", "II", on_wait_timeout, VOCAB_WAIT_TIMEOUT},
    {"period_release", "QII", on_period_due, VOCAB_PERIOD_RELEASE},
    {"period_wait", "I", on_period_wait, VOCAB_PERIOD_WAIT},
    {"period_cancel", "I", on_period_cancel, VOCAB_PERIOD_CANCEL},
    {"clock_tick", "I", on_clock_tick, VOCAB_CLOCK_TICK},
    {"date_set", "Q", on_date_set, VOCAB_DATE_SET},
    {"lock_take", "II", on_lock_take, VOCAB_LOCK_TAKE},
    {"lock_release", "II", on_lock_release, VOCAB_LOCK_RELEASE},
    {"queue_send", "IIII", on_queue_send, VOCAB_QUEUE_SEND},
    {"queue_receive", "III", on_queue_receive, VOCAB_QUEUE_RECEIVE},
    {"queue_flush", "II", on_queue_flush, VOCAB_QUEUE_FLUSH},
    {"queue_full", "II", on_queue_full, VOCAB_QUEUE_FULL},
    {"heap_allocate", "PPI", on_heap_allocate, VOCAB_HEAP_ALLOCATE},
    {"heap_free", "P", on_heap_free, VOCAB_HEAP_FREE},
    {"stack_mark", "III", on_stack_mark, VOCAB_STACK_USE},
    {"interrupt_stack_mark", "III", on_interrupt_stack, VOCAB_IRQ_STACK_USE},
    {"thread_totals", "QI", on_thread_totals, VOCAB_THREAD_TOTALS},
    {"period_totals", "QQQIIII", on_period_totals, VOCAB_PERIOD_TOTALS},
    {"heap_totals", "QQQI", on_heap_totals, VOCAB_HEAP_TOTALS},
    {"fatal_error", "QQIss", on_fatal_error, VOCAB_FATAL_ERROR},
    {0},
};
