#include "link/relink.h"

#include "link/ports.h"
#include "link/rtems_errors.h"
#include "link/wrappers.h"

#include <unistd.h>

/* Up to three events each, out of the recorder's 65,535. */
#define MAX_TRACED 20000

struct relink {
    const struct relink_options *options;
    struct report *report;
    struct workshop *workshop;
    struct recorder_kit *kit;
    const char *recorder; /* Our archive of it. NULL if the program brings its own. */
    struct linked *linked;
    struct inputs *inputs;
    struct functions *functions;
    GArray *selection;
    struct tracing *tracing;
    struct script *maps;
    struct ctype *rtems_error_type;
};

static void relink_deinit(struct relink *relink)
{
    g_clear_pointer(&relink->maps, script_destroy);
    g_clear_pointer(&relink->tracing, tracing_destroy);
    g_clear_pointer(&relink->rtems_error_type, rtems_error_type_destroy);
    g_clear_pointer(&relink->selection, g_array_unref);
    g_clear_pointer(&relink->functions, functions_destroy);
    g_clear_pointer(&relink->inputs, inputs_destroy);
    g_clear_pointer(&relink->linked, linked_destroy);
    g_clear_pointer(&relink->kit, recorder_kit_destroy);
}

/* What goes after the user's words. The libraries come again, for what the recorder needs. */
static void add_recorder(const struct relink *relink, GPtrArray *words)
{
    const struct link_command *command = relink->workshop->command;
    words_add_all(words, relink->kit->port.link_flags);
    words_add(words, "-Wl,--push-state", NULL);
    /* Only the kernel refers to such a port, and the driver puts the kernel after our words. */
    if (relink->kit->port.wraps_kernel && relink->recorder) {
        g_autofree char *flags = g_strdup_printf("-Wl,@%s/link.flags", relink->kit->port_directory);
        words_add(words, flags, "-Wl,--whole-archive", relink->recorder, NULL);
    }
    words_add(words, "-Wl,--no-whole-archive", relink->recorder, NULL);
    if (relink->kit->port.wraps_kernel) /* For a network stack. */
        link_command_select(command, ROLE_LIBRARY, words);
    for (size_t i = 0; !relink->recorder && relink->inputs && i < relink->inputs->files->len; i++) {
        const struct input_file *file = relink->inputs->files->pdata[i];
        if (file->archive && file->holds_recorder)
            words_add(words, file->copy ?: file->path, NULL);
    }
    if (link_command_has(command, "-nostdlib") || link_command_has(command, "-nodefaultlibs")) {
        link_command_select(command, ROLE_LIBRARY, words);
        words_add(words, "-lgcc", NULL);
    }
    words_add(words, "-Wl,--pop-state", NULL);
}

/* Returns the list of inputs. It goes on past missing symbols, which the real link reports. */
static char *link_for_trial(const struct relink *relink, GPtrArray *words, const char *output,
                            GError **error)
{
    g_autofree char *map = g_strconcat("-Wl,-Map=", output, ".map", NULL);
    words_add(words, LIST_INPUTS, "-Wl,--noinhibit-exec,--unresolved-symbols=ignore-all",
              link_command_writes_map(relink->workshop->command) ? map : "-Wl,--no-fatal-warnings",
              "-o", output, NULL);
    g_autofree char *list = NULL;
    return workshop_link(relink->workshop, words, "link the program untraced", &list, error)
               ? g_steal_pointer(&list)
               : NULL;
}

static char *try_link(struct relink *relink, GError **error)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    link_command_spell(relink->workshop->command, NULL, false, words);
    if (relink->recorder) {
        words_add(words, "-Wl,-u,contrail_emit", NULL);
        add_recorder(relink, words);
    }
    const char *output = workshop_path(relink->workshop, "trial");
    g_clear_pointer(&relink->linked, linked_destroy);
    g_autofree char *list = link_for_trial(relink, words, output, error);
    return list && (relink->linked = linked_create(output, error)) ? g_steal_pointer(&list) : NULL;
}

static const char *console_function(const struct relink *relink)
{
    const char *name = relink->options->console_function;
    return name ? relink->kit->port.console_function ?: name : NULL;
}

/* With other settings than the program's inline code, it would read another clock, say. */
static bool build_recorder(struct relink *relink, GError **error)
{
    if (linked_defines(relink->linked, "contrail_is_configured") &&
        !recorder_kit_is_configured(relink->kit, relink->workshop))
        return error_set(error, ERROR_USAGE,
                         "the program was compiled with a contrail_config.h, which the recorder "
                         "needs too; give its directory with --cflags -IDIRECTORY");
    return (relink->recorder = recorder_kit_build(relink->kit, relink->workshop, error));
}

static bool survey(struct relink *relink, GError **error)
{
    const struct relink_options *options = relink->options;
    g_autofree char *list = try_link(relink, error);
    if (!list)
        return false;
    if (!linked_defines(relink->linked, "contrail_recorder")) {
        g_clear_pointer(&list, g_free);
        if (!build_recorder(relink, error) || !(list = try_link(relink, error)))
            return false;
    }
    relink->inputs = inputs_create(relink->workshop->command, list, relink->linked->defined, error);
    if (!relink->inputs)
        return false;
    linked_index(relink->linked);
    relink->functions = functions_create(relink->inputs, relink->linked,
                                         processor_find(&relink->linked->object->header));
    relink->functions->console_function = console_function(relink);
    relink->selection = selection_make(relink->functions, options->traces, options->lenient_traces,
                                       options->skips, relink->report, error);
    if (relink->selection && relink->selection->len > MAX_TRACED && !options->only_lists)
        return error_set(error, ERROR_UNSUPPORTED, "%u functions are selected, and the limit is %d",
                         relink->selection->len, MAX_TRACED);
    return relink->selection;
}

static bool decide(struct relink *relink, GError **error)
{
    g_clear_pointer(&relink->tracing, tracing_destroy);
    relink->tracing = tracing_create(relink->functions, relink->linked, relink->selection,
                                     &relink->options->declarations, relink->workshop, error);
    if (relink->tracing && g_str_equal(relink->kit->port.name, "rtems")) {
        relink->rtems_error_type = relink->rtems_error_type ?: rtems_error_type_create();
        rtems_name_errors(relink->tracing, relink->rtems_error_type);
    }
    return relink->tracing && readings_apply(relink->tracing, &relink->options->readings, error);
}

/* Gives the words of the user's command with the copies. Each round rules out at least one copy. */
static GPtrArray *substitute(struct relink *relink, GError **error)
{
    while (decide(relink, error)) {
        tracing_redirect(relink->tracing);
        g_autoptr(GPtrArray) words = words_new(NULL);
        bool needs_check;
        if (!inputs_substitute(relink->inputs, relink->workshop, words, &needs_check, error))
            return NULL;
        if (!needs_check)
            return g_steal_pointer(&words);

        /* Only the list matters, and it is out before the missing wrappers are noticed. */
        g_autoptr(GPtrArray) check = words_new(words);
        add_recorder(relink, check);
        words_add(check, LIST_INPUTS, "-s", "-o", workshop_path(relink->workshop, "check"), NULL);
        g_autofree char *list = NULL;
        workshop_link(relink->workshop, check, NULL, &list, NULL);
        if (inputs_mark_fixed(relink->inputs, list ?: "") == 0)
            return g_steal_pointer(&words);
    }
    return NULL;
}

static bool unwinds(const struct relink *relink)
{
    return linked_defines(relink->linked, "_Unwind_RaiseException") ||
           relink->linked->dynamic_object->symbol_count > 0;
}

static GPtrArray *choose_flags(const struct relink *relink)
{
    GPtrArray *flags = words_new(relink->kit->flags);
    g_autofree char *directory = g_build_filename(relink->kit->root, "link", NULL);
    g_autofree char *prefix_map =
        g_strconcat("-fdebug-prefix-map=", relink->workshop->directory, "=.", NULL);
    words_add(flags, "-I", directory, prefix_map, "-w", relink->tracing->processor->compile_flag,
              NULL);
    if (console_function(relink))
        g_ptr_array_add(flags, g_strconcat("-DCONTRAIL_CONSOLE=", console_function(relink), NULL));
    if (linked_has_exceptions(relink->linked))
        words_add(flags, "-fexceptions", NULL);
    if (unwinds(relink))
        words_add(flags, "-funwind-tables", "-DCONTRAIL_UNWINDS", NULL);
    if (!relink->recorder && !relink->kit->port.starts_itself && !relink->options->port)
        words_add(flags, "-DCONTRAIL_UNKNOWN_SETTINGS", NULL);
    /* No macro tells these units from those with 16 double registers. */
    for (size_t i = 0; i < relink->workshop->compiler->len; i++)
        if (g_regex_match_simple("^-mfpu=(vfpv?[34](-fp16)?|fp-armv8)$",
                                 relink->workshop->compiler->pdata[i], 0, 0))
            words_add(flags, "-DCONTRAIL_32_DOUBLE_REGISTERS", NULL);
    return flags;
}

static bool add_generated(struct relink *relink, const char *path, const GString *text,
                          const GPtrArray *flags, GPtrArray *words, GError **error)
{
    words_add(words, workshop_add_compilation(relink->workshop, path, flags), NULL);
    return workshop_write(path, text->str, text->len, error);
}

static bool complete_maps(struct relink *relink, GError **error)
{
    if (!initial_maps_add_lists(relink->maps, &relink->options->maps, relink->tracing,
                                relink->report, error))
        return false;
    return relink->maps->statements->len == 0 ||
           !linked_defines(relink->linked, "contrail_on_start") ||
           error_set(error, ERROR_USAGE, "the program has CONTRAIL_MAPS(), so it takes no others");
}

static bool add_wrappers(struct relink *relink, GPtrArray *words, GError **error)
{
    const struct relink_options *options = relink->options;
    g_autoptr(GPtrArray) flags = choose_flags(relink);
    g_autoptr(GString) wrappers = wrappers_write(relink->tracing);
    g_autoptr(GString) shims = wrappers_write_shims(relink->tracing);
    if (relink->functions->is_instrumented)
        g_string_append(wrappers, "\n#include \"instrument.c\"\n");
    initial_maps_write(relink->maps, wrappers);
    return add_generated(relink,
                         options->kept_wrappers ?: workshop_path(relink->workshop, "wrappers.c"),
                         wrappers, flags, words, error) &&
           (!shims || add_generated(relink, workshop_path(relink->workshop, "shims.S"), shims,
                                    flags, words, error)) &&
           workshop_finish_jobs(relink->workshop, "compile the wrappers", error);
}

static bool announce(const struct relink *relink, GError **error)
{
    struct report *report = relink->report;
    const struct relink_options *options = relink->options;
    size_t counts[COVERAGE_REFUSED + 1] = {0};
    for (size_t i = 0; i < relink->tracing->traced->len; i++) {
        const struct traced *traced = relink->tracing->traced->pdata[i];
        counts[traced->coverage]++;
        options->show(options->context, traced);
    }
    if (options->only_lists)
        return true;
    if (relink->workshop->is_kept)
        report_add(report, REPORT_SUMMARY, "the generated files are in %s",
                   relink->workshop->directory);
    if (relink->kit->port.wraps_kernel)
        report_add(report, REPORT_SUMMARY, "the kernel's scheduling %s traced",
                   options->console_function ? "is" : "and interrupts are");
    report_add(report, REPORT_SUMMARY, "%zu traced, %zu partly traced, %zu refused%s",
               counts[COVERAGE_WHOLE], counts[COVERAGE_PART], counts[COVERAGE_REFUSED],
               relink->functions->is_instrumented ? "; and what -finstrument-functions covers"
                                                  : "");
    const struct function *start =
        g_hash_table_lookup(relink->functions->globals, "contrail_start");
    if (!relink->kit->port.starts_itself && !relink->functions->has_lto &&
        (!start || start->references->len == 0))
        report_add(report, REPORT_WARNING,
                   "nothing calls contrail_start(), so the program will record nothing");
    return !options->is_strict || counts[COVERAGE_PART] + counts[COVERAGE_REFUSED] == 0 ||
           error_set(error, ERROR_INVALID, "--strict: not every function can be traced in full");
}

bool relink(char **argv, const struct relink_options *options, struct report *report,
            GError **error)
{
    AUTO(link_command) command = link_command_create(argv, error);
    if (!command)
        return false;
    if (!command->is_link) {
        execvp(argv[0], argv);
        return error_set_errno(error, "cannot run %s", argv[0]);
    }
    AUTO(workshop)
    workshop = workshop_create(command, options->kept_directory, options->compiler,
                               options->compile_flags, error);
    if (!workshop)
        return false;
    workshop->is_verbose = options->is_verbose;
    workshop->stop = options->stop;
    __attribute__((cleanup(relink_deinit))) struct relink relink = {options, report, workshop,
                                                                    .kit = NULL};
    if (!(relink.maps = initial_maps_create(&options->maps, error)) ||
        !(relink.kit = recorder_kit_create(workshop, options->port, error)) ||
        !workshop_compile_sources(workshop, error) || !survey(&relink, error))
        return false;
    if (options->only_lists)
        return decide(&relink, error) && announce(&relink, error);

    g_autoptr(GPtrArray) words = substitute(&relink, error);
    if (!words || !announce(&relink, error) || !complete_maps(&relink, error) ||
        !add_wrappers(&relink, words, error))
        return false;
    add_recorder(&relink, words);
    words_add(words, "-o", command->output, NULL);
    return workshop_link(workshop, words, "link the traced program", NULL, error) &&
           initial_maps_check(relink.maps, command->output, report, error);
}
