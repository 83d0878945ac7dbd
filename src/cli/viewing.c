#include "cli/viewing.h"

#include "base/error.h"
#include "base/replace.h"
#include "os/link.h"
#include "output/print/hints.h"
#include "output/view/hashes.h"

#define MAX_KEPT_MESSAGES 200

void viewing_add_options(struct viewing *viewing, GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"plugin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &viewing->plugins,
         "Load printers from this shared object or directory", "PATH"},
        {0},
    };
    g_option_group_add_entries(group, entries);
    analysing_add_options(&viewing->analysing, cli_front_end(), group);
}

/* The last name in a path, even in "." or "trace/". An address stays as it is. */
static char *base_name(const char *path)
{
    if (link_is_url(path))
        return g_strdup(path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return g_path_get_basename(absolute);
}

static void shorten_path(GString *text, const char *path)
{
    if (!path)
        return;
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    g_autofree char *typed = g_strndup(path, length);
    g_autofree char *name = base_name(path);
    if (strchr(typed, '/'))
        replace_text(text, typed, name, 0);
}

/* A report gets passed around, and should not tell where its maker keeps things. */
static char *without_directories(const struct viewing *viewing, const char *message)
{
    const struct reading *reading = &viewing->analysing.reading;
    GString *text = g_string_new(message);
    shorten_path(text, reading->executable_path);
    shorten_path(text, reading->config_path);
    shorten_path(text, viewing->analysing.rules_path);
    for (char **input = reading->inputs; *input; input++)
        shorten_path(text, *input);
    return g_string_free(text, false);
}

void viewing_add_note(struct viewing *viewing, enum report_level level, const char *text)
{
    struct messages *messages = &viewing->messages;
    pthread_mutex_lock(&messages->lock);
    if (messages->texts->len < MAX_KEPT_MESSAGES)
        g_ptr_array_add(messages->texts, without_directories(viewing, text));
    if (level == REPORT_DAMAGE && messages->failures->len < MAX_KEPT_MESSAGES)
        g_ptr_array_add(messages->failures, without_directories(viewing, text));
    pthread_mutex_unlock(&messages->lock);
}

static void add_hash(GPtrArray *lines, const char *path)
{
    if (!path)
        return;
    g_autofree char *hash = g_str_equal(path, "-") ? NULL : hash_path(path);
    g_autofree char *name = base_name(path);
    g_ptr_array_add(lines, g_strconcat(hash ? hash : "(cannot be read twice)", "  ", name, NULL));
}

GPtrArray *viewing_hash_files(const struct viewing *viewing)
{
    const struct reading *reading = &viewing->analysing.reading;
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (char **input = reading->inputs; *input; input++)
        add_hash(lines, *input);
    add_hash(lines, viewing->analysing.rules_path);
    add_hash(lines, reading->executable_path);
    return lines;
}

/* While a target is being waited for, there is only the terminal to say so. */
static void show_message(void *context, enum report_level level, const char *text)
{
    struct viewing *viewing = context;
    if (!viewing->is_connecting || level != REPORT_SUMMARY)
        viewing_add_note(viewing, level, text);
    struct report terminal = cli_report(viewing->is_connecting);
    if (!viewing->is_quiet)
        terminal.show(terminal.context, level, text);
}

void viewing_listen(struct viewing *viewing)
{
    viewing->messages.texts = g_ptr_array_new_with_free_func(g_free);
    viewing->messages.failures = g_ptr_array_new_with_free_func(g_free);
    pthread_mutex_init(&viewing->messages.lock, NULL);
    viewing->report = (struct report){.show = show_message, .context = viewing};
}

bool viewing_open(struct viewing *viewing, GError **error)
{
    struct analysing *analysing = &viewing->analysing;
    viewing_listen(viewing);
    analysing->needs_all_values = true;
    analysing->options.explains_all = analysing->options.keeps_series = true;
    viewing->hinter = hinter_create(viewing->plugins, &viewing->report, error);
    const char *input = analysing->reading.inputs[0];
    viewing->is_connecting = input && link_is_url(input);
    viewing->title =
        !input || g_str_equal(input, "-") ? g_strdup("standard input") : base_name(input);
    if (!viewing->hinter || !analysing_open(analysing, &viewing->report, error))
        return false;
    viewing->is_connecting = false;
    hinter_attach(viewing->hinter, &viewing->style);

    viewing->view.title = viewing->title;
    viewing->view.messages = &viewing->messages;
    viewing->view.figures = analysing->figures;
    viewing->view.rules = analysing->rules;
    viewing->view.is_live = viewing->view.was_live = reader_is_live(analysing->reading.reader);
    view_init(&viewing->view, analysing->tracker, &viewing->style);
    return true;
}

bool viewing_run(struct viewing *viewing, GError **error)
{
    viewing->view.is_live = false;
    return analysing_run(&viewing->analysing, &viewing->report, error) &&
           view_check(&viewing->view, error);
}

void viewing_close(struct viewing *viewing)
{
    view_deinit(&viewing->view);
    analysing_close(&viewing->analysing);
    g_clear_pointer(&viewing->hinter, hinter_destroy);
    g_clear_pointer(&viewing->messages.texts, g_ptr_array_unref);
    g_clear_pointer(&viewing->messages.failures, g_ptr_array_unref);
    g_clear_pointer(&viewing->title, g_free);
}

void viewing_deinit(struct viewing *viewing)
{
    viewing_close(viewing);
    analysing_deinit(&viewing->analysing);
    g_strfreev(viewing->plugins);
}
