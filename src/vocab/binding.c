#include "vocab/binding.h"

/* Another tracer's spelling of an event. The first that matches counts. */
static const struct spelling {
    const char *name; /* It may end in '*'. */
    enum vocab_event event;
    const char *fields[VOCAB_FIELD_LIMIT]; /* Those that it names otherwise, by their ids. */
} spellings[] = {
    /* LTTng */
    {.name = "sched_wakeup", .event = VOCAB_WAKING},
    {.name = "sched_wakeup_new", .event = VOCAB_WAKING},
    {.name = "softirq_entry", .event = VOCAB_SOFTIRQ_ENTRY},
    {.name = "softirq_exit", .event = VOCAB_SOFTIRQ_EXIT},
    {.name = "syscall_entry_*", .event = VOCAB_SYSCALL_ENTRY},
    {.name = "syscall_exit_*", .event = VOCAB_SYSCALL_EXIT},
    {.name = "lttng_ust_cyg_profile_fast:func_entry", .event = VOCAB_FUNCTION_ENTRY},
    {.name = "lttng_ust_cyg_profile_fast:func_exit", .event = VOCAB_FUNCTION_EXIT},
    {.name = "lttng_ust_*", .event = VOCAB_TRACER_NOTE},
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
    struct binding bound = {.event = spelling->event, .variable_name = binding->variable_name};
    for (size_t i = 0; fields[i].name; i++) {
        const char *name = spelling->fields[i] ? spelling->fields[i] : fields[i].name;
        bound.fields[i] = find_field(plan->scopes[SCOPE_PAYLOAD], name, fields[i].type);
        if (!bound.fields[i] && fields[i].presence == VOCAB_REQUIRED)
            return false;
    }
    *binding = bound;
    return true;
}

static struct spelling find_spelling(const char *name, const char **variable_name)
{
    for (enum vocab_event event = 0; event < VOCAB_EVENT_COUNT; event++) {
        if (g_strcmp0(vocab_rows[event].name, name) == 0 && vocab_rows[event].fields[0].name)
            return (struct spelling){.event = event};
    }
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        size_t length = strcspn(spellings[i].name, "*");
        bool is_prefix = spellings[i].name[length] == '*';
        if (strncmp(spellings[i].name, name, length + !is_prefix) == 0) {
            *variable_name = is_prefix ? name + length : NULL;
            return spellings[i];
        }
    }
    return (struct spelling){.event = VOCAB_OTHER};
}

enum vocab_event binding_event_named(const char *name)
{
    const char *variable_name;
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
