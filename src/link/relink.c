#include "link/relink.h"

#include "link/driver/copies.h"
#include "link/driver/ports.h"
#include "link/generate/wrappers.h"
#include "link/plan/references.h"
#include "link/rtems_errors.h"
#include "link/verify/manifest.h"
#include "os/file.h"
#include "os/process.h"

/* Most have three events, out of the recorder's 65,535. */
#define MAX_TRACED 20000

struct relink {
    const struct relink_options *options;
    struct report *report;
    struct toolchain *toolchain;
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
    const struct link_command *command = relink->toolchain->command;
    if (command->is_partial)
        return;
    words_add_all(words, relink->kit->port.link_flags);
    /* The C library of such a program cannot start if it exports anything. */
    if (relink->kit->port.export_flag && !link_command_has(command, "-static-pie"))
        words_add(words, relink->kit->port.export_flag, NULL);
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
    if (command->is_bare_linker || link_command_has(command, "-nostdlib") ||
        link_command_has(command, "-nodefaultlibs")) {
        words_add(words, "-Wl,--start-group", NULL);
        link_command_select(command, ROLE_LIBRARY, words);
        words_add(words, "-lgcc", "-Wl,--end-group", NULL);
    }
    words_add(words, "-Wl,--pop-state", NULL);
}

/* Returns the list of inputs. It goes on past missing symbols, which the real link reports. */
static char *link_for_trial(const struct relink *relink, GPtrArray *words, const char *output,
                            GError **error)
{
    g_autofree char *map = g_strconcat("-Wl,-Map=", output, ".map", NULL);
    words_add(words, LIST_INPUTS, "-Wl,--noinhibit-exec,--unresolved-symbols=ignore-all",
              link_command_writes_map(relink->toolchain->command) ? map : "-Wl,--no-fatal-warnings",
              "-o", output, NULL);
    g_autofree char *list = NULL;
    return toolchain_link(relink->toolchain, words, "link the program untraced", &list, error)
               ? g_steal_pointer(&list)
               : NULL;
}

static char *try_link(struct relink *relink, GError **error)
{
    g_autoptr(GPtrArray) words = words_new(NULL);
    link_command_spell(relink->toolchain->command, NULL, false, words);
    if (relink->recorder) {
        words_add(words, "-Wl,-u,contrail_emit", NULL);
        add_recorder(relink, words);
    }
    const char *output = toolchain_path(relink->toolchain, "trial");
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
    if (linked_find(relink->linked, "contrail_is_configured") &&
        !recorder_kit_is_configured(relink->kit, relink->toolchain))
        return error_set(error, ERROR_USAGE,
                         "the program was compiled with a contrail_config.h, which the recorder "
                         "needs too; give its directory with --cflags -IDIRECTORY");
    return (relink->recorder = recorder_kit_build(relink->kit, relink->toolchain, error));
}

static bool survey(struct relink *relink, GError **error)
{
    const struct relink_options *options = relink->options;
    const struct link_command *command = relink->toolchain->command;
    g_autofree char *list = try_link(relink, error);
    if (!list)
        return false;
    if (!linked_find(relink->linked, "contrail_recorder") && !command->is_partial) {
        g_clear_pointer(&list, g_free);
        if (!build_recorder(relink, error) || !(list = try_link(relink, error)))
            return false;
    }
    relink->inputs = inputs_create(command, list, relink->linked->defined, error);
    if (!relink->inputs)
        return false;
    g_autoptr(GHashTable) recorder_names = recorder_kit_list_names(relink->kit);
    relink->functions = functions_create(relink->inputs, relink->linked, recorder_names);
    references_find(relink->functions, relink->inputs, command, relink->linked);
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
    struct tracing_subject subject = {
        relink->toolchain->command, relink->linked,    relink->inputs,
        relink->functions,          relink->selection, console_function(relink)};
    relink->tracing =
        tracing_create(&subject, &relink->options->declarations, relink->toolchain, error);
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
        g_autoptr(GPtrArray) words = words_new(NULL);
        bool needs_check;
        if (!copies_write(relink->inputs, relink->toolchain, words, &needs_check, error))
            return NULL;
        if (!needs_check)
            return g_steal_pointer(&words);

        /* Only the list matters, and it is out before the missing wrappers are noticed. */
        g_autoptr(GPtrArray) check = words_new(words);
        add_recorder(relink, check);
        words_add(check, LIST_INPUTS, "-s", "-o", toolchain_path(relink->toolchain, "check"), NULL);
        g_autofree char *list = NULL;
        toolchain_link(relink->toolchain, check, NULL, &list, NULL);
        if (copies_mark_fixed(relink->inputs, list ?: "") == 0)
            return g_steal_pointer(&words);
    }
    return NULL;
}

static GPtrArray *choose_flags(const struct relink *relink)
{
    GPtrArray *flags = words_new(relink->kit->flags);
    g_autofree char *directory = g_build_filename(relink->kit->root, "link", NULL);
    g_autofree char *prefix_map =
        g_strconcat("-fdebug-prefix-map=", relink->toolchain->directory, "=.", NULL);
    words_add(flags, "-I", directory, prefix_map, "-w", NULL);
    if (console_function(relink))
        g_ptr_array_add(flags, g_strconcat("-DCONTRAIL_CONSOLE=", console_function(relink), NULL));
    if (wrappers_unwind(relink->linked))
        words_add(flags, "-funwind-tables", NULL);
    /* A compiler whose default is PIC would make SPARC's assembler use the GOT. */
    unsigned type = relink->linked->object->header.e_type;
    if (type != ET_REL)
        words_add(flags, type == ET_DYN ? "-fPIC" : "-fno-pic", NULL);
    if (!relink->recorder && !relink->kit->port.starts_itself && !relink->options->port)
        words_add(flags, "-DCONTRAIL_UNKNOWN_SETTINGS", NULL);
    /* No macro tells these units from those with 16 double registers. */
    for (size_t i = 0; i < relink->toolchain->compiler->len; i++)
        if (g_regex_match_simple("^-mfpu=(vfpv?[34](-fp16)?|fp-armv8)$",
                                 relink->toolchain->compiler->pdata[i], 0, 0))
            words_add(flags, "-DCONTRAIL_32_DOUBLE_REGISTERS", NULL);
    return flags;
}

static bool add_generated(struct relink *relink, const char *path, const GString *text,
                          const GPtrArray *flags, GPtrArray *words, GError **error)
{
    words_add(words, toolchain_add_compilation(relink->toolchain, path, flags), NULL);
    return toolchain_write(path, text->str, text->len, error);
}

static bool complete_maps(struct relink *relink, GError **error)
{
    if (!initial_maps_add_lists(relink->maps, &relink->options->maps, relink->tracing,
                                relink->report, error))
        return false;
    return relink->maps->statements->len == 0 ||
           !linked_find(relink->linked, "contrail_on_start") ||
           error_set(error, ERROR_USAGE, "the program has CONTRAIL_MAPS(), so it takes no others");
}

static bool add_wrappers(struct relink *relink, GPtrArray *words, GError **error)
{
    const char *path =
        relink->options->kept_wrappers ?: toolchain_path(relink->toolchain, "wrappers.c");
    g_autoptr(GPtrArray) flags = choose_flags(relink);
    g_autoptr(GString) assembly = wrappers_write_assembly(relink->tracing);
    g_autoptr(GString) tables = wrappers_write_tables(relink->tracing, error);
    if (!tables ||
        (assembly && !add_generated(relink, toolchain_path(relink->toolchain, "wrappers.S"),
                                    assembly, flags, words, error)))
        return false;
    initial_maps_write(relink->maps, tables);
    if (g_str_equal(relink->kit->port.name, "posix") && !relink->toolchain->command->is_partial) {
        words_add(flags, "-DCONTRAIL_HIDES_HANDLERS", NULL);
        words_add(words, "-Wl,--wrap=sigaction,--wrap=signal,--wrap=__sysv_signal", NULL);
    }
    /* The assembly must know of the floating-point unit, to save its registers. */
    words_add_all(flags, assembly ? relink->kit->integer_flags : NULL);
    return add_generated(relink, path, tables, flags, words, error) &&
           toolchain_finish_jobs(relink->toolchain, "compile the wrappers", error);
}

/* Calls from later objects then go to the wrappers too. */
static bool hand_over_names(const struct relink *relink, const char *path, GError **error)
{
    AUTO(linked) output = linked_create(path, error);
    if (!output)
        return false;
    AUTO(object_edit) edit = object_edit_create(output->object);
    for (size_t i = 0; i < relink->tracing->traced->len; i++) {
        const struct traced *traced = relink->tracing->traced->pdata[i];
        const struct elf_symbol *wrapper = traced->redirects_pointers && traced->wrapper
                                               ? linked_find(output, traced->wrapper)
                                               : NULL;
        for (size_t j = 0; wrapper && j < traced->function->names->len; j++) {
            const struct elf_symbol *symbol =
                linked_find(output, traced->function->names->pdata[j]);
            if (symbol && symbol->binding != STB_LOCAL &&
                traced->function->symbol->binding != STB_LOCAL)
                object_edit_move(edit, symbol, wrapper);
        }
    }
    g_autoptr(GBytes) bytes = object_edit_write(edit);
    return !bytes ||
           toolchain_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* The same link again, keeping the symbols and relocations that the checks go by. */
static struct linked *link_twin(const struct relink *relink, const GPtrArray *words, GError **error)
{
    const char *path = toolchain_path(relink->toolchain, "twin");
    g_autoptr(GPtrArray) twin = words_new(NULL);
    for (size_t i = 0; i < words->len; i++) {
        bool is_for_linker = g_str_equal(words->pdata[i], "-Xlinker") && i + 1 < words->len;
        if (link_command_strips(words->pdata[i + is_for_linker], is_for_linker))
            i += is_for_linker;
        else
            words_add(twin, words->pdata[i], NULL);
    }
    words_add(twin, "-o", path, relink->toolchain->command->is_partial ? NULL : "-Wl,--emit-relocs",
              NULL);
    g_autofree char *ignored = NULL;
    return toolchain_link(relink->toolchain, twin, "link the program for its manifest", &ignored,
                          error)
               ? linked_create(path, error)
               : NULL;
}

static bool check_output(const struct relink *relink, const char *path, const struct linked *twin,
                         GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) && !twin)
        return true;
    AUTO(linked) output = linked_create(path, error);
    if (output &&
        (!relink->inputs->has_script ||
         verify_placement(relink->linked, output, relink->functions, error)) &&
        (!twin || manifest_write(relink->options->manifest, relink->tracing, output, twin, error)))
        return true;
    file_remove(path);
    return false;
}

static bool link_traced(struct relink *relink, GPtrArray *words, GError **error)
{
    const struct link_command *command = relink->toolchain->command;
    add_recorder(relink, words);
    AUTO(linked) twin = relink->options->manifest ? link_twin(relink, words, error) : NULL;
    if ((relink->options->manifest && !twin) || !file_announce_output(command->output, error))
        return false;
    g_autofree char *absolute = g_canonicalize_filename(command->output, NULL);
    words_add(words, "-o", relink->toolchain->link_directory ? absolute : command->output, NULL);
    bool is_linked =
        toolchain_link(relink->toolchain, words, "link the traced program", NULL, error);
    copies_finish(relink->inputs, relink->toolchain);
    return is_linked && (!command->is_partial || hand_over_names(relink, command->output, error)) &&
           check_output(relink, command->output, twin, error) &&
           (command->is_partial ||
            initial_maps_check(relink->maps, command->output, relink->report, error));
}

static bool announce(const struct relink *relink, GError **error)
{
    struct report *report = relink->report;
    const struct relink_options *options = relink->options;
    size_t counts[TRACED_NOT + 1] = {0};
    for (size_t i = 0; i < relink->tracing->traced->len; i++) {
        const struct traced *traced = relink->tracing->traced->pdata[i];
        counts[traced->extent]++;
        options->show(options->context, traced);
    }
    if (options->only_lists)
        return true;
    if (relink->toolchain->is_kept)
        report_add(report, REPORT_SUMMARY, "the generated files are in %s",
                   relink->toolchain->directory);
    bool is_partial = relink->toolchain->command->is_partial;
    if (relink->kit->port.wraps_kernel && !is_partial)
        report_add(report, REPORT_SUMMARY, "the kernel's scheduling %s traced",
                   options->console_function ? "is" : "and interrupts are");
    report_add(report, REPORT_SUMMARY, "%zu traced, %zu partly traced, %zu refused%s",
               counts[TRACED_WHOLLY], counts[TRACED_PARTLY], counts[TRACED_NOT],
               relink->functions->is_instrumented ? "; and what -finstrument-functions covers"
                                                  : "");
    const struct link_function *start =
        g_hash_table_lookup(relink->functions->globals, "contrail_start");
    if (!relink->kit->port.starts_itself && !relink->functions->has_lto && !is_partial &&
        (!start || start->references->len == 0))
        report_add(report, REPORT_WARNING,
                   "nothing calls contrail_start(), so the program will record nothing");
    return !options->is_strict || counts[TRACED_PARTLY] + counts[TRACED_NOT] == 0 ||
           error_set(error, ERROR_INVALID, "--strict: not every function can be traced in full");
}

bool relink(char **argv, const struct relink_options *options, struct report *report,
            GError **error)
{
    AUTO(link_command) command = link_command_create(argv, error);
    if (!command)
        return false;
    if (!command->is_link)
        return process_become(argv[0], argv, error);
    if (options->manifest && !file_announce_output(options->manifest, error))
        return false;
    AUTO(toolchain)
    toolchain = toolchain_create(command, options->kept_directory, options->compiler,
                                 options->compile_flags, error);
    if (!toolchain)
        return false;
    toolchain->is_verbose = options->is_verbose;
    toolchain->stop = options->stop;
    __attribute__((cleanup(relink_deinit))) struct relink relink = {options, report, toolchain,
                                                                    .kit = NULL};
    if (!(relink.maps = initial_maps_create(&options->maps, error)) ||
        !(relink.kit = recorder_kit_create(toolchain, options->port, error)) ||
        !toolchain_compile_sources(toolchain, error) || !survey(&relink, error))
        return false;
    if (options->only_lists)
        return decide(&relink, error) && announce(&relink, error);

    g_autoptr(GPtrArray) words = substitute(&relink, error);
    return words && announce(&relink, error) && complete_maps(&relink, error) &&
           add_wrappers(&relink, words, error) && link_traced(&relink, words, error);
}
