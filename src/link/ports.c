#include "link/ports.h"

#include <stdio.h>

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
        .compile_flags = WORDS("-fPIC", "-pthread", "-fasynchronous-unwind-tables"),
        .link_flags = WORDS("-pthread", "-Wl,--wrap=_exit,--wrap=_Exit,-u,__wrap__exit",
                            "-Wl,-z,nodelete", "-Wl,--export-dynamic-symbol=contrail_*"),
    },
    {.name = "cortex-m",
     .macro = "__ARM_ARCH_PROFILE 77",
     .compile_flags = WORDS("-ffreestanding")},
    {.name = "cortex-m",
     .macro = "__ARM_ARCH_PROFILE 'M'",
     .compile_flags = WORDS("-ffreestanding")},
    {.name = "riscv", .macro = "__riscv 1", .compile_flags = WORDS("-ffreestanding")},
};

/* An installation has them beside the program, and a build tree has a link to them. */
static char *find_sources(GError **error)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(program);
    g_autofree char *built = g_build_filename(directory, "recorder-sources", NULL);
    g_autofree char *installed = g_build_filename(directory, CONTRAIL_RECORDER_FROM_PROGRAM, NULL);
    char *root = canonical_path(g_file_test(built, G_FILE_TEST_IS_DIR) ? built : installed);
    if (g_file_test(root, G_FILE_TEST_IS_DIR))
        return root;
    error_set(error, ERROR_SYSTEM, "the recorder's sources are not in %s; install again", root);
    g_free(root);
    return NULL;
}

static const struct port *default_port(struct workshop *workshop, GError **error)
{
    g_autoptr(GPtrArray) words = words_new(workshop->compiler);
    words_add(words, "-E", "-dM", "-x", "c", "/dev/null", NULL);
    g_autofree char *macros = NULL;
    if (!workshop_run(workshop, words, "ask the compiler for its target", &macros, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++) {
        g_autofree char *line = g_strdup_printf("#define %s\n", ports[i].macro);
        if (strstr(macros, line))
            return &ports[i];
    }
    error_set(error, ERROR_USAGE,
              "the recorder has no port for this compiler's target; give --port DIRECTORY");
    return NULL;
}

static const struct port *named_port(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
        if (g_str_equal(name, ports[i].name))
            return &ports[i];
    return NULL;
}

struct recorder_kit *recorder_kit_create(struct workshop *workshop, const char *port,
                                         GError **error)
{
    AUTO(recorder_kit) kit = g_new0(struct recorder_kit, 1);
    kit->flags = words_new(NULL);
    if (!(kit->root = find_sources(error)))
        return NULL;
    const struct port *known = port ? named_port(port) : default_port(workshop, error);
    if (!known && !port)
        return NULL;
    if (port && known && known->wraps_kernel && default_port(workshop, NULL) != known) {
        error_set(error, ERROR_USAGE, "%s is not a compiler for %s, such as sparc-rtems6-gcc",
                  (char *)workshop->compiler->pdata[0], port);
        return NULL;
    }
    kit->port = known ? *known : (struct port){.name = port};
    kit->port_directory =
        known ? g_build_filename(kit->root, "ports", known->name, NULL) : canonical_path(port);
    g_autofree char *header = g_build_filename(kit->port_directory, "contrail_port.h", NULL);
    if (!g_file_test(header, G_FILE_TEST_EXISTS)) {
        error_set(error, ERROR_USAGE, "--port %s: expected the name of a port, or %s", port,
                  header);
        return NULL;
    }
    g_autofree char *include = g_build_filename(kit->root, "include", NULL);
    words_add(kit->flags, "-std=gnu11", "-O2", "-g1", "-ffunction-sections", "-fdata-sections",
              "-fno-lto", "-fno-stack-protector", "-I", include, "-I", kit->port_directory, NULL);
    words_add_all(kit->flags, kit->port.compile_flags);
    return g_steal_pointer(&kit);
}

void recorder_kit_destroy(struct recorder_kit *kit)
{
    g_free(kit->root);
    g_free(kit->port_directory);
    g_ptr_array_unref(kit->flags);
    g_free(kit);
}

bool recorder_kit_is_configured(const struct recorder_kit *kit, struct workshop *workshop)
{
    static const char text[] = "#if !__has_include(<contrail_config.h>)\n#error\n#endif\n";
    const char *source = workshop_path(workshop, "configuration.c");
    g_autoptr(GPtrArray) words = words_new(workshop->compiler);
    words_add_all(words, (const char *const *)kit->flags->pdata);
    words_add(words, "-E", "-x", "c", source, NULL);
    g_autofree char *ignored = NULL;
    return workshop_write(source, text, strlen(text), NULL) &&
           workshop_run(workshop, words, NULL, &ignored, NULL);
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
    words_add_all(sources, (const char *const *)names->pdata);
}

/* Names the archive after all that goes into it: the options, and the sources as they expand. */
static char *name_in_cache(const struct recorder_kit *kit, struct workshop *workshop,
                           const GPtrArray *sources)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < sources->len; i++)
        g_string_append_printf(text, "#include \"%s\"\n", (char *)sources->pdata[i]);
    const char *whole = workshop_path(workshop, "recorder.c");
    g_autoptr(GPtrArray) words = words_new(workshop->compiler);
    words_add_all(words, (const char *const *)kit->flags->pdata);
    g_autofree char *options = g_strjoinv("\n", (char **)words->pdata);
    words_add(words, "-w", "-E", "-P", "-dD", "-x", "c", whole, NULL);
    g_autofree char *expanded = NULL;
    if (!workshop_write(whole, text->str, text->len, NULL) ||
        !workshop_run(workshop, words, NULL, &expanded, NULL))
        return NULL;
    g_autofree char *key = g_strconcat(options, expanded, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s/contrail/recorder-%s.a", g_get_user_cache_dir(), digest);
}

static bool build(const struct recorder_kit *kit, struct workshop *workshop,
                  const GPtrArray *sources, const char *archive, GError **error)
{
    g_autoptr(GPtrArray) question = words_new(workshop->compiler);
    words_add(question, "-print-prog-name=ar", NULL);
    g_autofree char *archiver = NULL;
    if (!workshop_run(workshop, question, "find the archiver", &archiver, error))
        return false;
    remove(archive);
    g_autoptr(GPtrArray) words = words_new(NULL);
    words_add(words, g_strchomp(archiver), "rcsD", archive, NULL);
    for (size_t i = 0; i < sources->len; i++)
        words_add(words, workshop_add_compilation(workshop, sources->pdata[i], kit->flags), NULL);
    return workshop_finish_jobs(workshop, "compile the recorder", error) &&
           workshop_run(workshop, words, "archive the recorder", NULL, error);
}

/* Another link may be reading the destination, so it appears whole or not at all. */
static bool copy_file(const char *from, const char *to)
{
    g_autofree char *directory = g_path_get_dirname(to);
    g_autofree char *bytes = NULL;
    size_t size;
    return g_file_get_contents(from, &bytes, &size, NULL) &&
           g_mkdir_with_parents(directory, 0700) == 0 &&
           g_file_set_contents(to, bytes, (gssize)size, NULL);
}

const char *recorder_kit_build(const struct recorder_kit *kit, struct workshop *workshop,
                               GError **error)
{
    g_autoptr(GPtrArray) sources = words_new(NULL);
    static const char *const parts[] = {"core", "maps", "maps/syntax", "transports"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = g_build_filename(kit->root, parts[i], NULL);
        list_directory(kit, path, sources);
    }
    list_directory(kit, kit->port_directory, sources);

    const char *archive = workshop_path(workshop, "libcontrail-recorder.a");
    g_autofree char *cached = name_in_cache(kit, workshop, sources);
    if (cached && copy_file(cached, archive))
        return archive;
    if (!build(kit, workshop, sources, archive, error))
        return NULL;
    if (cached)
        copy_file(archive, cached);
    return archive;
}
