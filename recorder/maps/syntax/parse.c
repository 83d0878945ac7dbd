/* The grammar, which docs/triggers.md gives. */
#include "syntax.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct parser {
    struct contrail_statement *statement;
    struct contrail_syntax_error *error;
    struct contrail_word word; /* The next one. */
    const char *after_word;
    const char *after_taken;
};

static void advance(struct parser *parser)
{
    parser->after_taken = parser->after_word;
    contrail_word_take(&parser->after_word, &parser->word);
}

static bool is_at(const struct parser *parser, const char *keyword)
{
    return !parser->word.is_quoted && contrail_word_equals(&parser->word, keyword);
}

static bool take(struct parser *parser, const char *keyword)
{
    bool is_there = is_at(parser, keyword);
    if (is_there)
        advance(parser);
    return is_there;
}

static bool expected(struct parser *parser, const char *reason)
{
    return contrail_refuse(parser->error, &parser->word, reason);
}

static bool is_at_name(const struct parser *parser)
{
    const char first = *parser->word.at;
    return parser->word.is_quoted ||
           (parser->word.size > 0 && first != ',' && first != '"' && first != '\'' &&
            first != '!' && first != '&' && (first < '<' || first > '>'));
}

static bool take_name(struct parser *parser, struct contrail_word *name, const char *reason)
{
    if (is_at(parser, "\"") || is_at(parser, "'"))
        return expected(parser, "the quote is not closed");
    if (!is_at_name(parser))
        return expected(parser, reason);
    *name = parser->word;
    advance(parser);
    return true;
}

/* A trigger's list needs commas, because keywords follow it. */
static bool parse_list(struct parser *parser, bool needs_commas)
{
    struct contrail_word *list = &parser->statement->list;
    struct contrail_word name;
    list->at = parser->word.at - parser->word.is_quoted;
    do {
        if (!take_name(parser, &name, "expected a name"))
            return false;
    } while (take(parser, ",") || (!needs_commas && !contrail_word_is_end(&parser->word)));
    list->size = (size_t)(parser->after_taken - list->at);
    return true;
}

static bool parse_enables(struct parser *parser)
{
    enum contrail_scope *scope = &parser->statement->scope;
    if (take(parser, "event") || take(parser, "events"))
        *scope = CONTRAIL_SCOPE_EVENT;
    else if (take(parser, "function") || take(parser, "functions"))
        *scope = CONTRAIL_SCOPE_FUNCTION;
    else if (take(parser, "thread") || take(parser, "threads"))
        *scope = CONTRAIL_SCOPE_THREAD;
    return parse_list(parser, false);
}

static bool take_priority(struct contrail_word *rest, int32_t *priority)
{
    struct contrail_number number;
    uint64_t whole;
    if (!contrail_number_take(rest, &number) || !contrail_number_to_whole(&number, 0, &whole) ||
        whole > (uint64_t)INT16_MAX + number.is_negative)
        return false;
    *priority = number.is_negative ? -(int32_t)whole : (int32_t)whole;
    return true;
}

static bool parse_window(struct parser *parser)
{
    struct contrail_statement *statement = parser->statement;
    statement->lowest_priority = INT16_MIN;
    statement->highest_priority = INT16_MAX;
    if (take(parser, "all"))
        return true;
    struct contrail_word rest = parser->word;
    bool is_good = take_priority(&rest, &statement->lowest_priority);
    statement->highest_priority = statement->lowest_priority;
    if (is_good && rest.size > 2 && rest.at[0] == '.' && rest.at[1] == '.') {
        rest.at += 2;
        rest.size -= 2;
        is_good = take_priority(&rest, &statement->highest_priority);
    }
    if (!is_good || rest.size > 0 || statement->lowest_priority > statement->highest_priority)
        return expected(parser, "expected 'all' or a range such as 10..20, the lower number first");
    advance(parser);
    return true;
}

/* The unit may be a word of its own. Takes nothing if it fails. */
static bool take_duration(struct parser *parser, uint64_t *ns)
{
    static const struct {
        char name[4];
        int scale;
    } units[] = {{"ns", 0}, {"us", 3}, {"\xc2\xb5s", 3}, {"\xce\xbcs", 3}, {"ms", 6}, {"s", 9}};
    struct contrail_word unit = parser->word;
    struct contrail_number number;
    if (!contrail_number_take(&unit, &number) || number.is_negative)
        return false;
    const char *end = parser->after_word;
    if (unit.size == 0)
        contrail_word_take(&end, &unit);
    for (size_t i = 0; i < COUNT(units); i++) {
        if (contrail_word_equals(&unit, units[i].name) &&
            contrail_number_to_whole(&number, units[i].scale, ns) && *ns <= CONTRAIL_MAX_SPAN_NS) {
            parser->after_word = end;
            advance(parser);
            return true;
        }
    }
    return false;
}

static bool take_count(struct parser *parser, uint32_t least, uint32_t *count)
{
    if (!contrail_word_to_u32(&parser->word, count) || *count < least || *count > INT32_MAX)
        return false;
    advance(parser);
    return true;
}

static bool parse_amount(struct parser *parser, struct contrail_amount *amount)
{
    uint32_t count;
    if (amount == &parser->statement->before && take(parser, "all")) {
        amount->unit = CONTRAIL_UNIT_ALL;
    } else if (take_duration(parser, &amount->value)) {
        amount->unit = CONTRAIL_UNIT_NS;
    } else if (take_count(parser, 0, &count)) {
        amount->unit = CONTRAIL_UNIT_EVENTS;
        amount->value = count;
        (void)(take(parser, "events") || take(parser, "event"));
    } else {
        return expected(parser, "expected a number of events, or a time of up to a day: 5ms");
    }
    return true;
}

static void set_word(struct contrail_word *word, const char *text)
{
    word->at = text;
    word->size = (size_t)(contrail_next_string(text) - text) - 1;
}

/* The value comes next. */
static bool add_comparison(struct parser *parser, const struct contrail_word *field,
                           unsigned accepted)
{
    struct contrail_statement *statement = parser->statement;
    if (statement->comparison_count == CONTRAIL_MAX_COMPARISONS)
        return expected(parser, "a trigger has at most three comparisons");
    struct contrail_comparison *comparison = &statement->comparisons[statement->comparison_count++];
    comparison->field = *field;
    comparison->accepted = (uint8_t)accepted;
    return take_name(parser, &comparison->value,
                     accepted == CONTRAIL_IS_THREAD ? "expected a thread" : "expected a value");
}

static bool add_implied(struct parser *parser, const char *field, unsigned accepted)
{
    struct contrail_word word = {0};
    set_word(&word, field);
    return add_comparison(parser, &word, accepted);
}

static bool parse_comparison(struct parser *parser)
{
    static const struct {
        char name[3];
        uint8_t accepted;
    } operators[] = {
        {"==", CONTRAIL_EQUAL},
        {"=", CONTRAIL_EQUAL},
        {"!=", CONTRAIL_LESS | CONTRAIL_GREATER | CONTRAIL_UNORDERED},
        {"<", CONTRAIL_LESS},
        {"<=", CONTRAIL_LESS | CONTRAIL_EQUAL},
        {">", CONTRAIL_GREATER},
        {">=", CONTRAIL_GREATER | CONTRAIL_EQUAL},
        {"&", CONTRAIL_SHARES_BITS},
        {"is", CONTRAIL_IS_THREAD},
    };
    struct contrail_word field;
    if (!take_name(parser, &field, "expected a field"))
        return false;
    for (size_t i = 0; i < COUNT(operators); i++)
        if (take(parser, operators[i].name))
            return add_comparison(parser, &field, operators[i].accepted);
    return expected(parser, "expected ==, !=, <, <=, >, >=, & or 'is'");
}

static bool is_at_option(const struct parser *parser)
{
    return is_at(parser, "if") || is_at(parser, "in") || is_at(parser, "nth") ||
           is_at(parser, "before") || is_at(parser, "after") || is_at(parser, "repeat");
}

static bool parse_moment(struct parser *parser)
{
    struct contrail_statement *statement = parser->statement;
    if (take(parser, "switch")) {
        statement->moment = CONTRAIL_MOMENT_SWITCH;
        set_word(&statement->list, "thread_switch");
        return (!take(parser, "from") || add_implied(parser, "from", CONTRAIL_IS_THREAD)) &&
               (!take(parser, "to") || add_implied(parser, "to", CONTRAIL_IS_THREAD));
    }
    if (take(parser, "call")) {
        statement->moment = CONTRAIL_MOMENT_CALL;
        set_word(&statement->list, "trigger_call");
        return !is_at_name(parser) || is_at_option(parser) ||
               add_implied(parser, "reason", CONTRAIL_EQUAL);
    }
    statement->moment = take(parser, "entry")  ? CONTRAIL_MOMENT_ENTRY
                        : take(parser, "exit") ? CONTRAIL_MOMENT_EXIT
                                               : CONTRAIL_MOMENT_EVENT;
    if (!parse_list(parser, true))
        return false;
    if (statement->moment == CONTRAIL_MOMENT_ENTRY || !take(parser, "over"))
        return true;
    statement->moment = CONTRAIL_MOMENT_OVER;
    return take_duration(parser, &statement->limit_ns) ||
           expected(parser, "expected a time of up to a day, in ns, us, ms or s: 2ms");
}

static bool parse_thread(struct parser *parser)
{
    struct contrail_word word;
    if (!take_name(parser, &word, "expected a thread"))
        return false;
    contrail_thread_pattern_init(&parser->statement->thread, &word);
    return true;
}

/* Each may come once, in any order. */
static bool parse_option(struct parser *parser)
{
    struct contrail_statement *statement = parser->statement;
    if (take(parser, "if") || (statement->comparison_count > 0 && take(parser, "and")))
        return parse_comparison(parser);
    if (!statement->thread.has_name && !statement->thread.has_id && take(parser, "in"))
        return parse_thread(parser);
    if (statement->nth == 0 && take(parser, "nth"))
        return take_count(parser, 1, &statement->nth) ||
               expected(parser, "expected a number from 1");
    if (statement->before.unit == CONTRAIL_UNIT_NONE && take(parser, "before"))
        return parse_amount(parser, &statement->before);
    if (statement->after.unit == CONTRAIL_UNIT_NONE && take(parser, "after"))
        return parse_amount(parser, &statement->after);
    if (is_at(parser, "repeat") && statement->verb == CONTRAIL_VERB_FREEZE)
        return expected(parser, "a freeze lasts until 'rearm', so it cannot repeat");
    if (!statement->repeats && take(parser, "repeat"))
        return statement->repeats = true;
    return expected(parser, is_at_option(parser)
                                ? "this is given twice"
                                : "expected 'if', 'in', 'nth', 'before', 'after' or 'repeat'");
}

static bool parse_trigger(struct parser *parser)
{
    if (contrail_word_is_end(&parser->word))
        return true;
    if (!take(parser, "on"))
        return expected(parser, "expected 'on'");
    bool is_good = parse_moment(parser);
    while (is_good && !contrail_word_is_end(&parser->word))
        is_good = parse_option(parser);
    parser->statement->nth += parser->statement->nth == 0;
    return is_good;
}

static bool parse_arguments(struct parser *parser)
{
    struct contrail_statement *statement = parser->statement;
    switch (statement->verb) {
    case CONTRAIL_VERB_ENABLE:
    case CONTRAIL_VERB_DISABLE:
    case CONTRAIL_VERB_ONLY:
        return parse_enables(parser);
    case CONTRAIL_VERB_PRIORITY:
        return parse_window(parser);
    case CONTRAIL_VERB_DEPTH:
        return take(parser, "all") || take_count(parser, 1, &statement->depth) ||
               expected(parser, "expected 'all' or a number from 1");
    case CONTRAIL_VERB_DURATION:
        return take(parser, "all") || take_duration(parser, &statement->limit_ns) ||
               expected(parser, "expected 'all' or a time of up to a day, in ns, us, ms or s: 2ms");
    case CONTRAIL_VERB_START:
    case CONTRAIL_VERB_STOP:
    case CONTRAIL_VERB_FREEZE:
        return parse_trigger(parser);
    case CONTRAIL_VERB_REARM:
    case CONTRAIL_VERB_REMOVE:
        return take(parser, "all") || take_count(parser, 1, &statement->trigger_number) ||
               (statement->verb == CONTRAIL_VERB_REARM && contrail_word_is_end(&parser->word)) ||
               expected(parser, "expected 'all' or a trigger's number");
    default:
        return true;
    }
}

/* Passes over empty statements and comments. */
static void find_statement(struct parser *parser)
{
    for (advance(parser); contrail_word_is_end(&parser->word) && *parser->after_word;
         advance(parser)) {
        if (*parser->after_word++ == '#')
            while (*parser->after_word && *parser->after_word != '\n')
                parser->after_word++;
    }
}

bool contrail_statement_parse(const char **at, struct contrail_statement *statement,
                              struct contrail_syntax_error *error)
{
    /* In the order of enum contrail_verb. */
    static const char verbs[][9] = {"",      "enable",   "disable", "only", "priority",
                                    "depth", "duration", "start",   "stop", "freeze",
                                    "rearm", "remove",   "reset"};
    struct parser parser;
    parser.statement = statement;
    parser.error = error;
    parser.after_word = *at;
    contrail_zero(statement, sizeof *statement);
    find_statement(&parser);
    statement->text.at = parser.word.at;
    for (; !take(&parser, verbs[statement->verb]); statement->verb++)
        if (statement->verb == COUNT(verbs) - 1)
            return expected(&parser, "expected enable, disable, only, priority, depth, duration, "
                                     "start, stop, freeze, rearm, remove or reset");
    if (!parse_arguments(&parser))
        return false;
    statement->text.size = (size_t)(parser.after_taken - statement->text.at);
    *at = parser.after_taken;
    return contrail_word_is_end(&parser.word) ||
           expected(&parser, "expected the end of the statement");
}

void contrail_thread_pattern_init(struct contrail_thread_pattern *pattern,
                                  const struct contrail_word *word)
{
    size_t start = word->size;
    while (start > 0 && word->at[start - 1] != '@')
        start--;
    struct contrail_word id = {word->at + start, word->size - start, word->is_quoted && start == 0};
    pattern->has_id = contrail_word_to_u32(&id, &pattern->id);
    pattern->has_name = !pattern->has_id || start > 0;
    pattern->name = *word;
    if (pattern->has_id && start > 0)
        pattern->name.size = start - 1;
}
