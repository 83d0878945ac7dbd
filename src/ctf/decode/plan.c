#include "ctf/decode/plan.h"

#include "base/error.h"

#include <inttypes.h>

#define MAX_SMALL_IDS (1 << 16)

struct planner {
    pthread_mutex_t lock;
    GPtrArray *memory;
    GPtrArray *tables;
    unsigned event_plan_count;
    plan_needs_values *needs_values;
    void *context;
};

struct planner *planner_create(plan_needs_values *needs_values, void *context)
{
    struct planner *planner = g_new0(struct planner, 1);
    pthread_mutex_init(&planner->lock, NULL);
    planner->memory = g_ptr_array_new_with_free_func(g_free);
    planner->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    planner->needs_values = needs_values;
    planner->context = context;
    return planner;
}

void planner_keep_all_values(struct planner *planner)
{
    planner->needs_values = NULL;
}

void planner_destroy(struct planner *planner)
{
    g_ptr_array_unref(planner->tables);
    g_ptr_array_unref(planner->memory);
    pthread_mutex_destroy(&planner->lock);
    g_free(planner);
}

static void *allocate(struct planner *planner, size_t size)
{
    void *allocation = g_malloc0(size);
    g_ptr_array_add(planner->memory, allocation);
    return allocation;
}

static GHashTable *new_id_map(struct planner *planner)
{
    GHashTable *table = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_ptr_array_add(planner->tables, table);
    return table;
}

static bool compile_scope(struct planner *planner, struct program *program, enum scope scope,
                          const struct type *type, uint32_t first_slot, const struct field **scopes,
                          GError **error)
{
    struct program_request request = {.first = scope, .last = scope, .first_slot = first_slot};
    request.types[scope] = type;
    return program_compile(program, &request, scopes, planner->memory, error);
}

struct trace_plan *planner_add(struct planner *planner, const struct schema *schema, GError **error)
{
    struct trace_plan *trace = allocate(planner, sizeof *trace);
    trace->schema = schema;
    trace->planner = planner;
    trace->streams = new_id_map(planner);
    const struct field *scopes[SCOPE_COUNT] = {0};
    if (!compile_scope(planner, &trace->header, SCOPE_PACKET_HEADER, schema->packet_header, 0,
                       scopes, error))
        return NULL;
    trace->packet_header = scopes[SCOPE_PACKET_HEADER];
    return trace;
}

/* Gives each class that is new in the schema an empty plan. */
static void learn_event_classes(struct stream_plan *stream)
{
    struct planner *planner = stream->trace->planner;
    const GPtrArray *classes = stream->class->event_classes;
    size_t needed = 1;
    for (; stream->known_class_count < classes->len; stream->known_class_count++) {
        struct event_class *class = classes->pdata[stream->known_class_count];
        struct event_plan *plan = allocate(planner, sizeof *plan);
        plan->class = class;
        g_hash_table_insert(stream->by_id, &class->id, plan);
        if (class->id < MAX_SMALL_IDS)
            needed = MAX(needed, class->id + 1);
    }
    if (needed > stream->small_id_count) {
        stream->small_id_count = MAX(needed, 2 * stream->small_id_count);
        stream->by_small_id = allocate(planner, stream->small_id_count * sizeof(void *));
    }
}

static struct stream_plan *compile_stream(struct trace_plan *trace, struct stream_class *class,
                                          GError **error)
{
    struct planner *planner = trace->planner;
    struct stream_plan *stream = allocate(planner, sizeof *stream);
    stream->class = class;
    stream->trace = trace;
    stream->scopes[SCOPE_PACKET_HEADER] = trace->packet_header;
    if (!compile_scope(planner, &stream->context, SCOPE_PACKET_CONTEXT, class->packet_context,
                       trace->header.slot_count, stream->scopes, error) ||
        !compile_scope(planner, &stream->header, SCOPE_EVENT_HEADER, class->event_header, 0,
                       stream->scopes, error))
        return NULL;

    const struct field *cpu = field_find(stream->scopes[SCOPE_PACKET_CONTEXT], "cpu_id");
    stream->cpu = cpu && cpu->type->kind == TYPE_INTEGER ? cpu : NULL;
    stream->frequency_hz = class->clock ? class->clock->frequency_hz : NS_PER_S;
    stream->clock_offset_ns = class->clock ? clock_offset_ns(class->clock) : 0;
    header_shapes_init(&stream->header_shapes, stream->scopes[SCOPE_EVENT_HEADER]);
    stream->by_id = new_id_map(planner);
    learn_event_classes(stream);
    g_hash_table_insert(trace->streams, &class->id, stream);
    return stream;
}

struct stream_plan *trace_plan_stream(struct trace_plan *trace, const uint64_t *id, GError **error)
{
    LOCK_FOR_SCOPE(&trace->planner->lock);
    const GPtrArray *classes = trace->schema->stream_classes;
    uint64_t wanted = id ? *id : 0;
    if (!id && classes->len == 1)
        wanted = ((const struct stream_class *)classes->pdata[0])->id;

    /* With no stream class at all, a packet is just its header. */
    static GPtrArray no_events;
    static struct stream_class no_class = {.id = UINT64_MAX, .event_classes = &no_events};
    if (!id && classes->len == 0)
        wanted = no_class.id;

    struct stream_plan *stream = g_hash_table_lookup(trace->streams, &wanted);
    if (stream)
        return stream;
    if (!id && classes->len == 0)
        return compile_stream(trace, &no_class, error);
    for (unsigned i = 0; i < classes->len; i++) {
        struct stream_class *class = classes->pdata[i];
        if (class->id == wanted)
            return compile_stream(trace, class, error);
    }
    error_set(error, ERROR_INVALID, "the metadata has no stream class %" PRIu64, wanted);
    return NULL;
}

static bool compile_event(struct stream_plan *stream, struct event_plan *plan, GError **error)
{
    struct planner *planner = stream->trace->planner;
    struct program_request request = {
        .first = SCOPE_COMMON_CONTEXT,
        .last = SCOPE_PAYLOAD,
        .types[SCOPE_COMMON_CONTEXT] = stream->class->common_context,
        .types[SCOPE_SPECIFIC_CONTEXT] = plan->class->context,
        .types[SCOPE_PAYLOAD] = plan->class->payload,
    };
    plan->name = plan->class->name ? plan->class->name : "<unknown>";
    memcpy(plan->scopes, stream->scopes, sizeof plan->scopes);
    if (!program_compile(&plan->program, &request, plan->scopes, planner->memory, error)) {
        g_prefix_error(error, "event '%s': ", plan->name);
        return false;
    }
    plan->stream = stream;
    plan->index = planner->event_plan_count++;
    if (plan->program.needs_values || !planner->needs_values ||
        planner->needs_values(planner->context, plan))
        return true;

    const struct field *unused[SCOPE_COUNT] = {0};
    request.skips_values = true;
    return program_compile(&plan->program, &request, unused, planner->memory, error);
}

const struct event_plan *stream_plan_event(struct stream_plan *stream, const uint64_t *id,
                                           GError **error)
{
    LOCK_FOR_SCOPE(&stream->trace->planner->lock);
    learn_event_classes(stream);
    const GPtrArray *classes = stream->class->event_classes;
    uint64_t key = id ? *id : 0;
    uint64_t wanted = key;
    if (!id && classes->len == 1)
        wanted = ((const struct event_class *)classes->pdata[0])->id;

    struct event_plan *plan = g_hash_table_lookup(stream->by_id, &wanted);
    if (!plan) {
        error_set(error, ERROR_INVALID, "the metadata has no event class %" PRIu64, wanted);
        return NULL;
    }
    if (!plan->stream && !compile_event(stream, plan, error))
        return NULL;
    if (key < stream->small_id_count && !plan->program.reads_event_header)
        g_atomic_pointer_set(&stream->by_small_id[key], plan);
    return plan;
}

const struct field *event_plan_find(const struct event_plan *plan, const char *path)
{
    const struct field *field = NULL;
    for (enum scope scope = SCOPE_PAYLOAD; !field && scope > SCOPE_EVENT_HEADER; scope--)
        field = field_find(plan->scopes[scope], path);
    return field ? field : field_find(plan->scopes[SCOPE_PACKET_CONTEXT], path);
}
