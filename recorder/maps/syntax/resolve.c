/* Finding the events that a statement names. */
#include "syntax.h"

/* A function whose exit cannot be traced has a plain event, with just its address. */
bool contrail_subject_is_function(const struct contrail_subject *subject)
{
    static const struct contrail_word address = {"Paddr", 5, false};
    return subject->kind == CONTRAIL_KIND_FUNCTION_ENTRY ||
           subject->kind == CONTRAIL_KIND_FUNCTION_EXIT ||
           (subject->kind == CONTRAIL_KIND_PLAIN &&
            contrail_word_equals(&address, subject->fields) && !subject->fields[address.size + 1]);
}

bool contrail_statement_covers(const struct contrail_statement *statement,
                               const struct contrail_subject *subject)
{
    enum contrail_event_kind kind = subject->kind;
    switch (statement->moment) {
    case CONTRAIL_MOMENT_NOW:
        return statement->scope == CONTRAIL_SCOPE_ANY ||
               (statement->scope == CONTRAIL_SCOPE_FUNCTION) ==
                   contrail_subject_is_function(subject);
    case CONTRAIL_MOMENT_ENTRY:
        return kind == CONTRAIL_KIND_PLAIN ? contrail_subject_is_function(subject)
                                           : contrail_kind_is_entry(kind);
    case CONTRAIL_MOMENT_EXIT:
        return contrail_kind_is_exit(kind);
    case CONTRAIL_MOMENT_OVER:
        return contrail_kind_is_entry(kind) || contrail_kind_is_exit(kind);
    case CONTRAIL_MOMENT_SWITCH:
        return kind == CONTRAIL_KIND_SYSTEM;
    case CONTRAIL_MOMENT_CALL:
        return kind == CONTRAIL_KIND_PLAIN;
    default:
        return !contrail_kind_is_exit(kind);
    }
}

bool contrail_word_names(const struct contrail_word *word, uint32_t id,
                         const struct contrail_subject *subject)
{
    uint32_t wanted_id;
    return contrail_is_digit(*word->at) && contrail_word_to_u32(word, &wanted_id)
               ? id == wanted_id
               : contrail_glob(word, subject->name, SIZE_MAX);
}

static const char *explain_absence(const struct contrail_statement *statement)
{
    if (statement->scope == CONTRAIL_SCOPE_FUNCTION)
        return "no traced function has this name";
    if (statement->scope == CONTRAIL_SCOPE_EVENT || statement->moment >= CONTRAIL_MOMENT_SWITCH)
        return "no event has this name";
    return statement->moment <= CONTRAIL_MOMENT_EVENT ? "no event or traced function has this name"
                                                      : "no traced function or span has this name";
}

static bool is_of_result(const struct contrail_comparison *comparison)
{
    struct contrail_word start = comparison->field;
    for (start.size = 0; start.size < comparison->field.size; start.size++)
        if (start.at[start.size] == '.' || start.at[start.size] == '@')
            break;
    return contrail_word_equals(&start, "result");
}

/* Of a timed call, the result is tested at the exit and all else at the entry. */
static bool bind_tests(struct contrail_match *match, const struct contrail_statement *statement,
                       size_t pointer_size, struct contrail_syntax_error *error)
{
    contrail_zero(match->tests, sizeof match->tests);
    for (size_t i = 0; i < statement->comparison_count; i++) {
        const struct contrail_comparison *comparison = &statement->comparisons[i];
        if (statement->moment == CONTRAIL_MOMENT_OVER &&
            is_of_result(comparison) != contrail_kind_is_exit(match->subject.kind))
            continue;
        if (!contrail_test_bind(&match->tests[i], comparison, &match->subject, pointer_size,
                                error)) {
            match->tests[i].kind = CONTRAIL_TEST_NEVER;
            return false;
        }
    }
    return true;
}

/* Of the events that a pattern names, those without the compared field never fire. */
static bool resolve_word(const struct contrail_statement *statement,
                         const struct contrail_word *word,
                         const struct contrail_catalogue *catalogue, contrail_match_handler *handle,
                         void *context, struct contrail_syntax_error *error)
{
    bool is_timed = statement->moment == CONTRAIL_MOMENT_OVER;
    bool has_entry = false;
    bool has_other = false;
    contrail_refuse(error, word, explain_absence(statement));

    struct contrail_match match;
    for (match.id = 1; catalogue->get(catalogue, match.id, &match.subject); match.id++) {
        if (!contrail_statement_covers(statement, &match.subject) ||
            !contrail_word_names(word, match.id, &match.subject))
            continue;
        bool is_bound = bind_tests(&match, statement, catalogue->pointer_size, error);
        *(contrail_kind_is_entry(match.subject.kind) ? &has_entry : &has_other) |= is_bound;
        /* Timing needs both ends of every call, to keep them paired. */
        if (is_bound || is_timed)
            handle(context, &match);
    }
    /* An id names only one end. */
    return is_timed && !contrail_is_digit(*word->at) ? has_entry && has_other
                                                     : has_entry || has_other;
}

bool contrail_statement_resolve(const struct contrail_statement *statement,
                                const struct contrail_catalogue *catalogue,
                                contrail_match_handler *handle, void *context,
                                struct contrail_syntax_error *error)
{
    struct contrail_word list = statement->list;
    struct contrail_word word;
    while (statement->scope != CONTRAIL_SCOPE_THREAD && contrail_list_take(&list, &word))
        if (!resolve_word(statement, &word, catalogue, handle, context, error))
            return false;
    return true;
}
