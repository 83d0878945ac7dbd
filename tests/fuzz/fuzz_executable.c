/* A linked program with DWARF: what -e makes of it, and what the trace linker does. */
#include "fuzz.h"
#include "mutate.h"

#include "control/elf_catalogue.h"
#include "link/generate/wrappers.h"
#include "link/plan/readings.h"
#include "link/plan/references.h"

enum {
    WINDOW_SIZE = 4,
    ADDRESSES_PER_FUNCTION = 4,
};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    return mutate_in_place(data, size, max_size, WINDOW_SIZE, seed);
}

static void describe_functions(struct symbols *symbols, const struct elf_object *object)
{
    for (size_t i = 0; i < object->symbol_count; i++) {
        const struct elf_symbol *symbol = &object->symbols[i];
        for (unsigned j = 0; symbol->type == STT_FUNC && j < ADDRESSES_PER_FUNCTION; j++)
            symbols_describe(symbols, symbol->value + symbol->size / ADDRESSES_PER_FUNCTION * j);
    }
}

static void write_wrappers(const struct tracing *tracing, const struct inputs *inputs)
{
    /* Refused unless a traced function still has such a parameter. */
    readings_apply(tracing,
                   &(struct reading_options){(char *[]){"*:pointer", NULL},
                                             (char *[]){"*:pointer[count]", NULL}, true, 64},
                   NULL);
    for (guint i = 0; i < inputs->units->len; i++) {
        const struct input_unit *unit = inputs->units->pdata[i];
        g_bytes_unref(unit->edit ? object_edit_write(unit->edit) : NULL);
    }
    g_autoptr(GString) tables = wrappers_write_tables(tracing, NULL);
    g_autoptr(GString) assembly = wrappers_write_assembly(tracing);
}

/* The seeds keep their relocations and start at 0, so each can stand for its own one object. */
static void trace_everything(struct linked *linked, const char *path)
{
    AUTO(link_command) command = link_command_create((char *[]){"cc", (char *)path, NULL}, NULL);
    AUTO(inputs) inputs = inputs_create(command, path, linked->defined, NULL);
    g_autoptr(GHashTable) recorder_names = g_hash_table_new(g_str_hash, g_str_equal);
    AUTO(functions) functions = functions_create(inputs, linked, recorder_names);
    references_find(functions, inputs, command, linked);
    g_autoptr(GArray) selection =
        selection_make(functions, (char *[]){"*", NULL}, NULL, NULL, &(struct report){0}, NULL);
    if (!selection)
        return;
    struct tracing_subject subject = {command, linked, inputs, functions, selection, NULL};
    g_autoptr(GPtrArray) compiler = words_new(command->driver);
    AUTO(tracing)
    tracing = tracing_create(&subject, &(struct declaration_sources){0},
                             &(struct toolchain){.compiler = compiler}, NULL);
    write_wrappers(tracing, inputs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = scratch_write("program", data, size);
    AUTO(symbols) symbols = symbols_create(path, NULL);
    AUTO(elf_catalogue) catalogue = symbols ? elf_catalogue_create(symbols, NULL) : NULL;
    AUTO(linked) linked = linked_create(path, NULL);
    if (symbols && linked)
        describe_functions(symbols, linked->object);
    if (linked)
        trace_everything(linked, path);
    return 0;
}
