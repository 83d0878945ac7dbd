/*
 * What the trace linker reads and copies: an ELF object, or an archive of them. A thin archive is
 * followed by its members, as a trace's metadata is by its streams.
 */
#include "fuzz.h"

#include "link/elf/archive.h"
#include "link/elf/object_edit.h"
#include "os/file.h"

static GBytes *redirect_everything(GBytes *bytes)
{
    AUTO(elf_object) object = elf_object_create(bytes, SHT_SYMTAB);
    if (!object || object->symbol_count == 0)
        return NULL;
    AUTO(object_edit) edit = object_edit_create(object);
    object_edit_export(edit, &object->symbols[object->symbol_count - 1], "exported");
    for (uint32_t i = 0; i < object->section_count; i++) {
        struct relocation_edit change = {0};
        for (uint32_t j = 0; object_read_relocation(object, i, j, &change.relocation); j++)
            object_edit_redirect(edit, change, "wrapper");
        change.relocation = (struct relocation){.section = i, .index = NEW_RELOCATION};
        if (object_holds_code(object, i))
            object_edit_redirect(edit, change, "wrapper");
    }
    return object_edit_write(edit);
}

/* The members of a thin archive could be any files of this machine. */
static bool reaches_outside(const struct archive *archive)
{
    g_autofree char *directory = file_resolve(scratch_path(""));
    for (guint i = 0; i < archive->members->len; i++) {
        const struct archive_member *member =
            &g_array_index(archive->members, struct archive_member, i);
        if (member->is_outside && !g_str_has_prefix(member->name, directory))
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, trace_metadata_size(data, size));
    if (!is_archive(bytes)) {
        g_bytes_unref(redirect_everything(bytes));
        return 0;
    }
    AUTO(archive) archive = archive_create(scratch_path("trace/metadata"), bytes, NULL);
    if (!archive || reaches_outside(archive))
        return 0;
    if (archive->is_thin)
        scratch_write_trace(data, size);
    for (guint i = 0; i < archive->members->len; i++) {
        struct archive_member *member = &g_array_index(archive->members, struct archive_member, i);
        g_autoptr(GBytes) content = archive_read(archive, member, NULL);
        member->replacement = content ? redirect_everything(content) : NULL;
    }
    g_bytes_unref(archive_copy(archive, NULL));
    return 0;
}
