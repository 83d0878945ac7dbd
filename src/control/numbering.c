#include "control/numbering.h"

#include <inttypes.h>

/* A statement being copied with some of its words replaced, from left to right. */
struct renumbering {
    GString *text;
    const char *copied_until;
};

/* Copies up to the word and leaves it out. The caller appends what replaces it. */
static GString *replace(struct renumbering *rewriting, const struct contrail_word *word)
{
    const char *start = word->at - word->is_quoted;
    g_string_append_len(rewriting->text, rewriting->copied_until, start - rewriting->copied_until);
    rewriting->copied_until = word->at + word->size + word->is_quoted;
    return rewriting->text;
}

static char *finish(struct renumbering *rewriting)
{
    return g_string_free(g_string_append(rewriting->text, rewriting->copied_until), false);
}

/* `on switch` and `on call` need no descriptions. */
static bool names_events(const struct contrail_statement *statement)
{
    return statement->list.size > 0 && statement->scope != CONTRAIL_SCOPE_THREAD &&
           statement->moment < CONTRAIL_MOMENT_SWITCH;
}

struct matches {
    GString *ids;
    struct contrail_test tests[CONTRAIL_MAX_COMPARISONS];
    bool do_tests_differ;
};

static void add_match(void *context, const struct contrail_match *match)
{
    struct matches *matches = context;
    g_string_append_printf(matches->ids, "%s%" PRIu32, matches->ids->len ? "," : "", match->id);
    for (size_t i = 0; i < CONTRAIL_MAX_COMPARISONS; i++) {
        const struct contrail_test *test = &match->tests[i];
        struct contrail_test *first = &matches->tests[i];
        if (first->kind == CONTRAIL_TEST_NONE)
            *first = *test;
        matches->do_tests_differ |= test->kind != CONTRAIL_TEST_NONE &&
                                    (test->kind != first->kind || test->size != first->size ||
                                     test->place != first->place || test->value != first->value);
    }
}

static void place_field(struct renumbering *rewriting, const struct contrail_comparison *comparison,
                        const struct contrail_test *test)
{
    const char *codes = test->kind == CONTRAIL_TEST_REAL     ? "  fd"
                        : test->kind == CONTRAIL_TEST_SIGNED ? "bhiq"
                                                             : "BHIQ";
    g_string_append_printf(replace(rewriting, &comparison->field), "%.*s@%c%u",
                           (int)comparison->field.size, comparison->field.at,
                           codes[g_bit_nth_lsf(test->size, -1)], test->place);
    /* It may be a label. */
    if (test->kind == CONTRAIL_TEST_SIGNED)
        g_string_append_printf(replace(rewriting, &comparison->value), "%" PRId64,
                               (int64_t)test->value);
}

static char *number_statement(const struct script_statement *statement,
                              const struct contrail_catalogue *catalogue, GError **error)
{
    const struct contrail_statement *parsed = &statement->parsed;
    if (!names_events(parsed))
        return g_strdup(statement->text);
    g_autoptr(GString) ids = g_string_new(NULL);
    struct matches matches = {.ids = ids};
    struct contrail_syntax_error cause;
    bool is_good = contrail_statement_resolve(parsed, catalogue, add_match, &matches, &cause);
    for (size_t i = 0; is_good && i < parsed->comparison_count; i++)
        if (matches.do_tests_differ || matches.tests[i].kind == CONTRAIL_TEST_STRING)
            is_good = contrail_refuse(&cause, &parsed->comparisons[i].field,
                                      "with the descriptions in the ELF file, a trigger compares "
                                      "only numbers, in the same place in all its events");
    if (!is_good) {
        script_refuse(statement, &cause, error);
        return NULL;
    }
    struct renumbering rewriting = {g_string_new(NULL), statement->text};
    g_string_append(replace(&rewriting, &parsed->list), ids->str);
    for (size_t i = 0; i < parsed->comparison_count; i++)
        place_field(&rewriting, &parsed->comparisons[i], &matches.tests[i]);
    return finish(&rewriting);
}

struct script *numbering_apply(const struct script *script,
                               const struct contrail_catalogue *catalogue, GError **error)
{
    AUTO(script) numbered = script_create();
    for (guint i = 0; i < script->statements->len; i++) {
        const struct script_statement *statement = script->statements->pdata[i];
        g_autofree char *text = number_statement(statement, catalogue, error);
        if (!text || !script_add_text(numbered, text, statement->origin, error))
            return NULL;
    }
    return g_steal_pointer(&numbered);
}

/* An exit goes by its entry's name, unless the statement is about exits. */
static bool append_names(GString *text, const struct contrail_statement *statement,
                         const struct contrail_catalogue *catalogue)
{
    const char *separator = "";
    struct contrail_word list = statement->list;
    for (struct contrail_word word; contrail_list_take(&list, &word);) {
        uint32_t id;
        struct contrail_subject subject;
        bool is_id = contrail_word_to_u32(&word, &id) && catalogue->get(catalogue, id, &subject);
        if (is_id && contrail_kind_is_exit(subject.kind) &&
            statement->moment != CONTRAIL_MOMENT_EXIT)
            continue;
        g_string_append(text, separator);
        separator = ", ";
        script_append_name(text, is_id ? subject.name : word.at,
                           is_id ? strlen(subject.name) : word.size, !is_id && word.is_quoted);
    }
    return *separator;
}

char *numbering_undo(const char *line, const struct contrail_catalogue *catalogue)
{
    struct contrail_statement statement;
    struct contrail_syntax_error cause;
    if (!contrail_statement_parse(&(const char *){line}, &statement, &cause) ||
        !names_events(&statement))
        return g_strdup(line);
    struct renumbering rewriting = {g_string_new(NULL), line};
    bool has_names = append_names(replace(&rewriting, &statement.list), &statement, catalogue);
    for (size_t i = 0; i < statement.comparison_count; i++) {
        const struct contrail_word *field = &statement.comparisons[i].field;
        const char *place = memchr(field->at, '@', field->size);
        if (place)
            g_string_append_len(replace(&rewriting, field), field->at, place - field->at);
    }
    g_autofree char *named = finish(&rewriting);
    return has_names ? g_steal_pointer(&named) : NULL;
}
