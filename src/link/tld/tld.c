#include "link/tld/tld.h"

#include "link/tld/ini.h"
#include "os/glob.h"

#define STOCK_DIRECTORY "share/rtems/trace-linker"

void tld_options_deinit(struct tld_options *options)
{
    char *texts[] = {
        options->configuration, options->wrapper_base, options->compiler, options->linker,
        options->tool_prefix,   options->rtems_path,   options->bsp};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(options->search_paths);
}

static void replace(char **text, char *new)
{
    g_free(*text);
    *text = new;
}

static void append_words(char ***list, const GPtrArray *more)
{
    g_auto(GStrv) words = words_to_strv(more);
    strv_extend(list, words);
}

static bool add_flags(const char *text, GPtrArray *flags, GError **error)
{
    g_auto(GStrv) words = NULL;
    if (text[strspn(text, " \t\n")] && !g_shell_parse_argv(text, NULL, &words, error))
        return false;
    words_add_all(flags, (const char *const *)words);
    return true;
}

/* ---- The configuration ---- */

struct loader {
    struct ini *ini;
    const struct ini_section *tracer;
    struct tld_options *tld;
    struct relink_options *options;
    struct tld_setup *setup;
    GPtrArray *flags;
};

static enum tld_bitmap read_bitmap(const char *value)
{
    return g_str_equal(value, "disable")     ? TLD_DISABLED
           : g_str_equal(value, "global-on") ? TLD_ALL_ON
                                             : TLD_AS_LISTED;
}

static bool take_option(struct loader *loader, const char *key, const char *value, GError **error)
{
    struct tld_options *tld = loader->tld;
    const struct {
        const char *key;
        char **text;
    } texts[] = {{"prefix", &tld->tool_prefix},
                 {"cc", &tld->compiler},
                 {"ld", &tld->linker},
                 {"rtems-path", &tld->rtems_path},
                 {"rtems-bsp", &tld->bsp}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (g_str_equal(key, texts[i].key))
            replace(texts[i].text, g_strdup(value));
    if (g_str_equal(key, "gen-enables"))
        loader->setup->enable_bitmap = read_bitmap(value);
    if (g_str_equal(key, "gen-triggers"))
        loader->setup->trigger_bitmap = read_bitmap(value);
    loader->options->is_verbose |= g_str_equal(key, "verbose");
    return !g_str_equal(key, "cflags") || add_flags(value, loader->flags, error);
}

static bool take_prototype(struct loader *loader, const char *name, const char *value,
                           GError **error G_GNUC_UNUSED)
{
    g_auto(GStrv) types = ini_split(value);
    g_autofree char *parameters = g_strjoinv(", ", *types ? types + 1 : types);
    if (*types && !g_hash_table_contains(loader->setup->prototypes, name))
        g_hash_table_insert(loader->setup->prototypes, g_strdup(name),
                            g_strdup_printf("%s (%s)", *types, *parameters ? parameters : "void"));
    return true;
}

/* Passes on every record of the sections that a key names. */
static bool take_records(struct loader *loader, const struct ini_section *from, const char *key,
                         bool (*take)(struct loader *, const char *, const char *, GError **),
                         GError **error)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new();
    if (!ini_follow(loader->ini, from, key, sections, error))
        return false;
    for (size_t i = 0; i < sections->len; i++) {
        const GArray *records = ((struct ini_section *)sections->pdata[i])->records;
        for (size_t j = 0; j < records->len; j++) {
            const struct ini_record *record = &g_array_index(records, struct ini_record, j);
            if (!take(loader, record->key, record->value, error)) {
                g_prefix_error(error, "%s: ", record->place);
                return false;
            }
        }
    }
    return true;
}

static bool load_declarations(struct loader *loader, GError **error)
{
    struct ini *ini = loader->ini;
    g_autoptr(GPtrArray) lines = words_new(NULL);
    g_autoptr(GPtrArray) sets = g_ptr_array_new();
    if (!ini_collect(ini, loader->tracer, "defines", "define", lines, error) ||
        !ini_follow(ini, loader->tracer, "functions", sets, error))
        return false;
    for (size_t i = 0; i < sets->len; i++)
        if (!ini_include(ini, sets->pdata[i], error) ||
            !ini_collect(ini, sets->pdata[i], "defines", "define", lines, error) ||
            !ini_collect(ini, sets->pdata[i], "headers", "header", lines, error) ||
            !take_records(loader, sets->pdata[i], "signatures", take_prototype, error))
            return false;
    /* The stock generators bring in these types, and signatures may rely on that. */
    words_add(lines, "#include <stddef.h>", "#include <stdint.h>", "#ifdef __rtems__",
              "#include <rtems.h>", "#endif", NULL);
    for (size_t i = 0; i < lines->len; i++)
        g_string_append_printf(loader->setup->preamble, "%s\n", (char *)lines->pdata[i]);
    loader->options->declarations.preamble = loader->setup->preamble->str;
    loader->options->declarations.prototypes = loader->setup->prototypes;
    return true;
}

static bool load_generator(struct loader *loader, GError **error)
{
    g_autoptr(GPtrArray) names = words_new(NULL);
    const struct ini_section *fallback = ini_section(loader->ini, "default-generator");
    if (!ini_collect(loader->ini, loader->tracer, "traces", "generator", names, error) ||
        (names->len == 0 && fallback &&
         !ini_collect(loader->ini, fallback, "", "generator", names, error)))
        return false;
    const char *name = names->len > 0 ? names->pdata[0] : "printk-generator";
    for (size_t i = 1; i < names->len; i++)
        if (!g_str_equal(names->pdata[i], name))
            return error_set(error, ERROR_INVALID,
                             "%s: a link has one generator, not both %s and %s",
                             loader->tld->configuration, name, (char *)names->pdata[i]);
    loader->setup->uses_trace_buffer = g_str_equal(name, "trace-buffer-generator");
    loader->options->console_function = g_str_equal(name, "printk-generator")   ? "printk"
                                        : g_str_equal(name, "printf-generator") ? "printf"
                                                                                : NULL;
    return loader->setup->uses_trace_buffer || loader->options->console_function ||
           error_set(error, ERROR_UNSUPPORTED,
                     "%s: %s is a custom generator; use trace-buffer-generator, printk-generator "
                     "or printf-generator",
                     loader->tld->configuration, name);
}

static void add_stock_directory(GPtrArray *directories, const char *program)
{
    g_autofree char *path = program ? g_find_program_in_path(program) : NULL;
    g_autofree char *bin = path ? g_path_get_dirname(path) : NULL;
    if (bin)
        g_ptr_array_add(directories, g_build_filename(bin, "..", STOCK_DIRECTORY, NULL));
}

static GPtrArray *list_directories(const struct tld_options *tld)
{
    GPtrArray *directories = words_new(NULL);
    for (char **paths = tld->search_paths; paths && *paths; paths++) {
        g_auto(GStrv) parts = g_strsplit(*paths, G_SEARCHPATH_SEPARATOR_S, -1);
        words_add_all(directories, (const char *const *)parts);
    }
    g_ptr_array_add(directories, g_path_get_dirname(tld->configuration));
    if (tld->rtems_path)
        g_ptr_array_add(directories, g_build_filename(tld->rtems_path, STOCK_DIRECTORY, NULL));
    add_stock_directory(directories, tld->compiler);
    add_stock_directory(directories, "rtems-tld");
    return directories;
}

static void choose_maps(struct loader *loader)
{
    enum {
        USUAL_TRIGGER_EVENTS = 16
    };
    const struct tld_setup *setup = loader->setup;
    struct map_options *maps = &loader->options->maps;
    if (setup->uses_trace_buffer && setup->enable_bitmap == TLD_AS_LISTED)
        maps->enables = setup->enables;
    if (setup->uses_trace_buffer && setup->trigger_bitmap == TLD_AS_LISTED)
        maps->triggers = setup->triggers;
    if (maps->triggers && maps->triggers->len > USUAL_TRIGGER_EVENTS)
        g_ptr_array_add(loader->flags, g_strdup_printf("-DCONTRAIL_MAX_TRIGGER_EVENTS=%u",
                                                       maps->triggers->len + USUAL_TRIGGER_EVENTS));
}

static bool load_configuration(struct loader *loader, GError **error)
{
    /* These hold only the stock generators. */
    static const char *const optional[] = {"rtld-base.ini", "rtld-print.ini",
                                           "rtld-trace-buffer.ini", NULL};
    g_autoptr(GPtrArray) directories = list_directories(loader->tld);
    g_auto(GStrv) paths = words_to_strv(directories);
    AUTO(ini) ini = loader->ini = ini_create((const char *const *)paths, optional);
    if (!ini_load(ini, loader->tld->configuration, error))
        return false;
    const struct ini_section *tracer = loader->tracer = ini_section(ini, "tracer");
    if (!tracer)
        return error_set(error, ERROR_INVALID, "%s: there is no section [tracer]",
                         loader->tld->configuration);
    g_autoptr(GPtrArray) traces = words_new(NULL);
    if (!ini_include(ini, tracer, error) ||
        !take_records(loader, tracer, "options", take_option, error) ||
        !load_declarations(loader, error) || !load_generator(loader, error) ||
        !ini_collect(ini, tracer, "enables", "enable", loader->setup->enables, error) ||
        !ini_collect(ini, tracer, "triggers", "trigger", loader->setup->triggers, error) ||
        !ini_collect(ini, tracer, "traces", "trace", traces, error))
        return false;
    loader->setup->names_no_function = traces->len == 0;
    append_words(&loader->options->lenient_traces, traces);
    choose_maps(loader);
    return true;
}

/* ---- The tools ---- */

static bool ask_package(const char *question, const char *package, GPtrArray *flags, GError **error)
{
    g_autofree char *answer = NULL;
    int status;
    return g_spawn_sync(NULL, (char *[]){"pkg-config", (char *)question, (char *)package, NULL},
                        NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &answer, NULL, &status, error) &&
           g_spawn_check_exit_status(status, error) && add_flags(answer, flags, error);
}

/* An installed BSP has a file ARCH-rtemsVERSION-BSP.pc. It also tells us the tools' prefix. */
static bool load_bsp(struct loader *loader, GPtrArray *link_flags, GError **error)
{
    struct tld_options *tld = loader->tld;
    g_auto(GStrv) parts = g_strsplit(tld->bsp, "/", -1);
    if (g_strv_length(parts) != 2 || !tld->rtems_path)
        return error_set(error, ERROR_USAGE, "-B %s: expected ARCH/BSP, and -r with RTEMS's prefix",
                         tld->bsp);
    g_autofree char *path = g_build_filename(tld->rtems_path, "lib", "pkgconfig", NULL);
    g_autofree char *glob = g_strdup_printf("%s-rtems*-%s.pc", parts[0], parts[1]);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    const char *name = NULL;
    while (directory && (name = g_dir_read_name(directory)) && !glob_matches(glob, name))
        continue;
    if (!name)
        return error_set(error, ERROR_INVALID, "-B %s: there is no %s in %s", tld->bsp, glob, path);
    g_autofree char *package = g_build_filename(path, name, NULL);
    replace(&tld->tool_prefix, g_strndup(name, strlen(name) - strlen(parts[1]) - strlen(".pc")));
    return ask_package("--cflags", package, loader->flags, error) &&
           ask_package("--libs", package, link_flags, error);
}

/* The prefix is an architecture, such as sparc, or all that comes before "gcc". */
static char *find_compiler(const struct tld_options *tld)
{
    const char *prefix = tld->tool_prefix ?: "";
    if (*prefix && !strchr(prefix, '-')) {
        for (int version = 9; version >= 5; version--) {
            g_autofree char *name = g_strdup_printf("%s-rtems%d-gcc", prefix, version);
            char *path = g_find_program_in_path(name);
            if (path)
                return path;
        }
    }
    char *name =
        g_strconcat(prefix, !*prefix || g_str_has_suffix(prefix, "-") ? "" : "-", "gcc", NULL);
    g_autofree char *installed = g_build_filename(tld->rtems_path ?: "", "bin", name, NULL);
    if (tld->rtems_path && g_file_test(installed, G_FILE_TEST_IS_EXECUTABLE))
        replace(&name, g_steal_pointer(&installed));
    return name;
}

static bool complete_command(struct loader *loader, char ***command, GError **error)
{
    const struct tld_options *tld = loader->tld;
    g_autoptr(GPtrArray) link_flags = words_new(NULL);
    if (tld->bsp && !load_bsp(loader, link_flags, error))
        return false;
    append_words(&loader->options->compile_flags, loader->flags);
    replace(&loader->options->compiler, g_strdup(tld->compiler));
    g_autofree char *program = g_find_program_in_path(**command);
    if (program && !g_regex_match_simple("\\.(o|a|so[.0-9]*)$", program, 0, 0))
        return true;

    g_autoptr(GPtrArray) words = words_new(NULL);
    g_ptr_array_add(words, g_strdup(tld->linker ?: tld->compiler) ?: find_compiler(tld));
    words_add_all(words, (const char *const *)loader->options->compile_flags);
    if (!g_strv_contains((const char *const *)*command, "-qrtems"))
        words_extend(words, link_flags);
    words_add_all(words, (const char *const *)*command);
    g_strfreev(*command);
    *command = words_to_strv(words);
    return true;
}

struct tld_setup *tld_setup_create(struct tld_options *tld, struct relink_options *options,
                                   char ***command, GError **error)
{
    AUTO(tld_setup) setup = g_new(struct tld_setup, 1);
    *setup = (struct tld_setup){
        .enables = words_new(NULL),
        .triggers = words_new(NULL),
        .preamble = g_string_new(NULL),
        .prototypes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_autoptr(GPtrArray) flags = words_new(NULL);
    struct loader loader = {.tld = tld, .options = options, .setup = setup, .flags = flags};
    if (tld->configuration && !load_configuration(&loader, error))
        return NULL;
    bool chooses_tools =
        tld->configuration || tld->compiler || tld->linker || tld->tool_prefix || tld->bsp;
    if (chooses_tools && !complete_command(&loader, command, error))
        return NULL;
    if (tld->wrapper_base)
        replace(&options->kept_wrappers, g_strconcat(tld->wrapper_base, ".c", NULL));
    if (tld->keeps_files && !options->kept_directory &&
        !(options->kept_directory = g_dir_make_tmp("contrail-XXXXXX", error)))
        return NULL;
    return g_steal_pointer(&setup);
}

void tld_setup_destroy(struct tld_setup *setup)
{
    g_ptr_array_unref(setup->enables);
    g_ptr_array_unref(setup->triggers);
    g_string_free(setup->preamble, true);
    g_hash_table_unref(setup->prototypes);
    g_free(setup);
}
