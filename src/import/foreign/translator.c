#include "import/foreign/translator.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/id_map.h"
#include "ctf/directory/manifest.h"
#include "ctf/encode/transcribe.h"
#include "import/foreign/dialect.h"

enum {
    CPU_LIMIT = 4096,
    KEPT_CLASS_LIMIT = PACKET_EVENT_CLASS_LIMIT - VOCAB_EVENT_COUNT,
    KEPT_EVENT_BYTES = 1024 * 1024,
};

static const struct foreign_dialect *const dialects[] = {&perf_dialect, &zephyr_dialect};

struct foreign_class {
    void *meaning;
    const struct field *cpu;
    const struct field *time;
    uint32_t kept_id;
};

struct foreign_gap {
    bool is_open;
    enum gap_cause cause;
    int64_t end_ns;
};

struct foreign_translator {
    const struct foreign_dialect *dialect;
    void *state;
    GPtrArray *classes; /* By the index of their plans. */
    struct bit_buffer scratch;
    struct moment moment; /* Of the last event. */
    bool has_begun;
    bool is_one_stream; /* So it vouches for every CPU up to its end. */
    uint64_t shift_ns;  /* Added to a time in the payload, since that went back. */
    GArray *gaps;       /* The one of all CPUs, and then that of each. */
};

static const struct foreign_dialect *find_dialect(const struct schema *schema)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++) {
        if (dialects[i]->recognises(schema))
            return dialects[i];
    }
    return NULL;
}

enum translation_need foreign_translator_need(const struct schema *schema)
{
    const struct foreign_dialect *dialect =
        schema_find_env(schema, "converter") ? NULL : find_dialect(schema);
    if (!dialect)
        return TRANSLATION_NONE;
    return dialect->is_readable_as_is && dialect->is_readable_as_is(schema)
               ? TRANSLATION_FOR_VIEWERS
               : TRANSLATION_FOR_ALL;
}

static void foreign_class_destroy(void *class)
{
    if (class)
        g_free(((struct foreign_class *)class)->meaning);
    g_free(class);
}

/* What the original lacks, so does its translation. */
static void inherit_env(struct schema *to, const struct schema *from)
{
    for (unsigned i = 0; i < from->env->len; i++) {
        struct env_entry *entry = from->env->pdata[i];
        if (g_str_has_prefix(entry->name, "slice_lacks_") ||
            g_str_equal(entry->name, MANIFEST_DAMAGE))
            g_ptr_array_add(to->env, entry);
    }
}

struct foreign_translator *foreign_translator_create(const struct schema *schema,
                                                     struct packet_sink *sink)
{
    const struct clock_class *clock = schema->clocks->len > 0 ? schema->clocks->pdata[0] : NULL;
    struct vocab_target target = {.cpu_count = 1,
                                  .word_size = sizeof(uint64_t),
                                  .identity = clock ? clock->uuid : NULL,
                                  .unix_offset_ns = clock ? clock_offset_ns(clock) : 0};
    struct foreign_translator *self = g_new0(struct foreign_translator, 1);
    self->dialect = find_dialect(schema);
    self->state = self->dialect->create(schema, &target);
    self->classes = g_ptr_array_new_with_free_func(foreign_class_destroy);
    self->gaps = g_array_new(false, true, sizeof(struct foreign_gap));
    self->moment.vocabulary = vocabulary_create(sink, 1, &target);
    inherit_env(self->moment.vocabulary->kernel->schema, schema);
    /* Where one event gives another its meaning, nothing is certain once any class is left out. */
    if (self->dialect->forget && schema_find_env(schema, "slice_lacks_events"))
        foreign_translator_add_gap(self, CPU_UNKNOWN, false, INT64_MAX);
    else if (self->dialect->forget && schema_find_env(schema, "slice_lacks_start"))
        self->dialect->forget(self->state);
    return self;
}

void foreign_translator_destroy(struct foreign_translator *self)
{
    for (unsigned cpu = 0;
         self->is_one_stream && cpu < self->moment.vocabulary->kernel->stream_count; cpu++)
        vocabulary_vouch((struct moment){self->moment.vocabulary, cpu, self->moment.time, NULL});
    vocabulary_destroy(self->moment.vocabulary);
    self->dialect->destroy(self->state);
    g_ptr_array_unref(self->classes);
    g_array_unref(self->gaps);
    g_free(self->scratch.bytes);
    g_free(self);
}

static const struct field *find_number(const struct event_plan *plan, const char *name)
{
    const struct field *field = name ? field_find(plan->scopes[SCOPE_PAYLOAD], name) : NULL;
    return field && field->type->kind == TYPE_INTEGER ? field : NULL;
}

static struct foreign_class *find_class(struct foreign_translator *self,
                                        const struct event_plan *plan)
{
    void **place = array_place(self->classes, plan->index);
    if (G_LIKELY(*place))
        return *place;
    struct foreign_class class = {
        .meaning = self->dialect->bind(plan),
        .cpu = find_number(plan, self->dialect->cpu_field),
        .time = plan->stream->class->clock ? NULL : find_number(plan, self->dialect->time_field),
        .kept_id = VOCABULARY_UNDECLARED,
    };
    return *place = heap_copy(&class, sizeof class);
}

static bool declare_kept(struct foreign_translator *self, struct foreign_class *class,
                         const struct event_plan *plan, GError **error)
{
    struct packet_writer *kernel = self->moment.vocabulary->kernel;
    if (kernel->stream_class->event_classes->len >= KEPT_CLASS_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "cannot translate more than %d event classes",
                         KEPT_CLASS_LIMIT);
    const struct field *problem = NULL;
    struct type *payload = transcribe_type(kernel->schema, plan->scopes[SCOPE_PAYLOAD], &problem);
    if (problem)
        return error_set(error, ERROR_UNSUPPORTED,
                         "cannot translate `%s`: a field depends on its header", plan->name);
    struct event_class *kept = packet_writer_add_event_class(kernel, plan->name);
    kept->payload = payload;
    class->kept_id = (uint32_t)kept->id;
    return true;
}

static bool keep_event(struct foreign_translator *self, struct foreign_class *class,
                       const struct event *event, GError **error)
{
    if (G_UNLIKELY(class->kept_id == VOCABULARY_UNDECLARED) &&
        !declare_kept(self, class, event->plan, error))
        return false;
    self->scratch.size_bits = 0;
    transcribe_values(&self->scratch, event->plan->scopes[SCOPE_PAYLOAD], event->values);
    size_t size = (self->scratch.size_bits + 7) / 8;
    if (size > KEPT_EVENT_BYTES)
        return error_set(error, ERROR_UNSUPPORTED, "cannot translate an event `%s` above 1 MiB",
                         event->plan->name);
    struct packet_stream *stream =
        vocabulary_stream(self->moment.vocabulary, VOCAB_KERNEL, self->moment.cpu);
    uint8_t *at = packet_stream_begin_event(stream, class->kept_id, self->moment.time, size);
    packet_stream_end_event(stream, size ? mempcpy(at, self->scratch.bytes, size) : at);
    return true;
}

/* The present moment on a stream's CPU. For a stream of all CPUs, on that of the last event. */
static struct moment moment_on(const struct foreign_translator *self, int64_t cpu)
{
    struct moment moment = self->moment;
    if (cpu >= 0 && cpu < CPU_LIMIT)
        moment.cpu = (unsigned)cpu;
    if (G_UNLIKELY(moment.cpu >= moment.vocabulary->kernel->stream_count))
        vocabulary_add_cpus(moment.vocabulary, moment.cpu + 1);
    return moment;
}

void foreign_translator_add_doubt(struct foreign_translator *self, int64_t cpu)
{
    if (self->has_begun)
        VOCAB_WRITE(UNRELIABLE_TIME, moment_on(self, cpu), .duration_ns = 0);
}

static struct foreign_gap *gap_on(const struct foreign_translator *self, int64_t cpu)
{
    unsigned index = cpu >= 0 && cpu < CPU_LIMIT ? (unsigned)cpu + 1 : 0;
    if (index >= self->gaps->len)
        g_array_set_size(self->gaps, index + 1);
    return &g_array_index(self->gaps, struct foreign_gap, index);
}

static void write_gap(const struct foreign_translator *self, int64_t cpu)
{
    const struct foreign_gap *gap = gap_on(self, cpu);
    VOCAB_WRITE(COVERAGE, moment_on(self, cpu), .recorded = !gap->is_open,
                .scope = cpu < 0 ? GAP_ALL : GAP_CPU, .cause = gap->cause, .name = "");
}

void foreign_translator_add_gap(struct foreign_translator *self, int64_t cpu, bool is_damage,
                                int64_t end_ns)
{
    if (self->dialect->forget)
        self->dialect->forget(self->state);
    struct foreign_gap *gap = gap_on(self, cpu);
    if (gap->is_open) {
        gap->end_ns = MAX(gap->end_ns, end_ns);
        return;
    }
    *gap = (struct foreign_gap){true, is_damage ? GAP_DAMAGE : GAP_UNKNOWN, end_ns};
    if (self->has_begun)
        write_gap(self, cpu);
}

void foreign_translator_end_stream(struct foreign_translator *self, int64_t cpu, uint64_t time_ns)
{
    if (!self->has_begun)
        return;
    struct moment end = moment_on(self, cpu);
    end.time = MAX(end.time, MIN(time_ns, INT64_MAX));
    vocabulary_vouch(end);
    if (cpu < 0)
        self->moment.time = end.time;
}

/* A gap lasts until the next event of its own stream. */
static void follow_gaps(struct foreign_translator *self, const struct event *event)
{
    for (int64_t cpu = -1; !self->has_begun && cpu + 1 < self->gaps->len; cpu++) {
        if (gap_on(self, cpu)->is_open)
            write_gap(self, cpu);
    }
    struct foreign_gap *gap = gap_on(self, event->packet->cpu);
    if (gap->is_open && event->time_ns >= gap->end_ns) {
        gap->is_open = false;
        write_gap(self, event->packet->cpu);
    }
}

static void move_to(struct foreign_translator *self, const struct foreign_class *class,
                    const struct event *event)
{
    uint64_t time_ns =
        class->time ? event->values[class->time->slot].u + self->shift_ns
                    : (uint64_t)event->time_ns - (uint64_t)event->plan->stream->clock_offset_ns;
    time_ns = MIN(time_ns, INT64_MAX);
    if (G_UNLIKELY(time_ns < self->moment.time)) {
        foreign_translator_add_doubt(self, event->packet->cpu);
        if (class->time && time_ns - self->shift_ns < (self->moment.time - self->shift_ns) / 2)
            self->shift_ns += self->moment.time - time_ns; /* The counter has begun again. */
    }
    self->moment.time = MAX(self->moment.time, time_ns);
    if (G_UNLIKELY(self->gaps->len > 0))
        follow_gaps(self, event);
    self->has_begun = true;
}

bool foreign_translator_add_event(struct foreign_translator *self, const struct event *event,
                                  GError **error)
{
    struct foreign_class *class = find_class(self, event->plan);
    if (!class->time && !event_has_time(event))
        return true;
    uint64_t cpu =
        class->cpu ? event->values[class->cpu->slot].u : (uint64_t)MAX(event->packet->cpu, 0);
    if (cpu >= CPU_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "cannot translate a trace of more than %d CPUs",
                         CPU_LIMIT);
    if (G_UNLIKELY(cpu >= self->moment.vocabulary->kernel->stream_count))
        vocabulary_add_cpus(self->moment.vocabulary, (unsigned)cpu + 1);
    if (self->dialect->shows_restart &&
        G_UNLIKELY(self->dialect->shows_restart(self->state, class->meaning, event))) {
        foreign_translator_add_doubt(self, CPU_UNKNOWN);
        foreign_translator_add_gap(self, CPU_UNKNOWN, false, INT64_MIN);
    }
    move_to(self, class, event);
    self->moment.cpu = (unsigned)cpu;
    self->is_one_stream = event->packet->cpu == CPU_UNKNOWN;
    return self->dialect->translate(self->state, class->meaning, event, self->moment) ||
           keep_event(self, class, event, error);
}

void foreign_translator_flush(struct foreign_translator *self)
{
    vocabulary_flush(self->moment.vocabulary, self->moment.time);
}
