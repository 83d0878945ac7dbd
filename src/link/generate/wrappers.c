#include "link/generate/wrappers.h"

#include "link/generate/call_event.h"

#define MAX_EVENTS 65000
#define MAX_SITE_BITS 16

/* ---- What both files start with ---- */

static bool is_dynamic(const struct linked *linked)
{
    return linked->dynamic_object->symbol_count > 0;
}

bool wrappers_unwind(const struct linked *linked)
{
    if (linked->object->header.e_machine != EM_ARM)
        return object_has_section(linked->object, ".eh_frame");
    return is_dynamic(linked) || linked_mentions(linked, "_Unwind_VRS_Get") ||
           linked_mentions(linked, "__gxx_personality_v0");
}

/* LLVM's unwinder takes a frame with no stack of its own and a personality for the handler's. */
static bool has_personality(const struct tracing *tracing)
{
    const struct linked *linked = tracing->subject.linked;
    if (linked->object->header.e_machine == EM_ARM)
        return wrappers_unwind(linked);
    const GPtrArray *files = tracing->subject.inputs->files;
    for (size_t i = 0; i < files->len; i++)
        if (strstr(((struct input_file *)files->pdata[i])->path, "/libunwind."))
            return false;
    return linked_mentions(linked, "__gxx_personality_v0") ||
           linked_mentions(linked, "__gnat_personality_v0");
}

/* A direct call has one site. How many the others have cannot be told, so this errs high. */
static unsigned count_site_bits(const struct tracing *tracing)
{
    bool is_hosted =
        linked_mentions(tracing->subject.linked, "contrail_posix_load") || tracing->module;
    size_t count = is_hosted ? 1024 : 16;
    for (size_t i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        bool is_taken = false;
        for (size_t j = 0; traced->wrapper && j < traced->redirected->len; j++) {
            enum symbol_use use = ((struct reference *)traced->redirected->pdata[j])->use;
            count += use == USE_JUMP ? 8 : 2;
            is_taken |= use == USE_ADDRESS;
        }
        count += is_taken * (is_hosted ? 32 : 8);
    }
    return MIN(g_bit_storage(count), MAX_SITE_BITS);
}

static GString *start_file(const struct tracing *tracing)
{
    const struct linked *linked = tracing->subject.linked;
    GString *text = g_string_new("/* Made by contrail link. */\n");
    g_string_append_printf(text,
                           "#ifndef CONTRAIL_SITE_BITS\n#define CONTRAIL_SITE_BITS %u\n#endif\n",
                           count_site_bits(tracing));
    if (tracing->module)
        g_string_append_printf(text, "#define CONTRAIL_MODULE %s\n", tracing->module);
    /* A partial link may end up in either kind of program. */
    if (linked->object->header.e_type == ET_DYN || tracing->module)
        g_string_append(text, "#define CONTRAIL_PIC\n");
    if (wrappers_unwind(linked))
        g_string_append(text, "#define CONTRAIL_UNWINDS\n");
    if (has_personality(tracing))
        g_string_append(text, "#define CONTRAIL_PERSONALITY\n");
    if (tracing->subject.functions->is_instrumented)
        g_string_append(text, "#define CONTRAIL_INSTRUMENTED\n");
    return text;
}

/* ---- Tables ---- */

struct table_writer {
    unsigned pointer_size;
    GString *constants;
    GString *events;
    GString *functions;
    GHashTable *recipes; /* Their numbers, by their steps as C. Many functions share one. */
    unsigned event_count;
    size_t kept_bytes;
};

static bool is_plain(const struct table_writer *writer, const struct contrail_step *step)
{
    return step->operation <= CONTRAIL_STEP_MORE && step->source == CONTRAIL_FROM_INTEGERS &&
           step->at % 4 == 0 && (step->size == 4 || step->size == writer->pointer_size);
}

static bool reads_floats(const struct contrail_step *step)
{
    return step->operation <= CONTRAIL_STEP_MORE && step->source == CONTRAIL_FROM_FLOATS;
}

/* Whether the values may turn out to be beyond reach. */
static bool may_fail(const struct recipe *recipe)
{
    const struct contrail_step *steps = (void *)recipe->steps->data;
    for (size_t i = 0; i < recipe->steps->len; i++)
        if (steps[i].operation == CONTRAIL_STEP_FOLLOW || reads_floats(&steps[i]))
            return true;
    return false;
}

static unsigned write_recipe(struct table_writer *writer, const struct recipe *recipe)
{
    enum {
        OPERAND_BYTES = 16
    };
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_all_plain = true;
    bool has_floats = false;
    for (size_t i = 0; i < recipe->steps->len; i++) {
        const struct contrail_step *step = &g_array_index(recipe->steps, struct contrail_step, i);
        g_string_append_printf(text, "{%u, %u, %u, %u, %u}, ", step->operation, step->source,
                               step->size, step->at, step->detail);
        is_all_plain &= is_plain(writer, step);
        has_floats |= reads_floats(step);
    }
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->recipes, text->str));
    if (number)
        return number;
    number = g_hash_table_size(writer->recipes) + 1;
    g_hash_table_insert(writer->recipes, g_strdup(text->str), GUINT_TO_POINTER(number));
    g_string_append_printf(writer->constants,
                           "static const struct contrail_step steps_%1$u[] = {%2$s{0}};\n"
                           "static const struct contrail_recipe recipe_%1$u = {steps_%1$u, %3$zu, "
                           "%4$zu, %5$d, %6$d};\n",
                           number, text->str, recipe->bytes + OPERAND_BYTES,
                           recipe->field_count + 1, is_all_plain, has_floats);
    return number;
}

static void write_event(struct table_writer *writer, const struct traced *traced, size_t number,
                        enum contrail_call_moment moment, struct recipe *recipe,
                        struct recipe *keep)
{
    struct call_event event = {writer->pointer_size, writer->constants, writer->event_count++,
                               recipe, keep};
    size_t size = call_event_write(&event, traced, moment);
    g_string_append_printf(writer->events, "    {&gates_%zu[%d], &description_%u, %zu, %d},\n",
                           number, moment, event.index, size, call_event_kind(moment));
}

static void write_function(struct table_writer *writer, const struct traced *traced, size_t number)
{
    enum {
        KEEP = CONTRAIL_CALL_BARE_ENTRY + 1
    };
    struct recipe recipes[KEEP + 1];
    for (size_t i = 0; i <= KEEP; i++)
        recipe_init(&recipes[i]);
    unsigned first_event = writer->event_count;
    for (enum contrail_call_moment moment = 0; moment <= CONTRAIL_CALL_BARE_ENTRY; moment++)
        if (moment < CONTRAIL_CALL_BARE_ENTRY || may_fail(&recipes[CONTRAIL_CALL_ENTRY]))
            write_event(writer, traced, number, moment, &recipes[moment], &recipes[KEEP]);
    g_string_append_printf(
        writer->constants,
        "void real_%1$zu(void) __asm__(\"%2$s\");\n"
        "CONTRAIL_HIDDEN _Alignas(8) uint32_t gates_%1$zu[%4$u] __asm__(\"%3$s.gates\") = {0};\n\n",
        number, traced->real, traced->wrapper, writer->event_count - first_event);
    unsigned entry = write_recipe(writer, &recipes[CONTRAIL_CALL_ENTRY]);
    unsigned exit = write_recipe(writer, &recipes[CONTRAIL_CALL_EXIT]);
    g_string_append_printf(writer->functions,
                           "CONTRAIL_HIDDEN const struct contrail_function function_%1$zu "
                           "__asm__(\"%2$s.table\") = {\n"
                           "    real_%1$zu, gates_%1$zu, &events[%3$u], &recipe_%4$u, &recipe_%5$u",
                           number, traced->wrapper, first_event, entry, exit);
    if (recipes[KEEP].bytes > 0)
        g_string_append_printf(writer->functions, ", &recipe_%u",
                               write_recipe(writer, &recipes[KEEP]));
    g_string_append(writer->functions, "};\n");
    writer->kept_bytes = MAX(writer->kept_bytes, recipes[KEEP].bytes);
    for (size_t i = 0; i <= KEEP; i++)
        recipe_deinit(&recipes[i]);
}

GString *wrappers_write_tables(const struct tracing *tracing, GError **error)
{
    g_autoptr(GString) constants = g_string_new(NULL);
    g_autoptr(GString) events = g_string_new(NULL);
    g_autoptr(GString) functions = g_string_new(NULL);
    g_autoptr(GHashTable) recipes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct table_writer writer = {object_pointer_size(tracing->subject.linked->object),
                                  constants,
                                  events,
                                  functions,
                                  recipes,
                                  0,
                                  0};
    for (size_t i = 0; i < tracing->traced->len; i++)
        if (((struct traced *)tracing->traced->pdata[i])->wrapper)
            write_function(&writer, tracing->traced->pdata[i], i);
    if (writer.event_count > MAX_EVENTS) {
        error_set(error, ERROR_UNSUPPORTED,
                  "the selected functions need %u events, and the limit is %d", writer.event_count,
                  MAX_EVENTS);
        return NULL;
    }
    GString *text = start_file(tracing);
    if (writer.event_count == 0)
        g_string_append(text, "#include \"values.h\"\n");
    else
        g_string_append_printf(
            text,
            "#define CONTRAIL_KEPT_BYTES %zu\n#include \"sites.h\"\n\n%s"
            "static const struct contrail_event events[] CONTRAIL_EVENT_PLACE = {\n%s};\n"
            "CONTRAIL_REGISTER(events)\n\n%s",
            writer.kept_bytes, constants->str, events->str, functions->str);
    if (tracing->subject.functions->is_instrumented)
        g_string_append(text, "\n#include \"instrument.c\"\n");
    return text;
}

/* ---- Assembly ---- */

GString *wrappers_write_assembly(const struct tracing *tracing)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    for (size_t i = 0; i < tracing->traced->len; i++) {
        const struct traced *traced = tracing->traced->pdata[i];
        if (traced->wrapper)
            g_string_append_printf(
                lines,
                "contrail_wrapper \"%1$s\", \"%2$s\", \"%1$s.table\", \"%1$s.gates\", %3$d\n",
                traced->wrapper, traced->real,
                g_hash_table_contains(tracing->subject.linked->dynamic, traced->real));
    }
    if (lines->len == 0)
        return NULL;
    GString *text = start_file(tracing);
    g_string_append_printf(text,
                           "#include \"%s\"\n\ncontrail_mark "
                           "contrail_wrappers_begin\n%scontrail_mark contrail_wrappers_end\n",
                           tracing->subject.functions->processor->assembly, lines->str);
    return text;
}
