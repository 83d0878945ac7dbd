/* Calls of functions and spans. Of the scheduling, they need only each thread's clock. */
#include "analysis/tracker/tracking.h"

enum {
    MAX_CALL_DEPTH = 1 << 16, /* Deeper calls are counted and not measured. */
    MAX_SKIPPED_RETURNS = 64, /* By longjmp() or an exception. */
};

#define NO_RETURN "a call has no return, as after longjmp()"

/*
 * One caller's calls of one function. A gap may hide an entry, and the call is then known to be
 * over only when the caller enters the function again.
 */
struct call_record {
    const struct function *function;
    const void *caller; /* A thread, or a CPU for its handlers. */
    const struct thread *thread;
    int64_t doubt_ns;   /* A call that is on no stack may be open since then. Or NO_TIME. */
    unsigned gap_count; /* That came before its latest entry. */
    unsigned depth;
    bool has_entry;
    bool is_recursive; /* Then an entry proves nothing. */
};

static inline struct function *find_function(struct tracker *tracker)
{
    uint64_t address = value_of(tracker, FUNCTION_ENTRY_ADDR)->u;
    uint64_t process = has_field(tracker, CONTEXT_VPID) ? value_of(tracker, CONTEXT_VPID)->u : 0;
    uint64_t id = address ^ process << 47; /* No process has code above that bit. */
    struct function *function = id_map_find(&tracker->span->machine->functions, id);
    return G_LIKELY(function && function->layout == tracker->layout)
               ? function
               : function_identify(tracker, id, address);
}

const struct function *tracker_called_function(struct tracker *tracker)
{
    return find_function(tracker);
}

static struct call_record *look_up_record(struct tracker *tracker, struct function *function,
                                          const struct thread *thread)
{
    uint64_t caller = thread ? 2 * (uint64_t)thread->index : 2 * (uint64_t)tracker->cpu->index + 1;
    uint64_t id = caller << 32 | function->index;
    struct call_record *record = id_map_find(&tracker->call_records_by_id, id);
    if (!record) {
        record = g_new(struct call_record, 1);
        *record = (struct call_record){function, thread ? (const void *)thread : tracker->cpu,
                                       thread, NO_TIME, .gap_count = 0};
        g_ptr_array_add(tracker->call_records, record);
        id_map_set(&tracker->call_records_by_id, id, record);
    }
    return function->latest_record = record;
}

static inline struct call_record *find_record(struct tracker *tracker, struct function *function,
                                              const struct thread *thread)
{
    struct call_record *record = function->latest_record;
    thread = tracker->cpu->depth > 0 ? NULL : thread;
    return record && record->caller == (thread ? (const void *)thread : tracker->cpu)
               ? record
               : look_up_record(tracker, function, thread);
}

/* Since when a call may be open unseen, or NO_TIME. */
static int64_t find_doubt_ns(const struct tracker *tracker, const struct call_record *record)
{
    const GArray *begins = tracker->call_gap_begins;
    if (record->gap_count == begins->len)
        return record->doubt_ns;
    int64_t begin_ns = g_array_index(begins, int64_t, record->gap_count);
    return record->doubt_ns == NO_TIME ? begin_ns : MIN(record->doubt_ns, begin_ns);
}

static void tell_unseen_calls(struct tracker *tracker, const struct function *function,
                              int64_t begin_ns, int64_t end_ns, const char *cause)
{
    if (end_ns > tracker->span->chosen_begin_ns)
        tell_unseen(tracker, (struct unseen){UNSEEN_CALLS, .function = function, .cause = cause,
                                             .longest_ns = longest_between(tracker, ASPECT_CALLS,
                                                                           begin_ns, end_ns)});
}

static void resolve_doubt(struct tracker *tracker, struct call_record *record)
{
    int64_t doubt_ns = find_doubt_ns(tracker, record);
    bool has_gap = has_gap_since(tracker, ASPECT_CALLS, doubt_ns);
    tell_unseen_calls(tracker, record->function, doubt_ns,
                      has_gap ? hidden_until_ns(tracker, ASPECT_CALLS, doubt_ns) : tracker->now_ns,
                      NULL);
    record->gap_count = tracker->call_gap_begins->len;
    record->doubt_ns = gap_set_covers(&tracker->span->gaps[ASPECT_CALLS], tracker->now_ns)
                           ? tracker->now_ns
                           : NO_TIME;
}

void calls_resolve_doubts(struct tracker *tracker)
{
    for (unsigned i = 0; i < tracker->call_records->len; i++) {
        const struct call_record *record = tracker->call_records->pdata[i];
        int64_t doubt_ns = find_doubt_ns(tracker, record);
        int64_t end_ns = MIN(tracker->now_ns, record->thread ? record->thread->last_ns : INT64_MAX);
        if (doubt_ns != NO_TIME && doubt_ns <= end_ns)
            tell_unseen_calls(tracker, record->function, doubt_ns, end_ns, NULL);
    }
}

/* A target of ours that has not switched yet, or has no scheduler, runs one thing on each CPU. */
static inline struct thread *find_caller(struct tracker *tracker)
{
    struct cpu *cpu = tracker->cpu;
    if (!has_field(tracker, CONTEXT_VTID))
        return cpu->thread;
    if (cpu->thread && cpu->thread->id == value_of(tracker, CONTEXT_VTID)->i)
        return cpu->thread;
    struct thread *thread = thread_find_in_context(tracker);
    if (thread || !tracker->class->capabilities->announces_renames)
        return thread;
    if (cpu->thread)
        return cpu->thread;
    if (!cpu->unnamed) {
        cpu->unnamed = thread_create(tracker, TID_UNKNOWN);
        cpu->unnamed->cpu = cpu;
    }
    return cpu->unnamed;
}

/* Whether a return could go unrecorded now. */
static inline bool hides_returns(const struct tracker *tracker, const struct thread *thread)
{
    if (G_LIKELY(!gap_set_covers(&tracker->span->gaps[ASPECT_CALLS], tracker->now_ns)))
        return false;
    const struct gap_set *gaps =
        thread->activity == ACTIVITY_RUNNING ? thread->cpu->gaps : tracker->anywhere;
    return gap_set_covers(&gaps[ASPECT_CALLS], tracker->now_ns) || is_left_out(tracker, thread);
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
static inline bool is_of_its_level(const struct tracker *tracker, const struct frame *frame)
{
    const struct level *level = frame->level;
    return level && level->begin_ns <= frame->begin_ns && level->end_ns >= tracker->now_ns;
}

static inline int64_t execution_ns(const struct tracker *tracker, const struct thread *thread,
                                   const struct frame *frame)
{
    if (is_of_its_level(tracker, frame))
        return level_clock_ns(tracker, frame->cpu, frame->level) - frame->level_clock_ns;
    if (frame->thread_clock_ns == UNKNOWN_NS)
        return UNKNOWN_NS;
    return thread_clock_ns(tracker, thread) - frame->thread_clock_ns;
}

static inline void pop_frame(struct tracker *tracker, struct thread *thread, enum extent extent,
                             int64_t end_ns)
{
    struct call_stack *stack = &thread->calls;
    const struct frame *frame = &stack->frames[--stack->depth];
    struct call call = {
        .function = frame->function,
        .thread = thread,
        .callers = stack->frames,
        .depth = stack->depth,
        .duration = duration_between(tracker, frame->is_timed ? extent : EXTENT_UNTIMED,
                                     frame->begin_ns, end_ns),
        .handler_calls_ns = frame->handler_calls_ns,
        .unreturned_ns = frame->unreturned_ns,
        .execution_ns = execution_ns(tracker, thread, frame),
        .may_hide_callees = tracker->single_functions.clear_ns > frame->begin_ns,
        .may_hide_interrupts = span_may_hide_interrupts(tracker->span, frame->begin_ns),
    };
    int64_t elapsed_ns = duration_ns(&call.duration);
    call.self_ns = MAX(elapsed_ns - frame->callees_ns, 0);
    if (G_UNLIKELY(end_ns < tracker->now_ns) && call.execution_ns != UNKNOWN_NS)
        call.execution_ns = MAX(call.execution_ns - (tracker->now_ns - call.duration.end_ns), 0);
    frame->record->depth--;
    if (stack->depth > 0) {
        struct frame *below = &stack->frames[stack->depth - 1];
        below->callees_ns += elapsed_ns;
        if (G_UNLIKELY(frame->level != below->level) && is_of_its_level(tracker, frame))
            below->handler_calls_ns += elapsed_ns;
    }
    if (G_LIKELY(frame->cpu->is_shown)) {
        NOTIFY(tracker, call, &call);
    } else {
        duration_disown(&call.duration, thread);
        NOTIFY(tracker, hidden_call, &call);
    }
}

static const struct frame *top_frame(const struct thread *thread)
{
    return &thread->calls.frames[thread->calls.depth - 1];
}

static bool is_inside(const struct thread *thread, const char *name)
{
    for (unsigned i = 0; i < thread->calls.depth; i++) {
        if (g_str_equal(thread->calls.frames[i].function->name, name))
            return true;
    }
    return false;
}

void calls_forget(struct tracker *tracker, struct thread *thread, int64_t since_ns,
                  const char *name)
{
    if (name && !is_inside(thread, name))
        return;
    while (thread->calls.depth > 0) {
        const struct frame *frame = top_frame(thread);
        struct call_record *record = frame->record;
        record->doubt_ns =
            record->doubt_ns == NO_TIME ? frame->begin_ns : MIN(record->doubt_ns, frame->begin_ns);
        /* One that began in a gap may have ended there, after the thread's last event. */
        pop_frame(tracker, thread, EXTENT_CUT, frame->is_timed ? since_ns : thread->calls.last_ns);
    }
    thread->calls.excess_depth = 0;
}

/* It ended at some time, so its caller's own time is in doubt too. */
static void skip_return(struct tracker *tracker, struct thread *thread)
{
    struct frame frame = *top_frame(thread);
    tell_unseen_calls(tracker, frame.function, frame.begin_ns, tracker->now_ns, NO_RETURN);
    pop_frame(tracker, thread, EXTENT_UNTIMED, tracker->now_ns);
    if (thread->calls.depth > 0)
        thread->calls.frames[thread->calls.depth - 1].unreturned_ns +=
            tracker->now_ns - frame.begin_ns;
}

/*
 * A thread that has had no new work since a gap may have entered anything there, and be in it
 * still, however long before the chosen times that was. Only one that was waiting for work before
 * the gap, and has never made a call, is taken to wait.
 */
static int64_t find_unfinished_since_ns(const struct thread *thread)
{
    if (thread->id <= 0 || thread->activity == ACTIVITY_ENDED)
        return NO_TIME;
    if (!thread->span->capabilities->has_thread_states && thread->span->evidence & HAS_SWITCHES)
        return MAX(thread->calls.last_ns, thread->span->start_ns);
    if (thread->calls.doubt_ns != NO_TIME)
        return thread->calls.doubt_ns;
    if (thread->activity != ACTIVITY_UNKNOWN)
        return thread->jobs.doubt_ns;
    if (thread->doubt.was_resting && thread->calls.capacity == 0)
        return NO_TIME;
    return thread->jobs.doubt_ns != NO_TIME ? thread->jobs.doubt_ns : thread->since_ns;
}

void calls_close(struct tracker *tracker, struct thread *thread)
{
    if (thread->calls.depth > 0 && !top_frame(thread)->is_timed) {
        tell_unseen_calls(tracker, NULL, thread->calls.frames->begin_ns, tracker->now_ns, NULL);
        calls_forget(tracker, thread, tracker->now_ns, NULL);
    }
    while (thread->calls.depth > 0) {
        /* Its later entries may have been new calls, after it was left with no return. */
        if (top_frame(thread)->record->is_recursive)
            skip_return(tracker, thread);
        else
            pop_frame(tracker, thread, EXTENT_OPEN, tracker->now_ns);
    }
    int64_t since_ns = find_unfinished_since_ns(thread);
    if (since_ns != NO_TIME && has_gap_since(tracker, ASPECT_CALLS, since_ns))
        tell_unseen_calls(tracker, NULL, since_ns, tracker->now_ns, NULL);
}

static inline void push_frame(struct tracker *tracker, struct thread *thread,
                              struct call_record *record, bool is_timed)
{
    struct call_stack *stack = &thread->calls;
    if (G_UNLIKELY(stack->depth == stack->capacity)) {
        stack->capacity = MAX(2 * stack->capacity, 8);
        stack->frames = g_renew(struct frame, stack->frames, stack->capacity);
    }
    const struct cpu *cpu = tracker->cpu;
    const struct level *level = &cpu->levels[cpu->depth];
    bool is_followed = thread->activity >= ACTIVITY_RUNNING;
    stack->frames[stack->depth++] = (struct frame){
        .function = record->function,
        .begin_ns = tracker->now_ns,
        .thread_clock_ns = is_followed ? thread_clock_ns(tracker, thread) : UNKNOWN_NS,
        .cpu = cpu,
        .level = cpu->depth > 0 || thread == cpu->unnamed ? level : NULL,
        .level_clock_ns = level_clock_ns(tracker, cpu, level),
        .record = record,
        .is_timed = is_timed,
    };
    record->depth++;
    record->has_entry = true;
    thread_watch(tracker, thread);
}

/* Returns whether a gap could hide this event's counterpart. */
static inline bool note_event(struct tracker *tracker, struct thread *thread)
{
    bool is_hidden = hides_returns(tracker, thread);
    if (thread->calls.depth > 0 && G_UNLIKELY(!top_frame(thread)->is_timed) && !is_hidden)
        calls_forget(tracker, thread, tracker->now_ns, NULL);
    thread->calls.last_ns = tracker->now_ns;
    return is_hidden;
}

static void count_untimed_call(struct tracker *tracker, const struct function *function,
                               const char *cause)
{
    struct call call = {.function = function,
                        .duration = {EXTENT_UNTIMED, tracker->now_ns, tracker->now_ns, 0, 0},
                        .execution_ns = UNKNOWN_NS};
    if (!tracker->cpu->is_shown)
        return;
    NOTIFY(tracker, call, &call);
    tell_unseen(tracker, (struct unseen){UNSEEN_CALLS, .function = function,
                                         .longest_ns = UNBOUNDED, .cause = cause});
}

/* An entry at the very instant at which its own gap begins came before the gap. */
static inline bool is_just_disabled(const struct tracker *tracker, const struct function *function)
{
    if (G_LIKELY(!gap_set_covers(&tracker->single_functions, tracker->now_ns)))
        return false;
    const struct gap_set *own = g_hash_table_lookup(tracker->span->named_gaps, function->name);
    return own && gap_set_opens_at(own, tracker->now_ns);
}

void track_call(struct tracker *tracker)
{
    struct function *function = find_function(tracker);
    struct thread *thread = find_caller(tracker);
    if (G_UNLIKELY(!thread || thread->calls.depth == MAX_CALL_DEPTH)) {
        if (thread)
            thread->calls.excess_depth++;
        count_untimed_call(tracker, function,
                           thread ? "calls nest too deeply to be timed"
                                  : "the trace does not say which thread made a call");
        return;
    }
    bool is_timed = !note_event(tracker, thread) && !is_just_disabled(tracker, function);
    struct call_record *record = find_record(tracker, function, thread);
    record->is_recursive |= record->depth > 0 && is_timed;
    if (G_UNLIKELY(record->gap_count < tracker->call_gap_begins->len ||
                   record->doubt_ns != NO_TIME) &&
        is_timed && !record->is_recursive)
        resolve_doubt(tracker, record);
    push_frame(tracker, thread, record, is_timed);
}

/* Its entry lies in a gap, or before the recording, or is missing with no mark. */
static void take_return_with_no_entry(struct tracker *tracker, const struct thread *thread)
{
    G_STATIC_ASSERT((int)FUNCTION_ENTRY_ADDR == FUNCTION_EXIT_ADDR);
    struct thread *unnamed = tracker->cpu->unnamed;
    if (unnamed && unnamed != thread) /* The target may not have known its thread at the entry. */
        calls_forget(tracker, unnamed, unnamed->calls.last_ns, NULL);
    struct function *function =
        has_field(tracker, FUNCTION_EXIT_ADDR) ? find_function(tracker) : NULL;
    struct call_record *record = function ? find_record(tracker, function, thread) : NULL;
    int64_t doubt_ns = record ? find_doubt_ns(tracker, record) : NO_TIME;
    int64_t start_ns = thread->scheduling.is_new ? thread->first_ns : tracker->span->start_ns;
    if (doubt_ns != NO_TIME && thread->id >= 0) {
        tell_unseen_calls(tracker, function, record->has_entry ? doubt_ns : start_ns,
                          tracker->now_ns, NULL);
        return;
    }
    bool has_gap = has_gap_since(tracker, ASPECT_CALLS, start_ns);
    tell_unseen(tracker, (struct unseen){UNSEEN_CALLS, .function = function,
                                         .longest_ns = longest_between(tracker, ASPECT_CALLS,
                                                                       start_ns, tracker->now_ns),
                                         .is_marginal = !has_gap && thread->calls.depth == 0,
                                         .cause = has_gap ? NULL : "a call has no entry"});
}

/* The depth of the call that returns, or 0. */
static inline unsigned find_depth(const struct tracker *tracker, const struct call_stack *stack)
{
    if (!has_field(tracker, FUNCTION_EXIT_ADDR))
        return stack->depth;
    uint64_t address = value_of(tracker, FUNCTION_EXIT_ADDR)->u;
    for (unsigned depth = stack->depth; depth > 0 && stack->depth - depth <= MAX_SKIPPED_RETURNS;
         depth--) {
        if (stack->frames[depth - 1].function->address == address)
            return depth;
    }
    return 0;
}

void track_return(struct tracker *tracker)
{
    struct thread *thread = find_caller(tracker);
    if (!thread)
        return;
    if (G_UNLIKELY(thread->calls.excess_depth > 0)) {
        thread->calls.excess_depth--;
        return;
    }
    note_event(tracker, thread);
    unsigned depth = find_depth(tracker, &thread->calls);
    if (G_UNLIKELY(depth == 0)) {
        take_return_with_no_entry(tracker, thread);
        return;
    }
    while (thread->calls.depth > depth)
        skip_return(tracker, thread);
    struct level *level = &tracker->cpu->levels[tracker->cpu->depth];
    if (G_UNLIKELY(tracker->cpu->depth > 0) && level->begin_ns > top_frame(thread)->begin_ns &&
        level->begin_ns < tracker->now_ns)
        level->thread_events |= 1;
    pop_frame(tracker, thread, EXTENT_WHOLE, tracker->now_ns);
}
