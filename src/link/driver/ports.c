#include "link/driver/ports.h"

#include "os/file.h"
#include "os/process.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The first whose macro is defined is the default. */
static const struct port ports[] = {
    {
        .name = "rtems",
        .macro = "__rtems__ 1",
        .has_files = true,
        .starts_itself = true,
        .wraps_kernel = true,
        /* printf() may wait for its UART, which would make more events than it sends. */
        .console_function = "printk",
    },
    {
        .name = "posix",
        .macro = "__linux__ 1",
        .has_files = true,
        .starts_itself = true,
        .console_function = "printf",
        .compile_flags =
            WORDS("-fPIC", "-pthread", "-D_DEFAULT_SOURCE=", "-fasynchronous-unwind-tables"),
        .link_flags =
            WORDS("-pthread", "-Wl,--wrap=_exit,--wrap=_Exit,-u,__wrap__exit", "-Wl,-z,nodelete"),
        .export_flag = "-Wl,--export-dynamic-symbol=contrail_*",
    },
    {.name = "cortex-m", .macro = "__ARM_ARCH_PROFILE (77|'M')"},
    {.name = "aarch64", .macro = "__aarch64__ 1"},
    {.name = "cortex-a", .macro = "__ARM_ARCH_PROFILE (65|82|'[AR]')"},
    {.name = "powerpc", .macro = "__powerpc__ 1"},
    {.name = "riscv", .macro = "__riscv 1"},
    {.name = "sparc", .macro = "__sparc__ 1"},
};

/* The first whose macros are all defined applies. */
static const struct {
    const char *macros[2];
    const char *const *flags;
} integer_flags[] = {
    {{"__x86_64__ 1"}, WORDS("-mno-sse", "-mno-mmx")},
    {{"__clang__ 1"}, WORDS("-mno-implicit-float")},
    {{"__aarch64__ 1"}, WORDS("-mgeneral-regs-only")},
    {{"__ARM_FP \\d+", "__GNUC__ (9|\\d\\d)"}, WORDS("-mgeneral-regs-only")},
    {{"__(powerpc|sparc)__ 1"}, WORDS("-msoft-float")},
};

/* An installation has them beside the program, and a build tree has a link to them. */
static char *find_sources(GError **error)
{
    g_autofree char *directory = process_program_directory(error);
    if (!directory)
        return NULL;
    g_autofree char *built = g_build_filename(directory, "recorder-sources", NULL);
    g_autofree char *installed = g_build_filename(directory, CONTRAIL_RECORDER_FROM_PROGRAM, NULL);
    char *root = file_resolve(g_file_test(built, G_FILE_TEST_IS_DIR) ? built : installed);
    if (g_file_test(root, G_FILE_TEST_IS_DIR))
        return root;
    error_set(error, ERROR_SYSTEM, "the recorder's sources are not in %s; install again", root);
    g_free(root);
    return NULL;
}

static char *ask_macros(struct toolchain *toolchain, GError **error)
{
    g_autoptr(GPtrArray) words = words_new(toolchain->compiler);
    words_add(words, "-E", "-dM", "-x", "c", "/dev/null", NULL);
    g_autofree char *macros = NULL;
    return toolchain_run(toolchain, words, "ask the compiler for its target", &macros, error)
               ? g_steal_pointer(&macros)
               : NULL;
}

static bool defines(const char *macros, const char *macro)
{
    g_autofree char *line = g_strdup_printf("#define %s\n", macro ?: ".*");
    return g_regex_match_simple(line, macros, 0, 0);
}

static const struct port *default_port(const char *macros, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        if (defines(macros, ports[i].macro))
            return &ports[i];
    error_set(error, ERROR_USAGE,
              "the recorder has no port for this compiler's target; give --port DIRECTORY");
    return NULL;
}

static bool is_bare_metal(const struct recorder_kit *kit)
{
    return kit->port.macro && !kit->port.starts_itself;
}

static void choose_flags(struct recorder_kit *kit, const char *macros)
{
    for (size_t i = G_N_ELEMENTS(integer_flags); i-- > 0;)
        if (defines(macros, integer_flags[i].macros[0]) &&
            defines(macros, integer_flags[i].macros[1]))
            kit->integer_flags = integer_flags[i].flags;
    g_autofree char *include = g_build_filename(kit->root, "include", NULL);
    words_add(kit->flags, "-std=gnu11", "-O2", "-g1", "-ffunction-sections", "-fdata-sections",
              "-fno-lto", "-fno-stack-protector", "-I", include, "-I", kit->port_directory, NULL);
    words_add_all(kit->flags, kit->port.compile_flags);
    words_add(kit->flags, is_bare_metal(kit) ? "-ffreestanding" : NULL, NULL);
}

static const struct port *named_port(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        if (g_str_equal(name, ports[i].name))
            return &ports[i];
    return NULL;
}

struct recorder_kit *recorder_kit_create(struct toolchain *toolchain, const char *port,
                                         GError **error)
{
    AUTO(recorder_kit) kit = g_new0(struct recorder_kit, 1);
    kit->flags = words_new(NULL);
    g_autofree char *macros = ask_macros(toolchain, error);
    if (!macros || !(kit->root = find_sources(error)))
        return NULL;
    const struct port *known = port ? named_port(port) : default_port(macros, error);
    if (!known && !port)
        return NULL;
    if (port && known && known->wraps_kernel && default_port(macros, NULL) != known) {
        error_set(error, ERROR_USAGE, "%s is not a compiler for %s, such as sparc-rtems6-gcc",
                  (char *)toolchain->compiler->pdata[0], port);
        return NULL;
    }
    kit->port = known ? *known : (struct port){.name = port};
    kit->port_directory =
        known ? g_build_filename(kit->root, "ports", known->name, NULL) : file_resolve(port);
    g_autofree char *header = g_build_filename(kit->port_directory, "contrail_port.h", NULL);
    if (!g_file_test(header, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_USAGE, "--port %s: expected the name of a port, or %s", port,
                  header);
        return NULL;
    }
    choose_flags(kit, macros);
    return g_steal_pointer(&kit);
}

void recorder_kit_destroy(struct recorder_kit *kit)
{
    g_free(kit->root);
    g_free(kit->port_directory);
    g_ptr_array_unref(kit->flags);
    g_free(kit);
}

static void add_names(const char *path, const GRegex *identifier, GHashTable *names)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        add_names(inner, identifier, names);
    }
    g_autoptr(GBytes) text = g_str_has_suffix(path, ".h") ? file_load(path, NULL) : NULL;
    g_autoptr(GMatchInfo) match = NULL;
    for (bool has_more = text && g_regex_match(identifier, g_bytes_get_data(text, NULL), 0, &match);
         has_more; has_more = g_match_info_next(match, NULL))
        g_hash_table_add(names, g_match_info_fetch(match, 0));
}

GHashTable *recorder_kit_list_names(const struct recorder_kit *kit)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) identifier = g_regex_new("contrail_\\w+(?=\\()", G_REGEX_RAW, 0, NULL);
    add_names(kit->root, identifier, names);
    g_hash_table_remove(names, "contrail_on_start"); /* The application defines it. */
    return names;
}

bool recorder_kit_is_configured(const struct recorder_kit *kit, struct toolchain *toolchain)
{
    static const char text[] = "#if !__has_include(<contrail_config.h>)\n#error\n#endif\n";
    const char *source = toolchain_path(toolchain, "configuration.c");
    g_autoptr(GPtrArray) words = words_new(toolchain->compiler);
    words_extend(words, kit->flags);
    words_add(words, "-E", "-x", "c", source, NULL);
    g_autofree char *ignored = NULL;
    return toolchain_write(source, text, strlen(text), NULL) &&
           toolchain_run(toolchain, words, NULL, &ignored, NULL);
}

static void list_directory(const struct recorder_kit *kit, const char *path, GPtrArray *sources)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = words_new(NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));)
        if ((g_str_has_suffix(name, ".c") || g_str_has_suffix(name, ".S")) &&
            (kit->port.has_files || !g_str_equal(name, "files.c")))
            g_ptr_array_add(names, g_build_filename(path, name, NULL));
    g_ptr_array_sort(names, words_compare);
    words_extend(sources, names);
}

/* Names the archive after all that goes into it: the options, and the sources as they expand. */
static char *name_in_cache(const struct recorder_kit *kit, struct toolchain *toolchain,
                           const GPtrArray *sources)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < sources->len; i++)
        g_string_append_printf(text, "#include \"%s\"\n", (char *)sources->pdata[i]);
    const char *whole = toolchain_path(toolchain, "recorder.c");
    g_autoptr(GPtrArray) words = words_new(toolchain->compiler);
    words_extend(words, kit->flags);
    g_auto(GStrv) list = words_to_strv(words);
    g_autofree char *options = g_strjoinv("\n", list);
    words_add(words, "-w", "-E", "-P", "-dD", "-x", "c", whole, NULL);
    g_autofree char *expanded = NULL;
    if (!toolchain_write(whole, text->str, text->len, NULL) ||
        !toolchain_run(toolchain, words, NULL, &expanded, NULL))
        return NULL;
    g_autofree char *key = g_strconcat(options, expanded, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s/contrail/recorder-%s.a", g_get_user_cache_dir(), digest);
}

static bool build(const struct recorder_kit *kit, struct toolchain *toolchain,
                  const GPtrArray *sources, const char *archive, GError **error)
{
    g_autoptr(GPtrArray) question = words_new(toolchain->compiler);
    words_add(question, "-print-prog-name=ar", NULL);
    g_autofree char *archiver = NULL;
    if (!toolchain_run(toolchain, question, "find the archiver", &archiver, error))
        return false;
    file_remove(archive);
    g_autoptr(GPtrArray) words = words_new(NULL);
    words_add(words, g_strchomp(archiver), "rcsD", archive, NULL);
    /* There the recorder may be started, or drained, with the FPU off. */
    g_autoptr(GPtrArray) flags = words_new(kit->flags);
    words_add_all(flags, is_bare_metal(kit) ? kit->integer_flags : NULL);
    for (size_t i = 0; i < sources->len; i++)
        words_add(words, toolchain_add_compilation(toolchain, sources->pdata[i], flags), NULL);
    return toolchain_finish_jobs(toolchain, "compile the recorder", error) &&
           toolchain_run(toolchain, words, "archive the recorder", NULL, error);
}

/* Another link may be reading the destination, so it appears whole or not at all. */
static bool copy_file(const char *from, const char *to)
{
    g_autofree char *directory = g_path_get_dirname(to);
    g_autoptr(GBytes) bytes = file_load_own(from, NULL);
    return bytes && g_mkdir_with_parents(directory, 0700) == 0 &&
           g_file_set_contents(to, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                               NULL);
}

const char *recorder_kit_build(const struct recorder_kit *kit, struct toolchain *toolchain,
                               GError **error)
{
    g_autoptr(GPtrArray) sources = words_new(NULL);
    static const char *const parts[] = {"core", "maps", "maps/syntax", "transports"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_build_filename(kit->root, parts[i], NULL);
        list_directory(kit, path, sources);
    }
    list_directory(kit, kit->port_directory, sources);

    const char *archive = toolchain_path(toolchain, "libcontrail-recorder.a");
    g_autofree char *cached = name_in_cache(kit, toolchain, sources);
    if (cached && copy_file(cached, archive))
        return archive;
    if (!build(kit, toolchain, sources, archive, error))
        return NULL;
    if (cached)
        copy_file(archive, cached);
    return archive;
}
