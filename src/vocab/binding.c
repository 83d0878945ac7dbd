#include "vocab/binding.h"

#define WRAPPER(suffix, id, ...)                                                                   \
    {                                                                                              \
        .name = "lttng_ust_" suffix, .event = VOCAB_##id, .fields = {__VA_ARGS__},                 \
        .is_of_process = true                                                                      \
    }
#define ALLOCATION(address) [HEAP_ALLOCATE_ADDRESS] = (address), [HEAP_ALLOCATE_CALLER] = "ip"
#define MUTEX(id) [id##_TID] = "vtid", [id##_LOCK] = "mutex"

/* Another tracer's spelling of an event. The first that matches counts. */
static const struct spelling {
    const char *name; /* It may have one '*'. */
    enum vocab_event event;
    bool is_of_process; /* Its addresses mean nothing without the `vpid` context. */
    const char *fields[VOCAB_FIELD_LIMIT]; /* Those that it names otherwise, by their ids. */
} spellings[] = {
    /* LTTng */
    {.name = "sched_wakeup", .event = VOCAB_WAKING},
    {.name = "sched_wakeup_new", .event = VOCAB_WAKING},
    {.name = "softirq_entry", .event = VOCAB_SOFTIRQ_ENTRY},
    {.name = "softirq_exit", .event = VOCAB_SOFTIRQ_EXIT},
    {.name = "syscall_entry_*", .event = VOCAB_SYSCALL_ENTRY},
    {.name = "syscall_exit_*", .event = VOCAB_SYSCALL_EXIT},
    {.name = "x86_irq_vectors_*_entry",
     .event = VOCAB_IRQ_ENTRY,
     .fields = {[IRQ_ENTRY_IRQ] = "vector"}},
    {.name = "x86_irq_vectors_*_exit",
     .event = VOCAB_IRQ_EXIT,
     .fields = {[IRQ_EXIT_IRQ] = "vector"}},
    {.name = "lttng_ust_cyg_profile_fast:func_entry", .event = VOCAB_FUNCTION_ENTRY},
    {.name = "lttng_ust_cyg_profile_fast:func_exit", .event = VOCAB_FUNCTION_EXIT},
    WRAPPER("libc:malloc", HEAP_ALLOCATE, ALLOCATION("ptr")),
    WRAPPER("libc:calloc", HEAP_ALLOCATE, ALLOCATION("ptr")),
    WRAPPER("libc:realloc", HEAP_ALLOCATE, ALLOCATION("ptr")),
    WRAPPER("libc:memalign", HEAP_ALLOCATE, ALLOCATION("ptr")),
    WRAPPER("libc:posix_memalign", HEAP_ALLOCATE, ALLOCATION("out_ptr")),
    WRAPPER("libc:free", HEAP_FREE, [HEAP_FREE_ADDRESS] = "ptr"),
    WRAPPER("pthread:pthread_mutex_lock_req", LOCK_REQUEST, MUTEX(LOCK_REQUEST)),
    WRAPPER("pthread:pthread_mutex_lock_acq", LOCK_TAKE, MUTEX(LOCK_TAKE)),
    WRAPPER("pthread:pthread_mutex_trylock", LOCK_TAKE, MUTEX(LOCK_TAKE)),
    WRAPPER("pthread:pthread_mutex_unlock", LOCK_RELEASE, MUTEX(LOCK_RELEASE)),
    {.name = "lttng_ust_*", .event = VOCAB_TRACER_NOTE},
    /* perf, which has Linux's own names. Those say `pid` for a thread. */
    {.name = "sched:sched_switch",
     .event = VOCAB_SWITCH,
     .fields = {[SWITCH_PREV_TID] = "prev_pid", [SWITCH_NEXT_TID] = "next_pid"}},
    {.name = "sched:sched_waking", .event = VOCAB_WAKING, .fields = {[WAKING_TID] = "pid"}},
    {.name = "sched:sched_wakeup", .event = VOCAB_WAKING, .fields = {[WAKING_TID] = "pid"}},
    {.name = "sched:sched_wakeup_new", .event = VOCAB_WAKING, .fields = {[WAKING_TID] = "pid"}},
    {.name = "sched:sched_pi_setprio", .event = VOCAB_PRIORITY, .fields = {[PRIORITY_TID] = "pid"}},
    {.name = "sched:sched_migrate_task",
     .event = VOCAB_MIGRATION,
     .fields = {[MIGRATION_TID] = "pid"}},
    {.name = "sched:sched_process_fork",
     .event = VOCAB_FORK,
     .fields = {[FORK_PARENT_TID] = "parent_pid", [FORK_CHILD_TID] = "child_pid"}},
    {.name = "sched:sched_process_free", .event = VOCAB_FREE, .fields = {[FREE_TID] = "pid"}},
    {.name = "irq:irq_handler_entry", .event = VOCAB_IRQ_ENTRY},
    {.name = "irq:irq_handler_exit", .event = VOCAB_IRQ_EXIT},
    {.name = "irq:softirq_entry", .event = VOCAB_SOFTIRQ_ENTRY},
    {.name = "irq:softirq_exit", .event = VOCAB_SOFTIRQ_EXIT},
    {.name = "irq_vectors:*_entry",
     .event = VOCAB_IRQ_ENTRY,
     .fields = {[IRQ_ENTRY_IRQ] = "vector"}},
    {.name = "irq_vectors:*_exit", .event = VOCAB_IRQ_EXIT, .fields = {[IRQ_EXIT_IRQ] = "vector"}},
};

static const struct vocab_field contexts[BINDING_FIELD_COUNT] = {
    [CONTEXT_VTID] = {.name = "vtid", .type = VOCAB_TYPE_I32},
    [CONTEXT_VPID] = {.name = "vpid", .type = VOCAB_TYPE_I32},
    [CONTEXT_PROCNAME] = {.name = "procname", .type = VOCAB_TYPE_LABEL},
    [CONTEXT_PID_NS] = {.name = "pid_ns", .type = VOCAB_TYPE_U32},
};

static const struct field *find_field(const struct field *scope, const char *name,
                                      enum vocab_type type)
{
    enum type_kind kind = type >= VOCAB_TYPE_TEXT    ? TYPE_STRING
                          : type == VOCAB_TYPE_ARRAY ? TYPE_ARRAY
                                                     : TYPE_INTEGER;
    const struct field *field = field_find(scope, name);
    return field && field->type->kind == kind ? field : NULL;
}

static bool bind_payload(struct binding *binding, const struct event_plan *plan,
                         const struct spelling *spelling)
{
    const struct vocab_field *fields = vocab_rows[spelling->event].fields;
    struct binding bound = {.event = spelling->event,
                            .variable_name = binding->variable_name,
                            .is_of_process = spelling->is_of_process};
    const struct field *context = plan->scopes[SCOPE_COMMON_CONTEXT];
    if (spelling->is_of_process && !find_field(context, "vpid", VOCAB_TYPE_I32))
        return false;
    for (size_t i = 0; fields[i].name; i++) {
        const char *name = spelling->fields[i] ? spelling->fields[i] : fields[i].name;
        bound.fields[i] = find_field(plan->scopes[SCOPE_PAYLOAD], name, fields[i].type);
        if (!bound.fields[i] && spelling->is_of_process)
            bound.fields[i] = find_field(context, name, fields[i].type);
        if (!bound.fields[i] && fields[i].presence == VOCAB_REQUIRED)
            return false;
    }
    *binding = bound;
    return true;
}

/* `*part` becomes what the '*' stands for, if there is one. */
static bool matches(const char *pattern, const char *name, struct name_part *part)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return g_str_equal(pattern, name);
    size_t start = (size_t)(star - pattern);
    if (strncmp(pattern, name, start) != 0 || !g_str_has_suffix(name + start, star + 1))
        return false;
    *part = (struct name_part){name + start, strlen(name + start) - strlen(star + 1)};
    return true;
}

static struct spelling find_spelling(const char *name, struct name_part *variable_name)
{
    for (enum vocab_event event = 0; event < VOCAB_EVENT_COUNT; event++) {
        if (g_strcmp0(vocab_rows[event].name, name) == 0 && vocab_rows[event].fields[0].name)
            return (struct spelling){.event = event};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (matches(spellings[i].name, name, variable_name))
            return spellings[i];
    }
    return (struct spelling){.event = VOCAB_OTHER};
}

enum vocab_event binding_event_named(const char *name)
{
    struct name_part variable_name;
    return find_spelling(name, &variable_name).event;
}

static void adjust_to_source(struct binding *binding, const struct event_plan *plan,
                             const struct capabilities *capabilities)
{
    const struct field **fields = binding->fields;
    if (binding->event == VOCAB_SWITCH && !capabilities->has_priorities)
        fields[SWITCH_PREV_PRIO] = fields[SWITCH_NEXT_PRIO] = NULL;
    if (binding->event == VOCAB_WAKING && !capabilities->has_priorities)
        fields[WAKING_PRIO] = NULL;
    if (binding->event == VOCAB_LOCK_TAKE)
        binding->never_waits = g_str_has_suffix(plan->name, "_trylock");
    if (binding->event == VOCAB_STACK_ROOM && capabilities->cpu_count != 1)
        fields[STACK_ROOM_DATA] = NULL; /* On SMP, RTEMS measures the wrong thread's stack. */
    if (binding->event == VOCAB_FUNCTION_ENTRY || binding->event == VOCAB_FUNCTION_EXIT) {
        G_STATIC_ASSERT((int)FUNCTION_ENTRY_CODE == FUNCTION_EXIT_CODE);
        const struct field *name =
            find_field(plan->scopes[SCOPE_SPECIFIC_CONTEXT], "name", VOCAB_TYPE_TEXT);
        fields[FUNCTION_ENTRY_CODE] = name ? name : fields[FUNCTION_ENTRY_CODE];
    }
}

void binding_init(struct binding *binding, const struct event_plan *plan,
                  const struct capabilities *capabilities)
{
    *binding = (struct binding){.event = VOCAB_OTHER};
    if (g_strcmp0(plan->class->emf_uri, VOCAB_COUNTER_URI) != 0 ||
        !bind_payload(binding, plan, &(struct spelling){.event = VOCAB_COUNTER})) {
        struct spelling spelling = find_spelling(plan->name, &binding->variable_name);
        bind_payload(binding, plan, &spelling);
    }
    for (unsigned i = CONTEXT_VTID; i < BINDING_FIELD_COUNT; i++)
        binding->fields[i] =
            find_field(plan->scopes[SCOPE_COMMON_CONTEXT], contexts[i].name, contexts[i].type);
    adjust_to_source(binding, plan, capabilities);
    for (unsigned i = 0; i < BINDING_FIELD_COUNT; i++)
        binding->slots[i] = binding->fields[i] ? binding->fields[i]->slot : 0;
}

const char *binding_label(const struct binding *binding, unsigned field, const struct value *frame)
{
    if (!binding_has(binding, field))
        return NULL;
    const struct type *type = binding->fields[field]->type;
    uint64_t value = binding_value(binding, field, frame)->u;
    if (value < type->mapping_count && ranges_hold(&type->mappings[value].values, value))
        return type->mappings[value].label;
    for (size_t i = 0; i < type->mapping_count; i++) {
        if (ranges_hold(&type->mappings[i].values, value))
            return type->mappings[i].label;
    }
    return NULL;
}
