/* Carrying out statements. A text is gone through twice: to check it, and to apply it. */
#include <contrail/scheduler.h>

#include "maps.h"

CONTRAIL_EVENT(maps_error, "the initial maps are left out: {reason}", CONTRAIL_STRING(reason));

static uint32_t is_turn_taken;

static bool get_subject(const struct contrail_catalogue *catalogue, uint32_t id,
                        struct contrail_subject *subject)
{
    (void)catalogue;
    const struct contrail_event *event = contrail_event_by_id(id);
    if (!event)
        return false;
    subject->kind = event->kind;
    subject->fixed_size = event->size - sizeof(struct contrail_record);
    if (contrail_is_described(id)) {
        subject->name = contrail_event_name(event);
        subject->values = (const int32_t *)event->description + CONTRAIL_DESCRIPTION_VALUES;
        subject->fields = contrail_next_string(contrail_next_string(subject->name));
        return true;
    }
    /* `on switch` and `on call` work even with the descriptions in the ELF file. */
    subject->name = event == &contrail_event_thread_switch  ? "thread_switch\0Ifrom\0Ito\0"
                    : event == &contrail_event_trigger_call ? "trigger_call\0sreason\0"
                                                            : "\0";
    subject->values = NULL;
    subject->fields = contrail_next_string(subject->name);
    return true;
}

const struct contrail_catalogue contrail_catalogue = {get_subject, sizeof(void *)};

/* `contrail link` reads them, to check the initial maps. */
const struct contrail_limits contrail_maps_limits = {
    CONTRAIL_MAX_TRIGGERS, CONTRAIL_MAX_TRIGGER_EVENTS, CONTRAIL_MAX_THREAD_RULES};

static bool needs_threads(const struct contrail_statement *statement)
{
    return statement->scope == CONTRAIL_SCOPE_THREAD || statement->verb == CONTRAIL_VERB_PRIORITY ||
           statement->thread.has_name || statement->thread.has_id;
}

static bool has_thread_rule(const struct contrail_thread_pattern *pattern)
{
    return contrail_threads_find(pattern) != NULL;
}

static bool check(struct contrail_checker *checker, const struct contrail_statement *statement,
                  struct contrail_syntax_error *error)
{
    if (needs_threads(statement) && !contrail_knows_threads())
        return contrail_refuse(error, &statement->text, "this needs CONTRAIL_CURRENT_THREAD()");
    if (statement->depth > CONTRAIL_MAX_CALL_DEPTH)
        return contrail_refuse(error, &statement->text, "past CONTRAIL_MAX_CALL_DEPTH");
    return contrail_statement_check(statement, checker, error);
}

static bool check_all(const char *text, bool is_constant, struct contrail_maps_error *error)
{
    uint32_t trigger_events[CONTRAIL_MAX_TRIGGERS];
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGERS; i++)
        trigger_events[i] = CONTRAIL_LOAD(contrail_triggers[i].state, RELAXED)
                                ? contrail_trigger_count_bindings(&contrail_triggers[i])
                                : 0;
    struct contrail_checker checker = {.catalogue = &contrail_catalogue,
                                       .limits = &contrail_maps_limits,
                                       .trigger_events = trigger_events,
                                       .thread_rules = contrail_threads.rule_count,
                                       .has_thread_rule = has_thread_rule,
                                       .is_text_constant = is_constant};

    struct contrail_statement statement;
    struct contrail_syntax_error cause;
    while (contrail_statement_parse(&text, &statement, &cause) &&
           check(&checker, &statement, &cause))
        if (statement.verb == CONTRAIL_VERB_NONE)
            return true;
    error->reason = cause.reason;
    error->at = cause.word.at;
    error->size = cause.word.size;
    return false;
}

static void resolve(const struct contrail_statement *statement, contrail_match_handler *handle,
                    void *context)
{
    struct contrail_syntax_error unused;
    contrail_statement_resolve(statement, &contrail_catalogue, handle, context, &unused);
}

static void set_event(void *state, const struct contrail_match *match)
{
    contrail_event_set(contrail_event_by_id(match->id), *(enum contrail_event_state *)state);
}

/* Each event is set just once, so that those which stay on lose nothing meanwhile. */
static void keep_only(const struct contrail_statement *statement)
{
    struct contrail_subject subject;
    for (uint32_t id = 1; get_subject(NULL, id, &subject); id++) {
        bool is_named = false;
        struct contrail_word list = statement->list;
        for (struct contrail_word word; !is_named && contrail_list_take(&list, &word);)
            is_named = contrail_word_names(&word, id, &subject);
        if (contrail_statement_covers(statement, &subject) &&
            (is_named || subject.kind != CONTRAIL_KIND_SYSTEM))
            contrail_event_set(contrail_event_by_id(id), is_named ? CONTRAIL_ON : CONTRAIL_OFF);
    }
}

static void set_threads(const struct contrail_statement *statement)
{
    bool is_on = statement->verb != CONTRAIL_VERB_DISABLE;
    bool leaves_others_off = statement->verb == CONTRAIL_VERB_ONLY;
    uint64_t since_cycles = statement->verb == CONTRAIL_VERB_ENABLE
                                ? UINT64_MAX
                                : contrail_threads_note_narrowing(CONTRAIL_CHANGE_THREAD_RULE);
    if (leaves_others_off) {
        contrail_threads_set_others(true);
        contrail_threads_clear();
    }
    struct contrail_word list = statement->list;
    for (struct contrail_word word; contrail_list_take(&list, &word);) {
        struct contrail_thread_pattern pattern;
        contrail_thread_pattern_init(&pattern, &word);
        if (!contrail_word_is_everything(&word)) {
            contrail_threads_set(&pattern, is_on);
            continue;
        }
        contrail_threads_set_others(is_on);
        contrail_threads_clear();
        leaves_others_off = false;
    }
    if (leaves_others_off)
        contrail_threads_set_others(false);
    contrail_threads_note_choice(since_cycles);
}

static void set_window(int32_t lowest, int32_t highest)
{
    uint64_t since_cycles = lowest == INT16_MIN && highest == INT16_MAX
                                ? UINT64_MAX
                                : contrail_threads_note_narrowing(CONTRAIL_CHANGE_PRIORITY_WINDOW);
    contrail_threads_set_window(lowest, highest);
    contrail_threads_note_choice(since_cycles);
}

static void set_enables(const struct contrail_statement *statement)
{
    enum contrail_event_state state =
        statement->verb == CONTRAIL_VERB_DISABLE ? CONTRAIL_OFF : CONTRAIL_ON;
    if (statement->scope == CONTRAIL_SCOPE_THREAD)
        set_threads(statement);
    else if (statement->verb == CONTRAIL_VERB_ONLY)
        keep_only(statement);
    else
        resolve(statement, set_event, &state);
}

static void enter_phase(enum contrail_phase phase)
{
    contrail_port_key key = contrail_recording_lock();
    contrail_recording_enter(phase);
    contrail_recording_unlock(key);
}

/* Afterwards no watcher is at it. Returns false if it was unused. */
static bool disarm(struct contrail_trigger *trigger, enum contrail_trigger_state state)
{
    if (CONTRAIL_LOAD(trigger->state, RELAXED) == CONTRAIL_TRIGGER_UNUSED)
        return false;
    contrail_port_key key = contrail_recording_lock();
    CONTRAIL_STORE(trigger->state, state, SEQ_CST);
    contrail_recording_unlock(key);
    contrail_wait_for_watchers();
    contrail_calls_forget(trigger);
    return true;
}

/* A start trigger stops the recording, so as to have something to start. */
static void arm(struct contrail_trigger *trigger, bool thaws)
{
    trigger->hits = 0;
    trigger->clock_revision = CONTRAIL_LOAD(contrail_recorder.clock_revision, SEQ_CST);
    trigger->limit_cycles = contrail_ns_to_cycles(trigger->statement.limit_ns);
    contrail_port_key key = contrail_recording_lock();
    CONTRAIL_STORE(trigger->state, CONTRAIL_TRIGGER_ARMED, SEQ_CST);
    if (trigger->statement.verb == CONTRAIL_VERB_START &&
        (thaws || contrail_recording_phase() != CONTRAIL_PHASE_FROZEN))
        contrail_recording_enter(CONTRAIL_PHASE_STOPPED);
    contrail_recording_unlock(key);
}

static void bind_match(void *trigger, const struct contrail_match *match)
{
    contrail_trigger_bind(trigger, match);
}

static void add_trigger(const struct contrail_word *text, bool is_constant)
{
    struct contrail_trigger *trigger = contrail_triggers;
    while (CONTRAIL_LOAD(trigger->state, RELAXED) != CONTRAIL_TRIGGER_UNUSED)
        trigger++;
    const char *at = text->at;
    if (!is_constant) {
        contrail_copy(trigger->text, at, text->size);
        trigger->text[text->size] = '\0';
        at = trigger->text;
    }
    struct contrail_syntax_error unused;
    contrail_statement_parse(&at, &trigger->statement, &unused);
    trigger->firings = trigger->forgotten_calls = 0;
    resolve(&trigger->statement, bind_match, trigger);
    arm(trigger, false);
}

static void remove_triggers(const struct contrail_statement *statement)
{
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGERS; i++)
        if (contrail_statement_picks(statement, i) &&
            disarm(&contrail_triggers[i], CONTRAIL_TRIGGER_UNUSED))
            contrail_trigger_unbind(&contrail_triggers[i]);
}

/* Recording goes on, unless there is a start trigger to wait for. */
static void rearm(const struct contrail_statement *statement)
{
    bool waits = false;
    for (size_t i = 0; i < CONTRAIL_MAX_TRIGGERS; i++) {
        struct contrail_trigger *trigger = &contrail_triggers[i];
        if (contrail_statement_picks(statement, i) && disarm(trigger, CONTRAIL_TRIGGER_SPENT))
            arm(trigger, true);
        waits |= CONTRAIL_LOAD(trigger->state, RELAXED) == CONTRAIL_TRIGGER_ARMED &&
                 trigger->statement.verb == CONTRAIL_VERB_START;
    }
    if (contrail_recording_phase() != CONTRAIL_PHASE_RECORDING || contrail_recording_is_ending())
        enter_phase(waits ? CONTRAIL_PHASE_STOPPED : CONTRAIL_PHASE_RECORDING);
}

static void reset(const struct contrail_statement *statement)
{
    remove_triggers(statement);
    contrail_threads_set_others(true);
    contrail_threads_clear();
    set_window(INT16_MIN, INT16_MAX);
    contrail_filter_set(0, 0);
    contrail_enable("*", true);
    enter_phase(CONTRAIL_PHASE_RECORDING);
}

static void apply(const struct contrail_statement *statement)
{
    switch (statement->verb) {
    case CONTRAIL_VERB_PRIORITY:
        set_window(statement->lowest_priority, statement->highest_priority);
        break;
    case CONTRAIL_VERB_DEPTH:
        contrail_filter_set(statement->depth, contrail_filter.duration_ns);
        break;
    case CONTRAIL_VERB_DURATION:
        contrail_filter_set(contrail_filter.depth, statement->limit_ns);
        break;
    case CONTRAIL_VERB_START:
        enter_phase(CONTRAIL_PHASE_RECORDING);
        break;
    case CONTRAIL_VERB_STOP:
        enter_phase(CONTRAIL_PHASE_STOPPED);
        break;
    case CONTRAIL_VERB_FREEZE:
        enter_phase(CONTRAIL_PHASE_FROZEN);
        break;
    case CONTRAIL_VERB_REARM:
        rearm(statement);
        break;
    case CONTRAIL_VERB_REMOVE:
        remove_triggers(statement);
        break;
    case CONTRAIL_VERB_RESET:
        reset(statement);
        break;
    default:
        set_enables(statement);
    }
}

static void apply_all(const char *text, bool is_constant)
{
    contrail_triggers_install();
    struct contrail_statement statement;
    struct contrail_syntax_error unused;
    while (contrail_statement_parse(&text, &statement, &unused) &&
           statement.verb != CONTRAIL_VERB_NONE) {
        if (statement.moment == CONTRAIL_MOMENT_NOW)
            apply(&statement);
        else
            add_trigger(&statement.text, is_constant);
    }
    contrail_refresh_gates();
    /* A ring may have been let go at a switch that came before the gates were up to date. */
    contrail_watch_rings();
}

bool contrail_maps_take_turn(struct contrail_maps_error *error)
{
    contrail_port_key key = contrail_mask();
    bool has_started = contrail_recorder.anchor.version != 0;
    bool is_ours = has_started && contrail_swap(&is_turn_taken, 0, 1);
    if (is_ours)
        contrail_recording_expire(contrail_clock_cycles());
    contrail_unmask(key);
    error->reason = has_started ? "another thread is at the maps; try again"
                                : "the recorder has not been started";
    error->at = NULL;
    error->size = 0;
    return is_ours;
}

void contrail_maps_end_turn(void)
{
    /* Pairs with the swap above. */
    CONTRAIL_STORE(is_turn_taken, 0, RELEASE);
}

static bool run(const char *text, bool is_constant, bool applies, struct contrail_maps_error *error)
{
    if (!contrail_maps_take_turn(error))
        return false;
    bool is_good = check_all(text, is_constant, error);
    if (is_good && applies)
        apply_all(text, is_constant);
    contrail_maps_end_turn();
    return is_good;
}

bool contrail_maps_check(const char *text, struct contrail_maps_error *error)
{
    return run(text, false, false, error);
}

bool contrail_maps_apply(const char *text, struct contrail_maps_error *error)
{
    return run(text, false, true, error);
}

bool contrail_maps_apply_constant(const char *text, struct contrail_maps_error *error)
{
    return run(text, true, true, error);
}

void contrail_maps_start(const char *text)
{
    struct contrail_maps_error error;
    if (contrail_maps_apply_constant(text, &error))
        return;
    char line[CONTRAIL_LINE_SIZE];
    contrail_describe_error(&error, line);
    contrail_record_maps_error(line);
}
