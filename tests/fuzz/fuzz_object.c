/*
 * What the trace linker reads and copies: an ELF object, or an archive of them. A thin archive is
 * followed by its members, as a trace's metadata is by its streams.
 */
#include "fuzz.h"

#include "link/archive.h"
#include "link/command.h"
#include "link/object.h"

static GBytes *redirect_everything(GBytes *bytes)
{
    AUTO(object) object = object_create(bytes, SHT_SYMTAB);
    if (!object || object->symbol_count == 0)
        return NULL;
    object_export(object, &object->symbols[object->symbol_count - 1], "exported");
    for (uint32_t i = 0; i < object->section_count; i++) {
        uint32_t type = object->sections[i].header.sh_type;
        struct relocation relocation;
        for (uint32_t j = 0; (type == SHT_REL || type == SHT_RELA) &&
                             object_read_relocation(object, i, j, &relocation);
             j++)
            object_redirect(object, &relocation, "wrapper", false);
    }
    return object_take_copy(object);
}

/* The members of a thin archive could be any files of this machine. */
static bool reaches_outside(const struct archive *archive)
{
    g_autofree char *directory = canonical_path(scratch_path(""));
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
