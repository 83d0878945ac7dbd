#include "link/driver/toolchain.h"

#include "base/parallel.h"
#include "link/elf/debug_info.h"
#include "os/file.h"

#include <stdatomic.h>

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

/* A linker is not told what its objects were compiled for, but GCC's debugging information says. */
static void add_recorded_options(const struct link_command *command, GPtrArray *compiler)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    link_command_select(command, ROLE_LINKER, words);
    for (size_t i = 0; i < words->len; i++) {
        g_autoptr(GBytes) bytes =
            g_str_has_suffix(words->pdata[i], ".o") ? file_load(words->pdata[i], NULL) : NULL;
        AUTO(elf_object) object = bytes ? elf_object_create(bytes, SHT_SYMTAB) : NULL;
        AUTO(debug_info) info = object ? debug_info_create(object) : NULL;
        if (!info || !info->producer || !strstr(info->producer, " -m"))
            continue;
        g_auto(GStrv) options = g_strsplit(info->producer, " ", -1);
        for (char **option = options; *option; option++)
            if (g_str_has_prefix(*option, "-m"))
                words_add(compiler, *option, NULL);
        return;
    }
}

/* That of arm-none-eabi-ld is arm-none-eabi-gcc. */
static char *compiler_beside(const char *linker)
{
    const char *name = strrchr(linker, '/') ?: linker;
    g_autofree char *prefix = g_strndup(
        linker, (size_t)(g_strrstr(name, "ld.") ?: g_strrstr(name, "ld")) - (size_t)linker);
    return g_strconcat(prefix, "gcc", NULL);
}

struct toolchain *toolchain_create(struct link_command *command, const char *kept_directory,
                                   const char *compiler, char **flags, GError **error)
{
    char *directory = kept_directory ? choose_kept_directory(kept_directory)
                                     : g_dir_make_tmp("contrail-XXXXXX", error);
    if (!directory)
        return NULL;
    struct toolchain *toolchain = g_new(struct toolchain, 1);
    *toolchain = (struct toolchain){
        .command = command,
        .directory = directory,
        .is_kept = kept_directory,
        .compiler = words_new(compiler || command->is_bare_linker ? NULL : command->driver),
        .jobs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .paths = g_string_chunk_new(4096),
    };
    words_add(toolchain->compiler, compiler, NULL);
    if (command->is_bare_linker && !compiler)
        g_ptr_array_add(toolchain->compiler,
                        compiler_beside(command->driver->pdata[command->driver->len - 1]));
    if (command->is_bare_linker)
        add_recorded_options(command, toolchain->compiler);
    link_command_select(command, ROLE_TARGET_OPTION, toolchain->compiler);
    words_add(toolchain->compiler, QUIET_ABOUT_UNUSED, NULL);
    words_add_all(toolchain->compiler, (const char *const *)flags);
    return toolchain;
}

void toolchain_destroy(struct toolchain *toolchain)
{
    if (!toolchain->is_kept)
        file_remove_tree(toolchain->directory);
    g_free(toolchain->directory);
    g_ptr_array_unref(toolchain->compiler);
    g_ptr_array_unref(toolchain->jobs);
    g_string_chunk_free(toolchain->paths);
    g_free(toolchain);
}

const char *toolchain_path(struct toolchain *toolchain, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_build_filename(toolchain->directory, name, NULL);
    return g_string_chunk_insert(toolchain->paths, path);
}

static void make_parent(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777); /* Whatever writes the file reports a failure. */
}

bool toolchain_write(const char *path, const void *bytes, size_t size, GError **error)
{
    make_parent(path);
    file_remove(path); /* GLib 2.74 would leave the end of a longer file. */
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
    file_write_all(STANDARD_ERROR, line->str, line->len);
}

static bool run_in(struct toolchain *toolchain, const char *directory, GPtrArray *words,
                   const char *purpose, char **output, GError **error)
{
    if (*toolchain->stop)
        return error_set(error, ERROR_SYSTEM, "interrupted");
    if (toolchain->is_verbose)
        show(words);
    g_autofree char *complaints = NULL;
    g_autoptr(GError) cause = NULL;
    int status;
    /* Open descriptors include those of Make's job server. */
    GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    g_auto(GStrv) argv = words_to_strv(words);
    if (!g_spawn_sync(directory, argv, NULL, flags, NULL, NULL, output, output ? &complaints : NULL,
                      &status, &cause))
        return error_set(error, ERROR_SYSTEM, "cannot %s: %s", purpose ?: "link", cause->message);
    if (g_spawn_check_exit_status(status, NULL))
        return true;
    if (!purpose)
        return false;
    if (complaints)
        file_write_all(STANDARD_ERROR, complaints, strlen(complaints));
    return error_set(error, ERROR_INVALID, "cannot %s: %s failed", purpose,
                     (char *)words->pdata[0]);
}

bool toolchain_run(struct toolchain *toolchain, GPtrArray *words, const char *purpose,
                   char **output, GError **error)
{
    return run_in(toolchain, NULL, words, purpose, output, error);
}

static GPtrArray *spell_for_linker(struct toolchain *toolchain, const GPtrArray *words)
{
    GPtrArray *spelled = words_new(NULL);
    g_auto(GStrv) list = words_to_strv(words);
    for (char **word = list; *word; word++) {
        g_auto(GStrv) parts = g_strsplit(*word, ",", -1);
        g_autoptr(GPtrArray) question = words_new(toolchain->compiler);
        words_add(question, "-print-libgcc-file-name", NULL);
        char *answer = NULL;
        if (g_str_equal(*word, "-Xlinker"))
            words_add(spelled, *++word, NULL);
        else if (g_str_has_prefix(*word, "-Wl,"))
            words_add_all(spelled, (const char *const *)parts + 1);
        else if (g_str_equal(*word, "-lgcc") &&
                 toolchain_run(toolchain, question, NULL, &answer, NULL))
            g_ptr_array_add(spelled, g_strchomp(answer));
        else if (!g_str_equal(*word, "-pthread") && !g_str_has_prefix(*word, "-B"))
            words_add(spelled, *word, NULL);
    }
    return spelled;
}

bool toolchain_link(struct toolchain *toolchain, GPtrArray *driver_words, const char *purpose,
                    char **output, GError **error)
{
    g_autoptr(GPtrArray) words = toolchain->command->is_bare_linker
                                     ? spell_for_linker(toolchain, driver_words)
                                     : g_ptr_array_ref(driver_words);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < words->len; i++) {
        g_string_append_c(text, '"');
        for (const char *at = words->pdata[i]; *at; at++)
            g_string_append_printf(text, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
        g_string_append(text, "\"\n");
    }
    if (toolchain->is_verbose)
        show(words);
    const char *path = toolchain_path(toolchain, RESPONSE_FILE);
    g_autoptr(GPtrArray) command = words_new(toolchain->command->driver);
    g_ptr_array_add(command, g_strconcat("@", path, NULL));
    return toolchain_write(path, text->str, text->len, error) &&
           run_in(toolchain, toolchain->link_directory, command, purpose, output, error);
}

static const char *add_job(struct toolchain *toolchain, GPtrArray *words, const char *source,
                           const char *object)
{
    make_parent(object);
    words_add(words, "-c", source, "-o", object, NULL);
    g_ptr_array_add(toolchain->jobs, words);
    return object;
}

const char *toolchain_add_compilation(struct toolchain *toolchain, const char *source,
                                      const GPtrArray *flags)
{
    GPtrArray *words = words_new(toolchain->compiler);
    words_extend(words, flags);
    /* The driver may be that of C++. */
    words_add(words, "-x", g_str_has_suffix(source, ".c") ? "c" : "assembler-with-cpp", NULL);
    g_autofree char *name = g_path_get_basename(source);
    return add_job(toolchain, words, source,
                   toolchain_path(toolchain, "objects/%u-%s.o", toolchain->jobs->len, name));
}

struct compile_queue {
    struct toolchain *toolchain;
    const char *purpose;
    _Atomic size_t taken;
    _Atomic(GError *) first_error;
};

static void *run_jobs(void *element)
{
    struct compile_queue *queue = *(struct compile_queue **)element;
    const GPtrArray *jobs = queue->toolchain->jobs;
    for (size_t next; !queue->first_error && (next = queue->taken++) < jobs->len;) {
        GError *error = NULL;
        if (!toolchain_run(queue->toolchain, jobs->pdata[next], queue->purpose, NULL, &error) &&
            !atomic_compare_exchange_strong(&queue->first_error, &(GError *){NULL}, error))
            g_error_free(error);
    }
    return NULL;
}

bool toolchain_finish_jobs(struct toolchain *toolchain, const char *purpose, GError **error)
{
    struct compile_queue queue = {toolchain, purpose, 0, NULL};
    size_t count = MIN(g_get_num_processors(), toolchain->jobs->len);
    g_autofree void **workers = g_new(void *, count);
    for (size_t i = 0; i < count; i++)
        workers[i] = &queue;
    if (count > 0)
        parallel_run(run_jobs, workers, count, sizeof *workers);
    g_ptr_array_set_size(toolchain->jobs, 0);
    if (queue.first_error)
        g_propagate_error(error, queue.first_error);
    return !queue.first_error;
}

bool toolchain_compile_sources(struct toolchain *toolchain, GError **error)
{
    struct link_command *command = toolchain->command;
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
        const char *object =
            add_job(toolchain, words, word->text,
                    toolchain_path(toolchain, "sources/%zu/%.*s.o", i, stem, name));
        g_free(word->text);
        word->text = g_strdup(object);
        word->role = ROLE_FILE;
    }
    return toolchain_finish_jobs(toolchain, "compile the command's sources", error);
}
