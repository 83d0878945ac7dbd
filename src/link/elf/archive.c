#include "link/elf/archive.h"

#include "base/bytes.h"
#include "os/file.h"

#define MAGIC "!<arch>\n"
#define MAGIC_SIZE 8
#define HEADER_END "`\n"
#define THIN_MAGIC "!<thin>\n"

/* Text, padded with spaces. */
struct member_header {
    char name[16], date[12], user[6], group[6], mode[8], size[10], end[2];
};

static bool starts_with(GBytes *bytes, const char *magic)
{
    return g_bytes_get_size(bytes) >= MAGIC_SIZE &&
           memcmp(g_bytes_get_data(bytes, NULL), magic, MAGIC_SIZE) == 0;
}

bool is_archive(GBytes *bytes)
{
    return starts_with(bytes, MAGIC) || starts_with(bytes, THIN_MAGIC);
}

static const struct member_header *header_at(GBytes *archive, size_t offset)
{
    size_t size;
    const char *bytes = g_bytes_get_data(archive, &size);
    bool fits = offset <= size && size - offset >= sizeof(struct member_header);
    return fits ? (const struct member_header *)(bytes + offset) : NULL;
}

static size_t read_decimal(const char *field, size_t size)
{
    g_autofree char *text = g_strndup(field, size);
    return g_ascii_strtoull(text, NULL, 10);
}

static size_t stated_size(const struct member_header *header)
{
    return read_decimal(header->size, sizeof header->size);
}

/* The index, and the table of long names. */
static bool is_table(const struct member_header *header)
{
    return header->name[0] == '/' && !g_ascii_isdigit(header->name[1]);
}

static char *read_name(const struct member_header *header, const char *long_names,
                       size_t long_names_size)
{
    const char *name = header->name;
    size_t room = sizeof header->name;
    if (name[0] == '/' && !is_table(header)) {
        size_t offset = MIN(read_decimal(name + 1, room - 1), long_names_size);
        name = long_names + offset;
        room = long_names_size - offset;
    }
    const char *end = memchr(name, '\n', room);
    char *text = g_strchomp(g_strndup(name, end ? (size_t)(end - name) : room));
    if (!is_table(header) && g_str_has_suffix(text, "/"))
        text[strlen(text) - 1] = '\0';
    return text;
}

static void clear_member(void *element)
{
    struct archive_member *member = element;
    g_free(member->name);
    g_bytes_unref(member->replacement);
}

struct archive *archive_create(const char *path, GBytes *bytes, GError **error)
{
    AUTO(archive) archive = g_new(struct archive, 1);
    *archive = (struct archive){g_bytes_ref(bytes), starts_with(bytes, THIN_MAGIC),
                                g_array_new(false, false, sizeof(struct archive_member))};
    g_array_set_clear_func(archive->members, clear_member);
    g_autofree char *absolute = file_resolve(path);
    g_autofree char *directory = g_path_get_dirname(absolute);
    const char *long_names = "";
    size_t long_names_size = 0;

    const struct member_header *header;
    for (size_t offset = MAGIC_SIZE; (header = header_at(bytes, offset));) {
        struct archive_member member = {.offset = offset,
                                        .size = stated_size(header),
                                        .is_outside = archive->is_thin && !is_table(header)};
        size_t stored = member.is_outside ? 0 : member.size;
        if (memcmp(header->end, HEADER_END, 2) != 0 ||
            stored > g_bytes_get_size(bytes) - offset - sizeof *header) {
            error_set(error, ERROR_INVALID, "%s: damaged member at offset %zu", path, offset);
            return NULL;
        }
        member.name = read_name(header, long_names, long_names_size);
        if (member.is_outside) {
            g_autofree char *relative = member.name;
            g_autofree char *whole = g_canonicalize_filename(relative, directory);
            member.name = file_resolve(whole);
        } else if (g_str_equal(member.name, "//")) {
            long_names = (const char *)(header + 1);
            long_names_size = member.size;
        }
        g_array_append_val(archive->members, member);
        offset += sizeof *header + stored + stored % 2;
    }
    return g_steal_pointer(&archive);
}

void archive_destroy(struct archive *archive)
{
    g_bytes_unref(archive->bytes);
    g_array_unref(archive->members);
    g_free(archive);
}

/* NULL if the archive does not hold all of it. */
static GBytes *content_at(GBytes *archive, size_t offset)
{
    const struct member_header *header = header_at(archive, offset);
    if (!header || stated_size(header) > g_bytes_get_size(archive) - offset - sizeof *header)
        return NULL;
    return g_bytes_new_from_bytes(archive, offset + sizeof *header, stated_size(header));
}

GBytes *archive_read(const struct archive *archive, const struct archive_member *member,
                     GError **error)
{
    if (!member->is_outside)
        return content_at(archive->bytes, member->offset);
    g_autoptr(GBytes) file = file_load(member->name, error);
    /* A member of an ordinary archive that was added to a thin one is "/NAME:OFFSET". */
    const struct member_header *header = header_at(archive->bytes, member->offset);
    const char *colon = header ? memchr(header->name, ':', sizeof header->name) : NULL;
    if (!file || !colon || !is_archive(file))
        return g_steal_pointer(&file);
    size_t offset = read_decimal(colon + 1, (size_t)(header->date - colon - 1));
    GBytes *content = content_at(file, offset);
    if (!content)
        error_set(error, ERROR_INVALID, "%s: damaged member at offset %zu", member->name, offset);
    return content;
}

/* It is a count and that many offsets of members, all big-endian, and then names. */
static void update_index(uint8_t *index, size_t size, size_t width, GHashTable *new_offsets)
{
    size_t count = size < width ? 0 : width == 4 ? load_u32(index, true) : load_u64(index, true);
    for (size_t i = 1; i <= count && i < size / width; i++) {
        uint8_t *entry = index + i * width;
        size_t old = width == 4 ? load_u32(entry, true) : load_u64(entry, true);
        uint64_t new = GUINT64_TO_BE(
            GPOINTER_TO_SIZE(g_hash_table_lookup(new_offsets, GSIZE_TO_POINTER(old))));
        memcpy(entry, (uint8_t *)&new + sizeof new - width, width);
    }
}

GBytes *archive_copy(const struct archive *archive, GError **error)
{
    g_autoptr(GString) copy = g_string_new(MAGIC);
    g_autoptr(GHashTable) new_offsets = g_hash_table_new(NULL, NULL);
    const struct archive_member *members = (void *)archive->members->data;
    for (size_t i = 0; i < archive->members->len; i++) {
        g_autoptr(GBytes) content = members[i].replacement
                                        ? g_bytes_ref(members[i].replacement)
                                        : archive_read(archive, &members[i], error);
        if (!content)
            return NULL;
        size_t size = g_bytes_get_size(content);
        g_hash_table_insert(new_offsets, GSIZE_TO_POINTER(members[i].offset),
                            GSIZE_TO_POINTER(copy->len));
        g_string_append_len(copy, header_at(archive->bytes, members[i].offset)->name,
                            offsetof(struct member_header, size));
        g_string_append_printf(copy, "%-10zu" HEADER_END, size);
        g_string_append_len(copy, g_bytes_get_data(content, NULL), (gssize)size);
        g_string_append_len(copy, "\n", (gssize)(size % 2));
    }
    bool is_wide = archive->members->len > 0 && g_str_equal(members->name, "/SYM64/");
    if (is_wide || (archive->members->len > 0 && g_str_equal(members->name, "/")))
        update_index((uint8_t *)copy->str + MAGIC_SIZE + sizeof(struct member_header),
                     members->size, is_wide ? 8 : 4, new_offsets);
    return g_string_free_to_bytes(g_steal_pointer(&copy));
}
