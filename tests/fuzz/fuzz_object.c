/* What the trace linker reads and copies: an ELF object, or an archive of them. */
#include "fuzz.h"

#include "link/archive.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    if (!is_archive(bytes)) {
        g_bytes_unref(redirect_everything(bytes));
        return 0;
    }
    AUTO(archive) archive = archive_create(scratch_path("library.a"), bytes, NULL);
    /* The members of a thin one could be any files of this machine. */
    if (!archive || archive->is_thin)
        return 0;
    for (guint i = 0; i < archive->members->len; i++) {
        struct archive_member *member = &g_array_index(archive->members, struct archive_member, i);
        g_autoptr(GBytes) content = archive_read(archive, member, NULL);
        member->replacement = redirect_everything(content);
    }
    g_bytes_unref(archive_copy(archive, NULL));
    return 0;
}
