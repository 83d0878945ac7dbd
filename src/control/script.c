#include "control/script.h"

#include "base/error.h"
#include "os/text_file.h"

static void statement_destroy(void *data)
{
    struct script_statement *statement = data;
    g_free(statement->text);
    g_free(statement->origin);
    g_free(statement);
}

struct script *script_create(void)
{
    struct script *script = g_new(struct script, 1);
    script->statements = g_ptr_array_new_with_free_func(statement_destroy);
    return script;
}

void script_destroy(struct script *script)
{
    g_ptr_array_unref(script->statements);
    g_free(script);
}

bool script_refuse(const struct script_statement *statement,
                   const struct contrail_syntax_error *cause, GError **error)
{
    enum {
        QUOTED_LIMIT = 200
    };
    g_autoptr(GString) message = g_string_new(NULL);
    if (statement->origin)
        g_string_printf(message, "%s: ", statement->origin);
    g_string_append_printf(message, "'%.*s': ", QUOTED_LIMIT, statement->text);
    if (cause->word.size > 0 && cause->word.size < strlen(statement->text))
        g_string_append_printf(message, "at '%.*s': ", (int)MIN(cause->word.size, QUOTED_LIMIT),
                               cause->word.at);
    return error_set(error, ERROR_INVALID, "%s%s", message->str, cause->reason);
}

bool script_add_text(struct script *script, const char *text, const char *origin, GError **error)
{
    for (;;) {
        struct contrail_statement parsed;
        struct contrail_syntax_error cause;
        if (!contrail_statement_parse(&text, &parsed, &cause)) {
            const char *start = parsed.text.at;
            size_t size = (size_t)(cause.word.at - start) + strcspn(cause.word.at, ";#\r\n");
            g_autofree char *wrong = g_strchomp(g_strndup(start, size));
            script_refuse(&(struct script_statement){.text = wrong, .origin = (char *)origin},
                          &cause, error);
            if (!origin)
                (*error)->code = ERROR_USAGE;
            return false;
        }
        if (parsed.verb == CONTRAIL_VERB_NONE)
            return true;
        struct script_statement *statement = g_new(struct script_statement, 1);
        statement->text = g_strdelimit(g_strndup(parsed.text.at, parsed.text.size), "\r", ' ');
        statement->origin = g_strdup(origin);
        contrail_statement_parse(&(const char *){statement->text}, &statement->parsed, &cause);
        g_ptr_array_add(script->statements, statement);
    }
}

bool script_add_file(struct script *script, const char *path, GError **error)
{
    bool is_input = g_str_equal(path, "-");
    g_auto(GStrv) lines = text_file_read_lines(is_input ? "/dev/stdin" : path, error);
    for (size_t i = 0; lines && lines[i]; i++) {
        g_autofree char *origin =
            g_strdup_printf("%s: line %zu", is_input ? "standard input" : path, i + 1);
        if (!script_add_text(script, lines[i], origin, error))
            return false;
    }
    return lines != NULL;
}

bool script_check(const struct script *script, const struct contrail_catalogue *catalogue,
                  const struct contrail_limits *limits, GError **error)
{
    g_autofree uint32_t *trigger_events = g_new0(uint32_t, limits->triggers);
    struct contrail_checker checker = {catalogue, limits, trigger_events, .is_text_constant = true};
    for (guint i = 0; i < script->statements->len; i++) {
        const struct script_statement *statement = script->statements->pdata[i];
        struct contrail_syntax_error cause;
        if (!contrail_statement_check(&statement->parsed, &checker, &cause))
            return script_refuse(statement, &cause, error);
    }
    return true;
}

void script_append_name(GString *text, const char *name, size_t size, bool must_quote)
{
    g_autofree char *copy = g_strndup(name, size);
    const char *quote = !must_quote && size > 0 && !strpbrk(copy, " \t,;#<>=!&\"'") ? ""
                        : strchr(copy, '"')                                         ? "'"
                                                                                    : "\"";
    g_string_append_printf(text, "%s%s%s", quote, copy, quote);
}
