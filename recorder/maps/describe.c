/* The maps as text: statements that would set them again, with their state in comments. */
#include "maps.h"

/* Each line has a position, so that a reader can go on where it left off. */
enum {
    AT_PHASE,
    AT_WINDOW,
    AT_DEPTH,
    AT_DURATION,
    AT_OTHER_THREADS,
    AT_THREAD_RULES,
    AT_TRIGGERS = AT_THREAD_RULES + CONTRAIL_MAX_THREAD_RULES,
    AT_OTHER_EVENTS = AT_TRIGGERS + CONTRAIL_MAX_TRIGGERS, /* An event's is this plus its id. */
    /* A flag in the later ones: the lines are of the events that are on, not off. */
    OTHERS_ARE_OFF = 1 << 24,
};

/* What a line may spend on one name or trigger. */
#define QUOTE_LIMIT 160

struct line {
    char *next;
    char *last;
};

static void put_some(struct line *line, const char *text, size_t size)
{
    for (size_t i = 0; i < size && text[i] && line->next < line->last; i++)
        *line->next++ = (char)((unsigned char)text[i] < ' ' || text[i] == 0x7f ? '?' : text[i]);
    *line->next = '\0';
}

static void put(struct line *line, const char *text)
{
    put_some(line, text, SIZE_MAX);
}

static void put_number(struct line *line, const char *before, uint32_t number)
{
    char digits[10];
    size_t count = 0;
    do
        digits[sizeof digits - ++count] = (char)('0' + number % 10);
    while (number /= 10);
    put(line, before);
    put_some(line, digits + sizeof digits - count, count);
}

static void put_priority(struct line *line, int32_t priority)
{
    put_number(line, priority < 0 ? "-" : "", (uint32_t)(priority < 0 ? -priority : priority));
}

/* In quotes, unless it is one word that cannot be taken for an id. */
static const char *quote_for(const char *name)
{
    const char *end = name;
    struct contrail_word word;
    contrail_word_take(&end, &word);
    if (word.size > 0 && word.at == name && !*end && !contrail_is_digit(*name))
        return "";
    while (*name && *name != '"')
        name++;
    return *name ? "'" : "\"";
}

static void describe_phase(struct line *line)
{
    enum contrail_phase phase = contrail_recording_phase();
    put(line, "reset  # ");
    if (phase != CONTRAIL_PHASE_RECORDING)
        put(line, phase == CONTRAIL_PHASE_FROZEN ? "frozen" : "stopped");
    else
        put(line, contrail_is_paused() ? "paused by the application" : "recording");
    if (contrail_recording_is_ending())
        put(line, " what comes after a trigger");
    if (contrail_history_is_open())
        put(line, ", and holding history for a trigger");
}

static void describe_window(struct line *line)
{
    if (contrail_threads.priorities_below == 0 && contrail_threads.priorities_above == 0)
        return;
    put(line, "priority ");
    put_priority(line, INT16_MIN + (int32_t)contrail_threads.priorities_below);
    put(line, "..");
    put_priority(line, INT16_MAX - (int32_t)contrail_threads.priorities_above);
}

static void describe_filter(struct line *line, bool is_depth)
{
    static const char units[][3] = {"ns", "us", "ms", "s"};
    uint64_t amount = is_depth ? contrail_filter.depth : contrail_filter.duration_ns;
    size_t unit = 0;
    for (; !is_depth && unit < 3 && (amount % 1000 == 0 || amount > UINT32_MAX); unit++)
        amount /= 1000;
    if (amount == 0)
        return;
    put_number(line, is_depth ? "depth " : "duration ", (uint32_t)amount);
    put(line, is_depth ? "" : units[unit]);
}

static void describe_thread_rule(struct line *line, uint32_t place)
{
    for (uint32_t i = 0; i < contrail_threads.rule_count; i++) {
        const struct contrail_thread_rule *rule = &contrail_threads.rules[i];
        uint32_t earlier = 0;
        for (uint32_t other = 0; other < contrail_threads.rule_count; other++)
            earlier += contrail_threads.rules[other].rank < rule->rank;
        if (earlier != place)
            continue;
        const char *quote = rule->pattern.has_name ? quote_for(rule->name) : "";
        put(line, rule->rank % 2 ? "enable thread " : "disable thread ");
        put(line, quote);
        put(line, rule->name);
        if (rule->pattern.has_id)
            put_number(line, rule->pattern.has_name ? "@" : "", rule->pattern.id);
        put(line, quote);
    }
}

static void describe_trigger(struct line *line, uint32_t index)
{
    struct contrail_trigger *trigger = &contrail_triggers[index];
    uint32_t state = CONTRAIL_LOAD(trigger->state, RELAXED);
    if (state == CONTRAIL_TRIGGER_UNUSED)
        return;
    const struct contrail_word *text = &trigger->statement.text;
    put_some(line, text->at, text->size < QUOTE_LIMIT ? text->size : QUOTE_LIMIT);
    put_number(line, text->size > QUOTE_LIMIT ? " ...  # trigger " : "  # trigger ", index + 1);
    put(line, state == CONTRAIL_TRIGGER_SPENT ? ": spent" : ": armed");
    put_number(line, ", hits ", CONTRAIL_LOAD(trigger->hits, RELAXED));
    put_number(line, ", fired ", CONTRAIL_LOAD(trigger->firings, RELAXED));
    uint32_t forgotten = CONTRAIL_LOAD(trigger->forgotten_calls, RELAXED);
    if (forgotten > 0)
        put_number(line, ", calls not timed ", forgotten);
}

static bool are_most_events_off(void)
{
    int32_t excess = 0;
    const struct contrail_event *event;
    for (uint32_t id = 1; (event = contrail_event_by_id(id)); id++)
        excess += contrail_event_get(event) == CONTRAIL_OFF ? 1 : -1;
    return excess > 0;
}

static void put_fields(struct line *line, const char *field)
{
    for (const char *before = "  # "; *field; field = contrail_next_string(field), before = " ") {
        while (contrail_is_digit(*field))
            field++;
        put(line, before);
        put(line, field + 1);
        if (*field == CONTRAIL_CODE_STRUCT || *field == CONTRAIL_CODE_STRUCT_END)
            put_some(line, field, 1);
        if (*field == CONTRAIL_CODE_ENUM)
            field = contrail_next_string(field);
    }
}

/* An exit goes by its entry's name. Returns false past the last event. */
static bool describe_event(struct line *line, uint32_t id, bool are_others_off, bool lists_all)
{
    struct contrail_subject subject;
    if (!contrail_catalogue.get(&contrail_catalogue, id, &subject))
        return false;
    bool is_on = contrail_event_get(contrail_event_by_id(id)) != CONTRAIL_OFF;
    if ((!lists_all && is_on != are_others_off) ||
        (subject.name[0] && contrail_kind_is_exit(subject.kind)))
        return true;
    put(line, is_on ? "enable " : "disable ");
    put(line, contrail_subject_is_function(&subject) ? "function " : "event ");
    if (!subject.name[0]) {
        put_number(line, "", id);
        return true;
    }
    const char *quote = quote_for(subject.name);
    put(line, quote);
    put_some(line, subject.name, QUOTE_LIMIT);
    put(line, contrail_next_string(subject.name) > subject.name + QUOTE_LIMIT + 1 ? "*" : "");
    put(line, quote);
    if (lists_all)
        put_fields(line, subject.fields);
    return true;
}

uint32_t contrail_describe(uint32_t position, bool lists_all, char text[CONTRAIL_LINE_SIZE])
{
    struct line line = {text, text + CONTRAIL_LINE_SIZE - 1};
    for (; line.next == text; position++) {
        if (position == AT_PHASE) {
            describe_phase(&line);
        } else if (position == AT_WINDOW) {
            describe_window(&line);
        } else if (position == AT_DEPTH || position == AT_DURATION) {
            describe_filter(&line, position == AT_DEPTH);
        } else if (position == AT_OTHER_THREADS) {
            put(&line, contrail_threads.are_others_off ? "disable thread *" : "");
        } else if (position < AT_TRIGGERS) {
            describe_thread_rule(&line, position - AT_THREAD_RULES);
        } else if (position < AT_OTHER_EVENTS) {
            describe_trigger(&line, position - AT_TRIGGERS);
        } else if (position == AT_OTHER_EVENTS) {
            position |= !lists_all && are_most_events_off() ? OTHERS_ARE_OFF : 0;
            put(&line, position & OTHERS_ARE_OFF ? "disable *" : "");
        } else if (!describe_event(&line, position % OTHERS_ARE_OFF - AT_OTHER_EVENTS,
                                   position & OTHERS_ARE_OFF, lists_all)) {
            return 0;
        }
    }
    return position;
}

void contrail_describe_error(const struct contrail_maps_error *error, char text[CONTRAIL_LINE_SIZE])
{
    struct line line = {text, text + CONTRAIL_LINE_SIZE - 1};
    if (error->size > 0) {
        put(&line, "'");
        put_some(&line, error->at, error->size < QUOTE_LIMIT ? error->size : QUOTE_LIMIT);
        put(&line, "': ");
    }
    put(&line, error->reason);
}

static bool is_just(const char *text, const char *keyword)
{
    struct contrail_word word;
    contrail_word_take(&text, &word);
    bool is_there = contrail_word_equals(&word, keyword);
    contrail_word_take(&text, &word);
    return is_there && contrail_word_is_end(&word) && !*text;
}

bool contrail_maps_command(const char *text, contrail_line_printer *print, void *context)
{
    bool lists_all = is_just(text, "list");
    struct contrail_maps_error error;
    char line[CONTRAIL_LINE_SIZE];
    bool is_good = lists_all || contrail_maps_apply(text, &error);
    /* Printing may be slow, so others get their turn between lines. */
    for (uint32_t position = 0; is_good && (is_good = contrail_maps_take_turn(&error));) {
        position = contrail_describe(position, lists_all, line);
        contrail_maps_end_turn();
        if (position == 0)
            return true;
        print(context, line);
    }
    contrail_describe_error(&error, line);
    print(context, line);
    return false;
}
