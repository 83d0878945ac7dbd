#include "vocab/capabilities.h"

#include "os/libc.h"

static bool env_says(const struct schema *schema, const char *name, const char *text)
{
    const struct env_entry *entry = schema_find_env(schema, name);
    return entry && entry->text && g_str_has_prefix(entry->text, text);
}

static int64_t env_count(const struct schema *schema, const char *name)
{
    const struct env_entry *entry = schema_find_env(schema, name);
    return entry && !entry->text ? MAX(entry->number, 0) : 0;
}

static bool has_linux_since(const struct schema *schema, const char *version)
{
    const char *release = schema_env_text(schema, "kernel_release");
    release = release ? release : schema_env_text(schema, "release");
    return release && compare_versions(release, version) >= 0;
}

void capabilities_init(struct capabilities *capabilities, const struct schema *schema)
{
    bool is_imported = env_says(schema, "converter", "contrail");
    bool is_linux = !is_imported || env_says(schema, "system", "linux kernel");
    bool is_rtems_port =
        env_says(schema, "source", "contrail-recorder") && env_says(schema, "system", "rtems");
    bool is_freertos = is_imported && env_says(schema, "system", "freertos");
    const struct env_entry *lacking_events = schema_find_env(schema, "slice_lacks_events");
    *capabilities = (struct capabilities){
        .cpu_count = is_imported ? (unsigned)MIN(env_count(schema, "cpu_count"), UINT16_MAX) : 0,
        .time_resolution_ns = env_count(schema, "time_resolution_ns"),
        .interrupts = env_says(schema, "interrupts", "all")       ? INTERRUPTS_ALL
                      : env_says(schema, "interrupts", "no tick") ? INTERRUPTS_NO_TICK
                      : env_says(schema, "interrupts", "some")    ? INTERRUPTS_SOME
                      : env_says(schema, "interrupts", "none")    ? INTERRUPTS_NONE
                                                                  : INTERRUPTS_UNDECLARED,
        .has_thread_states = !env_says(schema, "thread_states", "inferred"),
        .has_priorities = !env_says(schema, "priorities", "unknown"),
        .has_high_water_marks = !is_rtems_port || env_says(schema, "stack_marks", "high-water"),
        .has_all_lock_waits = env_says(schema, "lock_waits", "all"),
        .has_all_periods = env_says(schema, "periods", "all"),
        .has_all_period_waits = env_says(schema, "period_waits", "all"),
        .has_all_lock_holds = env_says(schema, "lock_holds", "all"),
        .has_all_queues = env_says(schema, "queues", "all"),
        .has_all_heap = env_says(schema, "heap", "all"),
        .has_all_ticks = env_says(schema, "ticks", "all"),
        .has_all_preemption = env_says(schema, "preemption", "all"),
        .has_all_fatal_errors = is_rtems_port,
        .event_cost_ns = env_count(schema, "event_cost_ns"),
        .marks_end = env_says(schema, "end_mark", "event"),
        .streams_are_threads = is_imported && schema_find_env(schema, "process"),
        .has_unchecked_records = schema_find_env(schema, "record_version"),
        .has_exact_losses = is_imported,
        .has_idle_waits = has_linux_since(schema, "4.14"),
        .announces_renames = !is_linux,
        .wakes_only_waiters = !is_linux,
        .marks_lock_waits = !is_linux,
        .priorities_ascend = is_freertos,
        .waiters_take_locks = is_freertos,
        .keeps_inheritance = is_freertos,
        .system = schema_env_text(schema, "system"),
        .source = schema_env_text(schema, "source"),
        .application_prefix = schema_find_env(schema, "record_version") ? "USER_" : NULL,
        .semaphore_id_mask = is_rtems_port ? 0xffff0000 : 0,
        .semaphore_id_bits = is_rtems_port ? 0x1a010000 : 0, /* The Classic API's, on node 1. */
        .period_wait_reason = is_rtems_port ? "WAITING_FOR_PERIOD"
                              : is_freertos ? "DELAY_UNTIL"
                                            : NULL,
        .lacks_start = env_count(schema, "slice_lacks_start") > 0,
        .lacks_cpus = env_count(schema, "slice_lacks_cpus") > 0,
        .lacking_events = lacking_events ? lacking_events->text : NULL,
    };
}

#define NO_INTERRUPTS "the trace has no interrupts, so they count as the threads' own time; "
#define ONLY_SWITCHES                                                                              \
    "stock RTEMS records no thread states, wake-ups, periods or locks; link with "                 \
    "'contrail link --rtems', or time your own events with --interval"

static const struct {
    const char *usual;
    const char *for_stock_rtems; /* If it differs. */
} advice[] = {
    [LACK_SWITCHES] = {"the trace has no thread switches; record sched_switch, or call "
                       "contrail_thread_switch(); a function's elapsed time needs neither",
                       NULL},
    [LACK_WAKEUPS] = {"the trace has no wake-ups; record sched_waking, or call "
                      "contrail_thread_wake()",
                      ONLY_SWITCHES},
    [LACK_LOCKS] = {"the trace has no wait for a lock; Contrail's recorder has "
                    "contrail_lock_wait()",
                    ONLY_SWITCHES},
    [LACK_PERIODS] = {"the trace has no periods; Contrail's recorder has contrail_period_release()",
                      ONLY_SWITCHES},
    [LACK_INTERRUPTS] = {NO_INTERRUPTS "record irq_handler_*, or call contrail_interrupt_entry()",
                         NO_INTERRUPTS "define CONFIGURE_RECORD_INTERRUPTS_ENABLED (RTEMS 6)"},
    [LACK_STACK_USE] = {"the trace has no stack use; Contrail's recorder has "
                        "contrail_thread_stack()",
                        "stock RTEMS records only the free stack at switches, and on SMP that "
                        "of the wrong thread; link with 'contrail link --rtems'"},
    [LACK_KERNEL_EVENTS] = {"the source does not record that; 'contrail link --rtems' does, and "
                            "<contrail/kernel.h> has the events for other kernels",
                            NULL},
};

#define OLD_ZEPHYR                                                                                 \
    "this Zephyr does not record when a thread becomes ready; use one whose metadata has "         \
    "thread_sched_ready"

static const char *const advice_for_zephyr[G_N_ELEMENTS(advice)] = {
    [LACK_SWITCHES] = "the trace has no thread switches; enable CONFIG_TRACING_THREAD",
    [LACK_WAKEUPS] = OLD_ZEPHYR,
    [LACK_LOCKS] = "the trace has no wait for a lock that can be timed; that needs "
                   "CONFIG_TRACING_MUTEX, and metadata that has thread_sched_ready",
    [LACK_INTERRUPTS] = NO_INTERRUPTS "enable CONFIG_TRACING_ISR",
};

static const char *const advice_for_freertos[G_N_ELEMENTS(advice)] = {
    [LACK_SWITCHES] = "the trace has no thread switches; the scheduler had not started",
    [LACK_PERIODS] = "the trace has no periods; they come from xTaskDelayUntil()",
    [LACK_INTERRUPTS] = NO_INTERRUPTS "call traceISR_ENTER() and traceISR_EXIT() in each handler",
    [LACK_STACK_USE] = "the trace has no stack use; set CONTRAIL_FREERTOS_STACKS, and call "
                       "contrail_freertos_report() or contrail_freertos_finish()",
    [LACK_KERNEL_EVENTS] = "the FreeRTOS port did not record that; locks, queues and the heap need "
                           "CONTRAIL_FREERTOS_LOCKS, _QUEUES and _HEAP",
};

const char *capabilities_advice(const struct capabilities *capabilities, enum lack lack)
{
    if (g_strcmp0(capabilities->system, "freertos") == 0 && advice_for_freertos[lack])
        return advice_for_freertos[lack];
    if (g_strcmp0(capabilities->source, "zephyr") == 0)
        return advice_for_zephyr[lack] ?: "Zephyr's CTF does not record it";
    if (lack == LACK_INTERRUPTS && capabilities->interrupts == INTERRUPTS_NONE)
        return NO_INTERRUPTS "the target has no hook through which to see them";
    bool is_stock_rtems = !capabilities->has_thread_states;
    return is_stock_rtems && advice[lack].for_stock_rtems ? advice[lack].for_stock_rtems
                                                          : advice[lack].usual;
}
