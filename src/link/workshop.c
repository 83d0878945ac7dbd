#include "link/workshop.h"

#include "os/file.h"

#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <unistd.h>

/* Clang would warn of link options that reach a compilation. GCC passes over this silently. */
#define QUIET_ABOUT_UNUSED "-Wno-unused-command-line-argument"
#define RESPONSE_FILE "link.rsp"

/* Our files have ordinary names, such as recorder.c, and must not replace the user's. */
static char *choose_kept_directory(const char *wanted)
{
    g_autofree char *path = g_canonicalize_filename(wanted, NULL);
    g_autofree char *responses = g_build_filename(path, RESPONSE_FILE, NULL);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    bool has_other_files =
        directory && g_dir_read_name(directory) && !g_file_test(responses, G_FILE_TEST_EXISTS);
    return g_build_filename(path, has_other_files ? "contrail-link" : NULL, NULL);
}

struct workshop *workshop_create(struct link_command *command, const char *kept_directory,
                                 const char *compiler, char **flags, GError **error)
{
    char *directory = kept_directory ? choose_kept_directory(kept_directory)
                                     : g_dir_make_tmp("contrail-XXXXXX", error);
    if (!directory)
        return NULL;
    struct workshop *workshop = g_new(struct workshop, 1);
    *workshop = (struct workshop){
        .command = command,
        .directory = directory,
        .is_kept = kept_directory,
        .compiler = words_new(compiler ? NULL : command->driver),
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .paths = g_string_chunk_new(4096),
    };
    words_add(workshop->compiler, compiler, NULL);
    link_command_select(command, ROLE_TARGET_OPTION, workshop->compiler);
    words_add(workshop->compiler, QUIET_ABOUT_UNUSED, NULL);
    words_add_all(workshop->compiler, (const char *const *)flags);
    return workshop;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

void workshop_destroy(struct workshop *workshop)
{
    if (!workshop->is_kept)
        nftw(workshop->directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    g_free(workshop->directory);
    g_ptr_array_unref(workshop->compiler);
    g_ptr_array_unref(workshop->jobs);
    g_string_chunk_free(workshop->paths);
    g_free(workshop);
}

const char *workshop_path(struct workshop *workshop, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(workshop->directory, name, NULL);
    return g_string_chunk_insert(workshop->paths, path);
}

static void make_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777); /* Whatever writes the file reports a failure. */
}

bool workshop_write(const char *path, const void *bytes, size_t size, GError **error)
{
    make_parent(path);
    remove(path); /* GLib 2.74 would leave the end of a longer file. */
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666,
                                    error);
}

static void show(const GPtrArray *words)
{
    g_autoptr(GString) line = g_string_new("+");
    for (size_t i = 0; i < words->len; i++) {
        g_autofree char *quoted = g_shell_quote(words->pdata[i]);
        g_string_append_printf(
            line, " %s",
            strpbrk(words->pdata[i], " '\"\\$*?;&|<>()") ? quoted : (char *)words->pdata[i]);
    }
    g_string_append_c(line, '\n');
    file_write_all(STDERR_FILENO, line->str, line->len);
}

bool workshop_run(struct workshop *workshop, GPtrArray *words, const char *purpose, char **output,
                  GError **error)
{
    if (*workshop->stop)
        return error_set(error, ERROR_SYSTEM, "interrupted");
    if (workshop->is_verbose)
        show(words);
    g_autofree char *complaints = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    /* Open descriptors include those of Make's job server. */
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    if (!g_spawn_sync(NULL, (char **)words->pdata, NULL, flags, NULL, NULL, output,
                      output ? &complaints : NULL, &status, &cause))
        return error_set(error, ERROR_SYSTEM, "cannot %s: %s", purpose ?: "link", cause->message);
    if (g_spawn_check_wait_status(status, NULL))
        return true;
    if (!purpose)
        return false;
    if (complaints)
        file_write_all(STDERR_FILENO, complaints, strlen(complaints));
    return error_set(error, ERROR_INVALID, "cannot %s: %s failed", purpose,
                     (char *)words->pdata[0]);
}

bool workshop_link(struct workshop *workshop, GPtrArray *words, const char *purpose, char **output,
                   GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < words->len; i++) {
        g_string_append_c(text, '"');
        for (const char *at = words->pdata[i]; *at; at++)
            g_string_append_printf(text, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        g_string_append(text, "\"\n");
    }
    if (workshop->is_verbose)
        show(words);
    const char *path = workshop_path(workshop, RESPONSE_FILE);
    g_autoptr(GPtrArray) command = words_new(workshop->command->driver);
    g_ptr_array_add(command, g_strconcat("@", path, NULL));
    return workshop_write(path, text->str, text->len, error) &&
           workshop_run(workshop, command, purpose, output, error);
}

static const char *add_job(struct workshop *workshop, GPtrArray *words, const char *source,
                           const char *object)
{
    make_parent(object);
    words_add(words, "-c", source, "-o", object, NULL);
    g_ptr_array_add(workshop->jobs, words);
    return object;
}

const char *workshop_add_compilation(struct workshop *workshop, const char *source,
                                     const GPtrArray *flags)
{
    GPtrArray *words = words_new(workshop->compiler);
    words_add_all(words, (const char *const *)flags->pdata);
    /* The driver may be that of C++. */
    words_add(words, "-x", g_str_has_suffix(source, ".c") ? "c" : "assembler-with-cpp", NULL);
    g_autofree char *name = g_path_get_basename(source);
    return add_job(workshop, words, source,
                   workshop_path(workshop, "objects/%u-%s.o", workshop->jobs->len, name));
}

struct batch {
    struct workshop *workshop;
    const char *purpose;
    GError *first_error;
};

static void run_job(void *words, void *context)
{
    struct batch *batch = context;
    GError *error = NULL;
    if (!g_atomic_pointer_get(&batch->first_error) &&
        !workshop_run(batch->workshop, words, batch->purpose, NULL, &error) &&
        !g_atomic_pointer_compare_and_exchange(&batch->first_error, NULL, error))
        g_error_free(error);
}

bool workshop_finish_jobs(struct workshop *workshop, const char *purpose, GError **error)
{
    struct batch batch = {workshop, purpose, NULL};
    GThreadPool *pool = g_thread_pool_new(run_job, &batch, (int)g_get_num_processors(), true, NULL);
    for (size_t i = 0; i < workshop->jobs->len; i++)
        g_thread_pool_push(pool, workshop->jobs->pdata[i], NULL);
    g_thread_pool_free(pool, false, true);
    g_ptr_array_set_size(workshop->jobs, 0);
    if (batch.first_error)
        g_propagate_error(error, batch.first_error);
    return !batch.first_error;
}

bool workshop_compile_sources(struct workshop *workshop, GError **error)
{
    struct link_command *command = workshop->command;
    g_autoptr(GPtrArray) start = words_new(command->driver);
    for (size_t i = 0; i < command->words->len; i++) {
        const struct command_word *word = &g_array_index(command->words, struct command_word, i);
        if (word->role <= ROLE_TARGET_OPTION)
            words_add(start, word->text, NULL);
    }
    for (size_t i = 0; i < command->words->len; i++) {
        struct command_word *word = &g_array_index(command->words, struct command_word, i);
        if (word->role != ROLE_SOURCE)
            continue;
        GPtrArray *words = words_new(start);
        words_add(words, QUIET_ABOUT_UNUSED, word->language ? "-x" : NULL, word->language, NULL);
        g_autofree char *name = g_path_get_basename(word->text);
        int stem = (int)((strrchr(name, '.') ?: strchr(name, '\0')) - name);
        const char *object = add_job(workshop, words, word->text,
                                     workshop_path(workshop, "sources/%zu/%.*s.o", i, stem, name));
        g_free(word->text);
        word->text = g_strdup(object);
        word->role = ROLE_FILE;
    }
    return workshop_finish_jobs(workshop, "compile the command's sources", error);
}
