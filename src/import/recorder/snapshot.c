/*
 * Only the importer of memory images knows what it needs. So it runs on the target itself, and
 * whatever it asks for is the snapshot.
 */
#include "import/recorder/snapshot.h"

#include "base/error.h"
#include "import/recorder/image.h"
#include "import/recorder/order/memory.h"
#include "import/recorder/wire/wire_read.h"
#include "source/gdb/target.h"

#include <inttypes.h>

#define ANCHOR_SYMBOL "contrail_recorder"

enum {
    /* Small things lie together, and a request costs more than its bytes. Banks end on these. */
    BLOCK_SIZE = 256,
    SIZE_LIMIT = 256 * 1024 * 1024,
    PIECE_LIMIT = 16384,
};

struct memory_snapshot {
    struct memory_reader reader;
    const char *url;
    struct gdb_target *target;
    struct memory memory; /* It owns the bytes of its segments. */
    uint64_t size;
    GError *error;
};

/* Memory that is not there is for the importer to judge, as it is in an image. */
static bool fetch(struct memory_snapshot *snapshot, uint64_t address, uint64_t size)
{
    if (size > SIZE_LIMIT - snapshot->size || snapshot->memory.segments->len == PIECE_LIMIT)
        return error_set(&snapshot->error, ERROR_UNSUPPORTED,
                         "%s: the recorder has more than %d MiB or %d pieces: dump the RAM instead",
                         snapshot->url, SIZE_LIMIT >> 20, PIECE_LIMIT);
    g_autofree uint8_t *bytes = g_malloc(size);
    if (!gdb_target_read(snapshot->target, address, bytes, size, &snapshot->error)) {
        if (snapshot->error->code == ERROR_INVALID)
            g_clear_error(&snapshot->error);
        return false;
    }
    struct segment segment = {address, size, g_steal_pointer(&bytes)};
    g_array_append_val(snapshot->memory.segments, segment);
    snapshot->size += size;
    return true;
}

static const uint8_t *read_memory(struct memory_reader *reader, uint64_t address, uint64_t size)
{
    struct memory_snapshot *snapshot = (struct memory_snapshot *)reader;
    const uint8_t *bytes = memory_at(&snapshot->memory, address, size);
    uint64_t first = address - address % BLOCK_SIZE;
    uint64_t last = (address + size - 1) | (BLOCK_SIZE - 1);
    if (bytes || snapshot->error || size == 0 || address + size < address)
        return bytes;
    if (!fetch(snapshot, first, last - first + 1) && !snapshot->error)
        fetch(snapshot, address, size);
    return memory_at(&snapshot->memory, address, size);
}

static struct memory_snapshot *memory_snapshot_create(const char *url)
{
    struct memory_snapshot *snapshot = g_new(struct memory_snapshot, 1);
    *snapshot = (struct memory_snapshot){
        .reader.read = read_memory,
        .url = url,
        .memory.segments = g_array_new(false, false, sizeof(struct segment)),
    };
    return snapshot;
}

static void memory_snapshot_destroy(struct memory_snapshot *snapshot)
{
    g_clear_pointer(&snapshot->target, gdb_target_destroy);
    for (guint i = 0; i < snapshot->memory.segments->len; i++)
        g_free((void *)g_array_index(snapshot->memory.segments, struct segment, i).bytes);
    g_array_unref(snapshot->memory.segments);
    g_clear_error(&snapshot->error);
    g_free(snapshot);
}
DEFINE_AUTO(memory_snapshot)

static bool check_reading(struct memory_snapshot *snapshot, GError **error)
{
    if (!snapshot->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&snapshot->error));
    return false;
}

static bool read_anchor(struct memory_snapshot *snapshot, uint64_t address,
                        struct contrail_anchor *anchor, const uint8_t **bytes, GError **error)
{
    *bytes = read_memory(&snapshot->reader, address, sizeof *anchor);
    if (!check_reading(snapshot, error))
        return false;
    if (*bytes && image_read_anchor(*bytes, anchor) && anchor->own_address == address)
        return true;
    return error_set(error, ERROR_INVALID,
                     "%s: no recorder is at 0x%" PRIx64 ": the target must run this ELF file, and "
                     "be past contrail_start()",
                     snapshot->url, address);
}

/* Every event changes the head of its ring. A CPU that the server has not halted may be writing. */
static bool check_stillness(struct memory_snapshot *snapshot, uint64_t address,
                            const uint8_t *before, size_t size, GError **error)
{
    g_autofree uint8_t *after = g_malloc(size);
    if (!gdb_target_read(snapshot->target, address, after, size, error))
        return false;
    return memcmp(before, after, size) == 0 ||
           error_set(error, ERROR_INVALID,
                     "%s: the target went on recording while it was read: have the server halt "
                     "all of its CPUs",
                     snapshot->url);
}

static bool read_recorder(struct memory_snapshot *snapshot, uint64_t address,
                          const struct import_options *options, GError **error)
{
    struct contrail_anchor anchor = {0};
    const uint8_t *bytes;
    if (!read_anchor(snapshot, address, &anchor, &bytes, error))
        return false;
    uint64_t rings_size = (uint64_t)anchor.ring_stride * anchor.identity.ring_count;
    const uint8_t *rings = read_memory(&snapshot->reader, anchor.rings_address, rings_size);
    /* What is wrong with it is said when the snapshot is imported, and by then it has been kept. */
    struct report unheard = {0};
    struct import_context context = {
        .options = options, .report = &unheard, .memory_reader = &snapshot->reader};
    image_visit(&context, snapshot->url, bytes);
    return check_reading(snapshot, error) &&
           (!rings || check_stillness(snapshot, anchor.rings_address, rings, rings_size, error));
}

GBytes *snapshot_take(const char *url, const struct source_options *source_options,
                      const struct import_options *options, struct report *report, GError **error)
{
    uint64_t address;
    if (!options->symbols) {
        error_set(error, ERROR_USAGE, "%s: give the target's ELF file with -e", url);
        return NULL;
    }
    if (!symbols_find_variable(options->symbols, ANCHOR_SYMBOL, &address)) {
        error_set(error, ERROR_INVALID,
                  "%s: the ELF file has no symbol " ANCHOR_SYMBOL ": expected one that has "
                  "Contrail's recorder, and is not stripped",
                  url);
        return NULL;
    }
    AUTO(memory_snapshot) snapshot = memory_snapshot_create(url);
    snapshot->target = gdb_target_create(url, source_options, report, error);
    if (!snapshot->target || !read_recorder(snapshot, address, options, error))
        return NULL;
    g_clear_pointer(&snapshot->target, gdb_target_destroy);
    return segments_write_core(snapshot->memory.segments);
}
