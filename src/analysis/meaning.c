#include "analysis/meaning.h"

#define COUNTER_URI "contrail:counter"
#define SYSTEM_CALL_PREFIX "syscall_entry_"

/* A field whose name begins with '?' may be missing. */
static const struct word {
    const char *name;
    enum verb verb;
    const char *parts[PART_VTID];
} words[] = {
    {"sched_switch",
     VERB_SWITCH,
     {"next_tid", "?next_comm", "?next_prio", "prev_tid", "?prev_comm",
      "?prev_prio", [PART_NUMBER] = "prev_state", [PART_DETAIL] = "?prev_reason"}},
    {"sched_waking", VERB_WAKE, {"tid", "?comm", "?prio"}},
    {"sched_wakeup", VERB_WAKE, {"tid", "?comm", "?prio"}},
    {"sched_wakeup_new", VERB_WAKE, {"tid", "?comm", "?prio"}},
    {"irq_handler_entry", VERB_INTERRUPT_ENTRY, {[PART_NUMBER] = "irq", [PART_NAME] = "?name"}},
    {"irq_handler_exit", VERB_INTERRUPT_EXIT, {[PART_NUMBER] = "irq"}},
    {"irq_softirq_entry", VERB_INTERRUPT_ENTRY, {[PART_NUMBER] = "vec"}},
    {"irq_softirq_exit", VERB_INTERRUPT_EXIT, {[PART_NUMBER] = "vec"}},
    {"softirq_entry", VERB_INTERRUPT_ENTRY, {[PART_NUMBER] = "vec"}},
    {"softirq_exit", VERB_INTERRUPT_EXIT, {[PART_NUMBER] = "vec"}},
    {"lttng_ust_cyg_profile:func_entry", VERB_CALL, {[PART_NUMBER] = "addr"}},
    {"lttng_ust_cyg_profile:func_exit", VERB_RETURN, {[PART_NUMBER] = "addr"}},
    {"lttng_ust_cyg_profile_fast:func_entry", VERB_CALL, {[PART_NUMBER] = "addr"}},
    {"lttng_ust_cyg_profile_fast:func_exit", VERB_RETURN, {0}},
    {"THREAD_STACK_CURRENT", VERB_STACK_ROOM, {[PART_NUMBER] = "data"}},
    {"sched_process_fork", VERB_FORK, {"child_tid", "?child_comm"}},
    {"sched_process_free", VERB_FREE, {"tid"}},
    {"lttng_statedump_process_state", VERB_NAME, {"tid", "name"}},
    {"thread_rename", VERB_NAME, {"tid", "comm"}},
    {"sched_pi_setprio", VERB_PRIORITY, {"tid", "?comm", "newprio"}},
    {"lock_wait",
     VERB_LOCK_WAIT,
     {"tid", "?comm", NULL, "owner_tid",
      "?owner_comm", [PART_NUMBER] = "lock", [PART_NAME] = "?lock_name", [PART_DETAIL] = "?kind"}},
    {"period_release", VERB_RELEASE, {"tid", "?comm", [PART_NUMBER] = "period_ns"}},
    {"period_miss", VERB_MISS, {"tid", "?comm"}},
    {"stack_use", VERB_STACK_USE, {"tid", "?comm", [PART_NUMBER] = "used", [PART_DETAIL] = "size"}},
    {"UNRELIABLE_TIME", VERB_DOUBT, {[PART_NUMBER] = "duration_ns"}},
};

static const struct field *find_part(const struct event_plan *plan, enum scope scope,
                                     enum part part, const char *name)
{
    bool is_text =
        part == PART_COMM || part == PART_OTHER_COMM || part == PART_NAME || part == PART_PROCNAME;
    const struct field *field = field_find(plan->scopes[scope], name);
    return field && field->type->kind == (is_text ? TYPE_STRING : TYPE_INTEGER) ? field : NULL;
}

static bool bind_word(struct meaning *meaning, const struct event_plan *plan,
                      const struct word *word)
{
    for (enum part part = 0; part < PART_VTID; part++) {
        const char *name = word->parts[part];
        if (!name)
            continue;
        meaning->parts[part] = find_part(plan, SCOPE_PAYLOAD, part, name + (*name == '?'));
        if (!meaning->parts[part] && *name != '?')
            return false;
    }
    return true;
}

static enum verb find_verb(struct meaning *meaning, const struct event_plan *plan)
{
    static const struct word counter = {.parts = {[PART_NUMBER] = "value"}};
    if (g_strcmp0(plan->class->emf_uri, COUNTER_URI) == 0 && bind_word(meaning, plan, &counter))
        return VERB_COUNTER;
    for (const struct word *word = words; word < words + G_N_ELEMENTS(words); word++) {
        if (g_str_equal(word->name, plan->name))
            return bind_word(meaning, plan, word) ? word->verb : VERB_NONE;
    }
    if (g_str_has_prefix(plan->name, SYSTEM_CALL_PREFIX))
        return VERB_SYSTEM_CALL;
    if (g_str_has_prefix(plan->name, "syscall_exit_"))
        return VERB_SYSTEM_RETURN;
    return g_str_has_prefix(plan->name, "lttng_ust_") ? VERB_LOAD : VERB_NONE;
}

static bool env_says(const struct schema *schema, const char *name, const char *text)
{
    const struct env_entry *entry = schema_find_env(schema, name);
    return entry && entry->text && g_str_has_prefix(entry->text, text);
}

bool schema_is_converted(const struct schema *schema)
{
    return env_says(schema, "converter", "contrail");
}

void meaning_init(struct meaning *meaning, const struct event_plan *plan)
{
    const struct schema *schema = plan->stream->trace->schema;
    *meaning = (struct meaning){
        .has_time = plan->stream->class->clock != NULL,
        .is_soft = strstr(plan->name, "softirq") != NULL,
        .is_converted = schema_is_converted(schema),
        .infers_states = env_says(schema, "thread_states", "inferred"),
    };
    meaning->verb = find_verb(meaning, plan);
    const struct field **parts = meaning->parts;
    parts[PART_VTID] = find_part(plan, SCOPE_COMMON_CONTEXT, PART_VTID, "vtid");
    parts[PART_VPID] = find_part(plan, SCOPE_COMMON_CONTEXT, PART_VPID, "vpid");
    parts[PART_PROCNAME] = find_part(plan, SCOPE_COMMON_CONTEXT, PART_PROCNAME, "procname");

    if (env_says(schema, "priorities", "unknown"))
        parts[PART_PRIORITY] = parts[PART_OTHER_PRIORITY] = NULL;
    if (meaning->verb == VERB_CALL) {
        const struct field *name = find_part(plan, SCOPE_SPECIFIC_CONTEXT, PART_NAME, "name");
        parts[PART_NAME] = name ? name : find_part(plan, SCOPE_PAYLOAD, PART_NAME, "code");
    } else if (meaning->verb == VERB_SYSTEM_CALL) {
        meaning->system_call = (struct object){
            .name = (char *)plan->name + strlen(SYSTEM_CALL_PREFIX), .kind = "system call"};
    } else if (meaning->verb == VERB_STACK_ROOM) {
        /* On SMP, RTEMS measures the wrong thread's stack. */
        const struct env_entry *cpus = schema_find_env(schema, "cpu_count");
        if (!cpus || cpus->number != 1)
            parts[PART_NUMBER] = NULL;
    }
    for (enum part part = 0; part < PART_COUNT; part++)
        meaning->slots[part] = parts[part] ? parts[part]->slot : 0;
}

const char *field_label(const struct field *field, uint64_t value)
{
    const struct type *type = field->type;
    if (value < type->mapping_count && ranges_hold(&type->mappings[value].values, value))
        return type->mappings[value].label;
    for (size_t i = 0; i < type->mapping_count; i++) {
        if (ranges_hold(&type->mappings[i].values, value))
            return type->mappings[i].label;
    }
    return NULL;
}
