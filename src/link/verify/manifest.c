#include "link/verify/manifest.h"

#include "base/json_writer.h"

#define MANIFEST_VERSION 1

struct manifest {
    const struct tracing *tracing;
    const struct verifier *verifier;
    struct text_buffer json;
    char *fault; /* The first, or NULL. */
};

static void add_hash(struct text_buffer *json, GBytes *bytes)
{
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes);
    json_add_string(json, "sha256", digest);
}

static void add_code(struct manifest *manifest, const struct input_unit *unit)
{
    struct text_buffer *json = &manifest->json;
    struct code_comparison code = verifier_compare_code(manifest->verifier, unit);
    json_begin_object(json, "code_bytes");
    json_add_unsigned(json, "unchanged", code.unchanged);
    json_add_unsigned(json, "relocated", code.relocated);
    json_add_unsigned(json, "discarded", code.discarded);
    json_add_unsigned(json, "unchecked", code.unlocated);
    json_end_object(json);
    json_add_text(json, "changed_section", code.changed_section);
    if (code.changed_section && !manifest->fault)
        manifest->fault = g_strdup_printf("the code of %s in %s is not the same in the output",
                                          code.changed_section, unit->label);
}

static void add_input(struct manifest *manifest, const struct input_unit *unit)
{
    struct text_buffer *json = &manifest->json;
    json_begin_object(json, NULL);
    json_add_string(json, "path", unit->file->path);
    json_add_text(json, "member", unit->member ? unit->member->name : NULL);
    add_hash(json, unit->object ? unit->object->bytes : unit->file->bytes);
    json_add_bool(json, "recorder", unit->is_recorder);
    if (unit->kind == UNIT_OBJECT)
        add_code(manifest, unit);
    json_end_object(json);
}

static void add_inputs(struct manifest *manifest)
{
    const struct inputs *inputs = manifest->tracing->subject.inputs;
    struct text_buffer *json = &manifest->json;
    json_begin_array(json, "files");
    for (size_t i = 0; i < inputs->files->len; i++) {
        const struct input_file *file = inputs->files->pdata[i];
        json_begin_object(json, NULL);
        json_add_string(json, "path", file->path);
        add_hash(json, file->bytes);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "objects");
    for (size_t i = 0; i < inputs->units->len; i++)
        add_input(manifest, inputs->units->pdata[i]);
    json_end_array(json);
}

static void add_redirected(struct text_buffer *json, const struct reference *reference)
{
    const struct relocation *relocation = &reference->edit.relocation;
    json_begin_object(json, NULL);
    json_add_string(json, "object", reference->unit->label);
    json_add_string(json, "section", reference->unit->object->sections[relocation->section].name);
    json_add_unsigned(json, "offset", relocation->offset);
    json_add_string(json, "use",
                    reference->use == USE_CALL   ? "call"
                    : reference->use == USE_JUMP ? "jump"
                                                 : "address");
    json_add_bool(json, "new_relocation", relocation->index == NEW_RELOCATION);
    json_end_object(json);
}

static void add_functions(struct manifest *manifest)
{
    static const char *const extents[] = {"traced", "partly traced", "refused"};
    struct text_buffer *json = &manifest->json;
    json_begin_array(json, "functions");
    for (size_t i = 0; i < manifest->tracing->traced->len; i++) {
        const struct traced *traced = manifest->tracing->traced->pdata[i];
        json_begin_object(json, NULL);
        json_add_string(json, "name", traced->name);
        json_add_string(json, "symbol", traced->function->names->pdata[0]);
        json_add_text(json, "object",
                      traced->function->unit ? traced->function->unit->label : NULL);
        json_add_string(json, "verdict", extents[traced->extent]);
        json_add_text(json, "remarks", traced->remarks->str);
        json_begin_array(json, "redirected");
        for (size_t j = 0; traced->wrapper && j < traced->redirected->len; j++)
            add_redirected(json, traced->redirected->pdata[j]);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void add_direct_references(struct manifest *manifest)
{
    struct text_buffer *json = &manifest->json;
    g_autoptr(GArray) found = verifier_find_direct(manifest->verifier, manifest->tracing->traced);
    json_begin_array(json, "direct_references");
    for (size_t i = 0; i < found->len; i++) {
        const struct direct_reference *reference =
            &g_array_index(found, struct direct_reference, i);
        json_begin_object(json, NULL);
        json_add_string(json, "to", reference->to->function->symbol->name);
        json_add_string(json, "from", reference->from);
        json_add_unsigned(json, "address", reference->address);
        json_add_bool(json, "recorder", reference->is_by_recorder);
        json_end_object(json);
        if (reference->to->extent == TRACED_WHOLLY && !reference->is_by_recorder &&
            !manifest->fault)
            manifest->fault =
                g_strdup_printf("%s reaches %s directly, at %#" G_GINT64_MODIFIER "x",
                                reference->from, reference->to->name, reference->address);
    }
    json_end_array(json);
}

bool manifest_write(const char *path, const struct tracing *tracing, const struct linked *output,
                    const struct linked *twin, GError **error)
{
    if (!tracing->subject.functions->processor)
        return error_set(error, ERROR_UNSUPPORTED,
                         "--manifest: code for this processor cannot be checked");
    AUTO(verifier) verifier = verifier_create(tracing->subject.functions, output, twin);
    struct manifest manifest = {.tracing = tracing, .verifier = verifier};
    struct text_buffer *json = &manifest.json;
    json_begin_object(json, NULL);
    json_add_unsigned(json, "version", MANIFEST_VERSION);
    json_add_string(json, "output", tracing->subject.command->output);
    add_hash(json, output->object->bytes);
    add_inputs(&manifest);
    add_functions(&manifest);
    add_direct_references(&manifest);
    json_add_bool(json, "verified", !manifest.fault);
    json_end_object(json);

    struct text_buffer text = {0};
    json_indent(json, &text);
    text_buffer_add(&text, "\n");
    g_autofree char *fault = manifest.fault;
    bool is_written = toolchain_write(path, text.start, text_buffer_size(&text), error);
    g_free(json->start);
    g_free(text.start);
    return is_written && (!fault || error_set(error, ERROR_INVALID, "%s: %s", path, fault));
}
