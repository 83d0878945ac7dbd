/*
 * What `perf data convert --to-ctf` writes. The binding knows its spellings. This puts them in
 * LTTng's for other viewers, and sorts out the CPUs where an old perf left them in one stream.
 */
#include "base/id_map.h"
#include "import/foreign/dialect.h"
#include "vocab/binding.h"

struct perf_state {
    struct capabilities capabilities;
    struct id_map labels; /* By the role and the id. */
    struct env_entry env[4];
};

/* The names that capabilities_read_state() gives, after those of the states that have none. */
static const struct wait_reason wait_reasons[] = {
    {"READY", THREAD_READY},
    {"ENDED", THREAD_DEAD},
    {"INTERRUPTIBLE", THREAD_BLOCKED},
    {"UNINTERRUPTIBLE", THREAD_BLOCKED_ON_LOCK},
    {"IDLE", THREAD_BLOCKED},
    {"STOPPED", THREAD_BLOCKED},
    {0},
};

static bool recognises(const struct schema *schema)
{
    return g_strcmp0(schema_env_text(schema, "tracer_name"), "perf") == 0;
}

static bool has_a_stream_for_each_cpu(const struct schema *schema)
{
    const struct stream_class *class =
        schema->stream_classes->len > 0 ? schema->stream_classes->pdata[0] : NULL;
    const struct type *context = class ? class->packet_context : NULL;
    for (size_t i = 0; context && i < context->member_count; i++) {
        if (g_strcmp0(context->members[i].name, "cpu_id") == 0)
            return true;
    }
    return false;
}

static void *create(const struct schema *schema, struct vocab_target *target)
{
    struct perf_state *state = g_new(struct perf_state, 1);
    const char *host = schema_env_text(schema, "host");
    *state = (struct perf_state){.env = {{.name = "source", .text = "perf"},
                                         {.name = "system", .text = "linux kernel"},
                                         {.name = host ? "hostname" : NULL, .text = host}}};
    capabilities_init(&state->capabilities, schema);
    target->env = state->env;
    target->wait_reasons = wait_reasons;
    return state;
}

static void destroy(void *state)
{
    id_map_free_values(&((struct perf_state *)state)->labels);
    g_free(state);
}

static void *bind_class(const struct event_plan *plan)
{
    struct capabilities capabilities;
    capabilities_init(&capabilities, plan->stream->trace->schema);
    struct binding *binding = g_new(struct binding, 1);
    binding_init(binding, plan, &capabilities);
    return binding;
}

struct perf_event {
    struct perf_state *state;
    const struct binding *binding;
    const struct value *values;
};

static inline int32_t number(const struct perf_event *event, unsigned field)
{
    return binding_has(event->binding, field)
               ? (int32_t)binding_value(event->binding, field, event->values)->i
               : 0;
}

static inline const struct thread_label *label(const struct perf_event *event, unsigned name_field,
                                               unsigned id_field)
{
    int32_t id = number(event, id_field);
    uint64_t key = (uint64_t)(event->binding->event == VOCAB_IRQ_ENTRY) << 32 | (uint32_t)id;
    struct cached_label *cached = id_map_find(&event->state->labels, key);
    if (G_UNLIKELY(!cached))
        id_map_set(&event->state->labels, key, cached = g_new0(struct cached_label, 1));
    struct name_part name = event->binding->variable_name;
    if (binding_has(event->binding, name_field)) {
        const struct value *text = binding_value(event->binding, name_field, event->values);
        name = (struct name_part){text->text, text->length};
    }
    cached_label_update(cached, id, name.text ? name.text : "", name.length);
    return &cached->label;
}

static void write_switch(const struct perf_event *event, struct moment moment)
{
    uint64_t state = binding_value(event->binding, SWITCH_PREV_STATE, event->values)->u;
    struct departure departure = capabilities_read_state(&event->state->capabilities, state);
    unsigned reason = departure.kind == DEPARTURE_ENDED;
    while (departure.reason && !g_str_equal(wait_reasons[reason].name, departure.reason))
        reason++;
    VOCAB_WRITE(SWITCH, moment, .prev_thread = label(event, SWITCH_PREV_COMM, SWITCH_PREV_TID),
                .prev_prio = (int16_t)number(event, SWITCH_PREV_PRIO),
                .prev_state = wait_reasons[reason].state,
                .next_thread = label(event, SWITCH_NEXT_COMM, SWITCH_NEXT_TID),
                .next_prio = (int16_t)number(event, SWITCH_NEXT_PRIO), .prev_reason = reason);
}

static bool translate(void *state, const void *binding, const struct event *original,
                      struct moment moment)
{
    const struct perf_event *event = &(struct perf_event){state, binding, original->values};
    switch (event->binding->event) {
    case VOCAB_SWITCH:
        write_switch(event, moment);
        return true;
    case VOCAB_WAKING:
        VOCAB_WRITE(WAKING, moment, .thread = label(event, WAKING_COMM, WAKING_TID),
                    .prio = (int16_t)number(event, WAKING_PRIO),
                    .target_cpu = number(event, WAKING_TARGET_CPU));
        return true;
    case VOCAB_PRIORITY:
        VOCAB_WRITE(PRIORITY, moment, .thread = label(event, PRIORITY_COMM, PRIORITY_TID),
                    .newprio = (int16_t)number(event, PRIORITY_NEWPRIO));
        return true;
    case VOCAB_MIGRATION:
        VOCAB_WRITE(MIGRATION, moment, .thread = label(event, MIGRATION_COMM, MIGRATION_TID),
                    .dest_cpu = number(event, MIGRATION_DEST_CPU));
        return true;
    case VOCAB_FORK:
        moment.thread = label(event, FORK_PARENT_COMM, FORK_PARENT_TID);
        vocabulary_write_fork(moment, label(event, FORK_CHILD_COMM, FORK_CHILD_TID));
        return true;
    case VOCAB_FREE:
        VOCAB_WRITE(FREE, moment, .thread = label(event, FREE_COMM, FREE_TID));
        return true;
    case VOCAB_IRQ_ENTRY:
        VOCAB_WRITE(IRQ_ENTRY, moment, .irq = number(event, IRQ_ENTRY_IRQ),
                    .name = label(event, IRQ_ENTRY_NAME, IRQ_ENTRY_IRQ));
        return true;
    case VOCAB_IRQ_EXIT:
        VOCAB_WRITE(IRQ_EXIT, moment, .irq = number(event, IRQ_EXIT_IRQ),
                    .ret = binding_has(binding, IRQ_EXIT_RET)
                               ? (unsigned)number(event, IRQ_EXIT_RET)
                               : IRQ_HANDLED);
        return true;
    case VOCAB_SOFTIRQ_ENTRY:
        VOCAB_WRITE(SOFTIRQ_ENTRY, moment, .vec = (uint32_t)number(event, SOFTIRQ_ENTRY_VEC));
        return true;
    case VOCAB_SOFTIRQ_EXIT:
        VOCAB_WRITE(SOFTIRQ_EXIT, moment, .vec = (uint32_t)number(event, SOFTIRQ_EXIT_VEC));
        return true;
    default:
        return false;
    }
}

const struct foreign_dialect perf_dialect = {
    .recognises = recognises,
    .is_readable_as_is = has_a_stream_for_each_cpu,
    .create = create,
    .destroy = destroy,
    .bind = bind_class,
    .translate = translate,
    .cpu_field = "perf_cpu",
};
