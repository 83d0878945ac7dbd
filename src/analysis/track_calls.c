/* Functions and spans. */
#include "analysis/tracking.h"

enum {
    MAX_CALL_DEPTH = 1 << 16, /* Deeper calls are counted and not measured. */
    MAX_SKIPPED_RETURNS = 64, /* By longjmp() or an exception. */
};

/* Descriptions are "function at file.c:12", or a bare address. */
static char *name_function(struct tracker *tracker, uint64_t address)
{
    char *name = part_copy_text(tracker, PART_NAME);
    if ((!*name || g_str_has_prefix(name, "0x")) && tracker->load_map) {
        const char *text = load_map_describe(tracker->load_map, tracker->event, address);
        g_free(name);
        name = g_strdup(text ? text : "");
    }
    char *place = g_str_has_prefix(name, "0x") ? name : g_strrstr(name, " at ");
    if (place)
        *place = '\0';
    return name;
}

static struct function *find_tenant(struct function *latest, const char *name)
{
    if (!latest || !*latest->name || !*name)
        return latest;
    struct function *tenant = latest;
    do {
        if (g_str_equal(tenant->name, name))
            return tenant;
        tenant = tenant->next_tenant;
    } while (tenant != latest);
    return NULL;
}

/* After a boot or a load, only its name tells whether an address still means the same function. */
static struct function *identify_function(struct tracker *tracker, struct function *latest,
                                          uint64_t address)
{
    g_autofree char *name = name_function(tracker, address);
    struct function *function = find_tenant(latest, name);
    if (!function) {
        function = g_new(struct function, 1);
        *function = (struct function){tracker->functions->len, address, g_steal_pointer(&name),
                                      .next_tenant = latest ? latest->next_tenant : function};
        if (latest)
            latest->next_tenant = function;
        g_ptr_array_add(tracker->functions, function);
    }
    function->layout = tracker->layout;
    return function;
}

static inline const struct function *find_function(struct tracker *tracker)
{
    uint64_t address = part_value(tracker, PART_NUMBER)->u;
    uint64_t process = has_part(tracker, PART_VPID) ? part_value(tracker, PART_VPID)->u : 0;
    uint64_t id = address ^ process << 47; /* No process has code above that bit. */
    struct function *function = id_map_find(&tracker->functions_by_id, id);
    if (G_UNLIKELY(!function || function->layout != tracker->layout)) {
        function = identify_function(tracker, function, address);
        id_map_set(&tracker->functions_by_id, id, function);
    }
    return function;
}

/* A target of ours that has not switched yet, or has no scheduler, runs one thing on each CPU. */
static inline struct thread *find_caller(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    if (!has_part(tracker, PART_VTID))
        return cpu->thread;
    if (cpu->thread && cpu->thread->id == part_value(tracker, PART_VTID)->i)
        return cpu->thread;
    struct thread *thread = thread_find(tracker, PART_VTID, PART_PROCNAME);
    if (thread || !tracker->meaning->is_converted)
        return thread;
    if (!cpu->stranger) {
        cpu->stranger = thread_create(tracker, -1);
        cpu->stranger->cpu = cpu;
    }
    return cpu->stranger;
}

static inline int64_t level_clock_ns(const struct tracker *tracker, const struct cpu *cpu,
                                     const struct level *level)
{
    bool is_current = level == &cpu->levels[cpu->depth];
    return level->clock_ns + (is_current ? tracker->now_ns - cpu->since_ns : 0);
}

/*
 * Calls and interrupts lie in different streams, so their order at one instant is lost. Only at its
 * return is it certain that a call was made by a handler.
 */
static inline int64_t execution_ns(const struct tracker *tracker, const struct thread *thread,
                                   const struct frame *frame)
{
    const struct level *level = frame->level;
    if (level && level->begin_ns <= frame->begin_ns && level->end_ns >= tracker->now_ns)
        return level_clock_ns(tracker, frame->cpu, level) - frame->level_clock_ns;
    if (frame->thread_clock_ns == UNKNOWN_NS)
        return UNKNOWN_NS;
    return thread_clock_ns(tracker, thread) - frame->thread_clock_ns;
}

static inline void pop_frame(struct tracker *tracker, struct thread *thread, enum extent extent)
{
    const struct frame *frame = &thread->frames[--thread->depth];
    int64_t elapsed_ns = tracker->now_ns - frame->begin_ns;
    struct call call = {
        .function = frame->function,
        .thread = thread,
        .callers = thread->frames,
        .depth = thread->depth,
        .extent = frame->is_measurable ? extent_from(tracker, frame->begin_ns, extent) : UNMEASURED,
        .lacks_return = extent == UNMEASURED && frame->is_measurable &&
                        extent_from(tracker, frame->begin_ns, MEASURED) == MEASURED,
        .begin_ns = frame->begin_ns,
        .end_ns = tracker->now_ns,
        .self_ns = elapsed_ns - frame->callees_ns,
        .execution_ns = execution_ns(tracker, thread, frame),
    };
    if (thread->depth > 0)
        thread->frames[thread->depth - 1].callees_ns += elapsed_ns;
    if (G_LIKELY(frame->cpu->is_shown))
        NOTIFY(tracker, call, &call);
    else
        NOTIFY(tracker, hidden_call, &call);
}

void calls_abandon(struct tracker *tracker, struct thread *thread)
{
    while (thread->depth > 0)
        pop_frame(tracker, thread, UNFINISHED);
    thread->excess_depth = 0;
}

static inline void push_frame(struct tracker *tracker, struct thread *thread,
                              const struct function *function)
{
    if (G_UNLIKELY(thread->depth == thread->frame_capacity)) {
        thread->frame_capacity = MAX(2 * thread->frame_capacity, 8);
        thread->frames = g_renew(struct frame, thread->frames, thread->frame_capacity);
    }
    const struct cpu *cpu = tracker->cpu;
    const struct level *level = &cpu->levels[cpu->depth];
    bool is_stranger = thread == cpu->stranger;
    bool is_followed = thread->activity >= ACTIVITY_RUNNING;
    thread->frames[thread->depth++] = (struct frame){
        .function = function,
        .begin_ns = tracker->now_ns,
        .thread_clock_ns = is_followed ? thread_clock_ns(tracker, thread) : UNKNOWN_NS,
        .cpu = cpu,
        .level = cpu->depth > 0 || is_stranger ? level : NULL,
        .level_clock_ns = level_clock_ns(tracker, cpu, level),
        .is_measurable = is_followed || !is_in_gap(tracker),
    };
    thread_watch(tracker, thread);
}

void track_call(struct tracker *tracker)
{
    tracker->evidence |= HAS_CALLS;
    const struct function *function = find_function(tracker);
    struct thread *thread = find_caller(tracker);
    if (G_LIKELY(thread && thread->depth < MAX_CALL_DEPTH)) {
        push_frame(tracker, thread, function);
        return;
    }
    if (thread)
        thread->excess_depth++;
    struct call call = {.function = function,
                        .extent = UNMEASURED,
                        .begin_ns = tracker->now_ns,
                        .end_ns = tracker->now_ns,
                        .execution_ns = UNKNOWN_NS};
    if (tracker->cpu->is_shown)
        NOTIFY(tracker, call, &call);
}

void track_return(struct tracker *tracker)
{
    struct thread *thread = find_caller(tracker);
    if (!thread || thread->depth == 0)
        return;
    if (G_UNLIKELY(thread->excess_depth > 0)) {
        thread->excess_depth--;
        return;
    }
    unsigned depth = thread->depth;
    if (has_part(tracker, PART_NUMBER)) {
        uint64_t address = part_value(tracker, PART_NUMBER)->u;
        while (thread->frames[depth - 1].function->address != address) {
            if (--depth == 0 || thread->depth - depth > MAX_SKIPPED_RETURNS)
                return;
        }
    }
    while (thread->depth > depth)
        pop_frame(tracker, thread, UNMEASURED);
    pop_frame(tracker, thread, MEASURED);
}
