/* Checking statements against the events there are and the room there is, before any applies. */
#include "syntax.h"

static void count_match(void *count, const struct contrail_match *match)
{
    (void)match;
    ++*(uint32_t *)count;
}

static void forget_thread_rules(struct contrail_checker *checker)
{
    checker->thread_rules = 0;
    checker->has_thread_rule = NULL;
}

static bool check_threads(const struct contrail_statement *statement,
                          struct contrail_checker *checker, struct contrail_syntax_error *error)
{
    if (statement->verb == CONTRAIL_VERB_ONLY)
        forget_thread_rules(checker);
    struct contrail_word list = statement->list;
    for (struct contrail_word word; contrail_list_take(&list, &word);) {
        struct contrail_thread_pattern pattern;
        contrail_thread_pattern_init(&pattern, &word);
        if (pattern.has_name && pattern.name.size >= CONTRAIL_NAME_SIZE)
            return contrail_refuse(error, &word, "a thread's name has at most 31 bytes");
        if (contrail_word_is_everything(&word))
            forget_thread_rules(checker);
        else if (!(checker->has_thread_rule && checker->has_thread_rule(&pattern)) &&
                 ++checker->thread_rules > checker->limits->thread_rules)
            return contrail_refuse(error, &word, "past CONTRAIL_MAX_THREAD_RULES");
    }
    return true;
}

static bool check_trigger(const struct contrail_statement *statement, uint32_t matches,
                          struct contrail_checker *checker, struct contrail_syntax_error *error)
{
    if (!checker->is_text_constant && statement->text.size > CONTRAIL_MAX_TRIGGER_TEXT)
        return contrail_refuse(error, &statement->text, "a trigger has at most 127 bytes");
    uint32_t *unused = NULL;
    uint32_t total = matches;
    for (uint32_t i = checker->limits->triggers; i-- > 0;) {
        total += checker->trigger_events[i];
        unused = checker->trigger_events[i] == 0 ? &checker->trigger_events[i] : unused;
    }
    if (!unused || total > checker->limits->trigger_events)
        return contrail_refuse(error, &statement->text,
                               unused ? "past CONTRAIL_MAX_TRIGGER_EVENTS"
                                      : "past CONTRAIL_MAX_TRIGGERS: remove one first");
    *unused = matches;
    return true;
}

bool contrail_statement_check(const struct contrail_statement *statement,
                              struct contrail_checker *checker, struct contrail_syntax_error *error)
{
    uint32_t matches = 0;
    uint32_t number = statement->trigger_number;
    if (!contrail_statement_resolve(statement, checker->catalogue, count_match, &matches, error))
        return false;
    if (number > checker->limits->triggers || (number && !checker->trigger_events[number - 1]))
        return contrail_refuse(error, &statement->text, "there is no such trigger");
    if (statement->moment != CONTRAIL_MOMENT_NOW)
        return check_trigger(statement, matches, checker, error);
    if (statement->scope == CONTRAIL_SCOPE_THREAD)
        return check_threads(statement, checker, error);

    bool resets = statement->verb == CONTRAIL_VERB_RESET;
    if (resets)
        forget_thread_rules(checker);
    for (uint32_t i = 0; i < checker->limits->triggers; i++)
        if ((resets || statement->verb == CONTRAIL_VERB_REMOVE) &&
            contrail_statement_picks(statement, i))
            checker->trigger_events[i] = 0;
    return true;
}
