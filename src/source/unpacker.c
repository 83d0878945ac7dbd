#include "source/unpacker.h"

#include "base/error.h"
#include "os/file.h"
#include "os/process.h"
#include "source/inflater.h"

#include <archive.h>
#include <archive_entry.h>
#define ZLIB_CONST
#include <zlib.h>

/* It is loaded on demand, since linking it and all that it needs would slow every start. */
#define LIBRARY "libarchive.so.13"
/* clang-format off */
#define CALLS(CALL)                                                                                \
    CALL(read_new) CALL(read_free) CALL(read_open) CALL(read_open_fd) CALL(read_next_header)       \
    CALL(read_data) CALL(error_string) CALL(entry_pathname) CALL(entry_filetype)                   \
    CALL(entry_hardlink) CALL(read_support_format_tar) CALL(read_support_format_zip)               \
    CALL(read_support_filter_xz) CALL(read_support_filter_bzip2) CALL(read_support_filter_zstd)    \
    CALL(read_support_filter_lz4) CALL(format) CALL(filter_bytes) CALL(read_header_position)
/* clang-format on */

enum {
    BLOCK_SIZE = 64 * 1024,
    TAR_HEADER_SIZE = 512,
    TAR_MAGIC_OFFSET = 257,
};

struct unpacker {
#define DECLARE(name) __typeof__(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    CALLS(DECLARE)
    struct archive *archive;
    const char *path;
    struct spooled_files *files;
    struct report *report;
    int fd;
    gzFile gzip; /* libarchive would not verify the checksum. NULL for other kinds. */
    uint64_t packed_size;
    uint64_t unpacked_size;
    uint8_t input[BLOCK_SIZE];
    uint8_t output[BLOCK_SIZE];
};

bool unpacker_recognises(const uint8_t *signature)
{
    static const char *const magics[] = {"PK\3\4", "\3757zXZ", "\x28\xb5\x2f\xfd",
                                         "\x04\x22\x4d\x18"};
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (memcmp(signature, magics[i], strlen(magics[i])) == 0)
            return true;
    }
    return memcmp(signature, "BZh", 3) == 0 && memcmp(signature + 4, "1AY&", 4) == 0;
}

static bool is_gzip(const uint8_t *start)
{
    return start[0] == 0x1f && start[1] == 0x8b;
}

static bool is_tar(const uint8_t *header)
{
    return memcmp(header + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) == 0;
}

static bool inflates_to_tar(const uint8_t *bytes, size_t size)
{
    uint8_t header[TAR_HEADER_SIZE] = {0};
    z_stream stream = {
        .next_in = bytes, .avail_in = (uInt)size, .next_out = header, .avail_out = sizeof header};
    if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK)
        return false;
    inflate(&stream, Z_NO_FLUSH);
    inflateEnd(&stream);
    return is_tar(header);
}

bool unpacker_recognises_file(const char *path)
{
    uint8_t start[4096] = {0};
    size_t size = g_str_equal(path, "-") ? 0 : file_peek(path, start, sizeof start);
    return is_gzip(start) ? inflates_to_tar(start, size)
                          : unpacker_recognises(start) || is_tar(start);
}

static bool load_library(struct unpacker *self, GError **error)
{
#define LOAD(name) &&process_find_symbol(LIBRARY, "archive_" #name, (void **)&self->name, error)
    return true CALLS(LOAD);
}

static la_ssize_t read_gzip(G_GNUC_UNUSED struct archive *archive, void *context,
                            const void **block)
{
    struct unpacker *self = context;
    *block = self->input;
    return gzread(self->gzip, self->input, sizeof self->input);
}

static const char *explain(const struct unpacker *self)
{
    const char *text = self->error_string(self->archive);
    return text ? text : "its data is corrupt";
}

static bool open_archive(struct unpacker *self, GError **error)
{
    struct file_status status;
    self->fd = file_open(self->path, &status, error);
    if (self->fd < 0)
        return false;
    self->packed_size = status.size;
    if (file_read_at(self->fd, 0, self->input, 2) == 2 && is_gzip(self->input))
        self->gzip = gzdopen(self->fd, "rb");
    struct archive *archive = self->archive = self->read_new();
    self->read_support_format_tar(archive);
    self->read_support_format_zip(archive);
    self->read_support_filter_xz(archive);
    self->read_support_filter_bzip2(archive);
    self->read_support_filter_zstd(archive);
    self->read_support_filter_lz4(archive);
    int result = self->gzip ? self->read_open(archive, self, NULL, read_gzip, NULL)
                            : self->read_open_fd(archive, self->fd, BLOCK_SIZE);
    return result == ARCHIVE_OK ||
           error_set(error, ERROR_NOT_A_TRACE, "%s: not a readable tar or zip archive: %s",
                     self->path, explain(self));
}

static void note_damage(struct unpacker *self, const char *path, const char *cause)
{
    report_add(self->report, REPORT_DAMAGE, "%s: %s", path, cause);
    self->report->has_unplaced_damage = true;
}

static bool count_bytes(struct unpacker *self, size_t size, GError **error)
{
    self->unpacked_size += size;
    return inflater_check_limit(self->path, self->packed_size, self->unpacked_size, error);
}

static bool take_member(struct unpacker *self, struct archive_entry *entry, GError **error)
{
    const char *name = self->entry_pathname(entry);
    if (self->entry_filetype(entry) == AE_IFDIR)
        return true;
    if (!name) {
        note_damage(self, self->path, "a member whose name this locale cannot hold is left out");
        return true;
    }
    /* No ".." is left to lead a conversion out of its directory. */
    g_autofree char *inner = g_canonicalize_filename(name, "/");
    g_autofree char *path = g_build_filename(self->path, inner, NULL);
    if (self->entry_filetype(entry) != AE_IFREG || self->entry_hardlink(entry)) {
        note_damage(self, path,
                    "a link or device is left out; pack with 'tar -h --hard-dereference'");
        return true;
    }
    spooled_files_begin(self->files, path);
    la_ssize_t size;
    while ((size = self->read_data(self->archive, self->output, sizeof self->output)) > 0) {
        if (!count_bytes(self, (size_t)size, error) ||
            !spooled_files_append(self->files, self->output, (size_t)size, error))
            return false;
    }
    if (size < 0)
        note_damage(self, path, explain(self));
    return true;
}

/* The checksum comes after the padding that follows the last member. */
static bool verify_gzip(struct unpacker *self, GError **error)
{
    for (int size; (size = gzread(self->gzip, self->input, sizeof self->input)) > 0;) {
        if (!count_bytes(self, (size_t)size, error))
            return false;
    }
    int status;
    gzerror(self->gzip, &status);
    if (status != Z_OK)
        note_damage(self, self->path, "the compressed data is cut short or fails its checksum");
    return true;
}

/* libarchive takes a cut between two members for the end, although zeros should mark that. */
static bool lacks_end_of_tar(const struct unpacker *self)
{
    return (self->format(self->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           self->filter_bytes(self->archive, 0) == self->read_header_position(self->archive);
}

static bool take_members(struct unpacker *self, GError **error)
{
    uint64_t damage_count = self->report->damage_count;
    struct archive_entry *entry;
    int status;
    for (unsigned count = 1;
         (status = self->read_next_header(self->archive, &entry)) == ARCHIVE_OK ||
         status == ARCHIVE_WARN;
         count++) {
        if (count > UNPACKER_MEMBER_LIMIT)
            return error_set(error, ERROR_UNSUPPORTED, "%s has more than %d members", self->path,
                             UNPACKER_MEMBER_LIMIT);
        if (!take_member(self, entry, error))
            return false;
    }
    if (status != ARCHIVE_EOF && self->report->damage_count == damage_count)
        note_damage(self, self->path, explain(self));
    if (status == ARCHIVE_EOF && lacks_end_of_tar(self))
        note_damage(self, self->path, "it is cut short, so members may be missing");
    return status != ARCHIVE_EOF || !self->gzip || verify_gzip(self, error);
}

bool unpacker_run(const char *path, struct spooled_files *files, struct report *report,
                  GError **error)
{
    g_autofree struct unpacker *self = g_new0(struct unpacker, 1);
    self->path = path;
    self->files = files;
    self->report = report;
    self->fd = -1;
    bool is_done =
        load_library(self, error) && open_archive(self, error) && take_members(self, error);
    if (self->archive)
        self->read_free(self->archive);
    if (self->gzip)
        gzclose(self->gzip);
    else
        file_close(self->fd);
    return is_done;
}
