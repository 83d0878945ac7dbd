#include "source/inflater.h"

#include "base/error.h"

#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

enum {
    GZIP_OR_ZLIB = MAX_WBITS + 32,
    /* Recordings shrink to a third or so. Only nested or empty data comes near this. */
    FREE_INFLATION = 64 * 1024 * 1024,
    INFLATION_RATIO_LIMIT = 1000,
    /* Damaged data inflates to plausible nonsense, so this much waits for the checksum. */
    HELD_LIMIT = 4 * 1024 * 1024,
};

enum inflater_state {
    INFLATING,
    BETWEEN_STREAMS,
    BROKEN
};

struct inflater {
    struct byte_sink sink;
    struct byte_sink *next;
    struct report *report;
    char *name;
    enum inflater_state state;
    bool is_gzip;
    bool is_in_dump;
    bool *is_corrupt;
    bool has_set_corrupt;
    GByteArray *held; /* NULL once it has been passed on. */
    const struct source *source;
    uint64_t offset;
    uint64_t inflated_size;
    z_stream stream;
    uint8_t output[128 * 1024];
};

bool inflater_recognises(const uint8_t *bytes)
{
    bool is_gzip = bytes[0] == 0x1f && bytes[1] == 0x8b;
    /* RFC 1950: deflate with a window of up to 32 KiB, no dictionary, and a check. */
    bool is_zlib = (bytes[0] & 0x8f) == Z_DEFLATED && !(bytes[1] & 0x20) &&
                   (bytes[0] << 8 | bytes[1]) % 31 == 0;
    bool is_text = true; /* "x^" and "HK" pass that check too. */
    for (size_t i = 0; i < BYTE_SINK_SIGNATURE_SIZE; i++)
        is_text &= g_ascii_isprint(bytes[i]) || g_ascii_isspace(bytes[i]);
    return is_gzip || (is_zlib && !is_text);
}

bool inflater_check_limit(const char *name, uint64_t input_size, uint64_t inflated_size,
                          GError **error)
{
    return inflated_size <= FREE_INFLATION + INFLATION_RATIO_LIMIT * input_size ||
           error_set(error, ERROR_UNSUPPORTED,
                     "%s: inflates to more than %d MiB plus %d times the size of the input", name,
                     FREE_INFLATION >> 20, INFLATION_RATIO_LIMIT);
}

/* Tapes, flash and block copies pad a file with zeros, and no stream begins with one. */
static void skip_padding(z_stream *stream)
{
    while (stream->total_in == 0 && stream->avail_in > 0 && *stream->next_in == 0) {
        stream->next_in++;
        stream->avail_in--;
    }
}

static bool release(struct inflater *inflater, bool is_corrupt, GError **error)
{
    g_autoptr(GByteArray) held = g_steal_pointer(&inflater->held);
    if (held && is_corrupt && !*inflater->is_corrupt)
        *inflater->is_corrupt = inflater->has_set_corrupt = true;
    /* Small writes stay in the cache. Garbage is told from the rest by a look at all of it. */
    size_t step = is_corrupt ? SIZE_MAX : sizeof inflater->output;
    for (size_t at = 0, size; held && at < held->len; at += size) {
        size = MIN(step, held->len - at);
        if (!inflater->next->write(inflater->next, held->data + at, size, error))
            return false;
    }
    return true;
}

static bool pass_on(struct inflater *inflater, size_t size, int status, GError **error)
{
    if (!inflater->held)
        return inflater->next->write(inflater->next, inflater->output, size, error);
    g_byte_array_append(inflater->held, inflater->output, (guint)size);
    bool goes_on = status == Z_OK || status == Z_BUF_ERROR;
    return (goes_on && inflater->held->len < HELD_LIMIT) ||
           release(inflater, !goes_on && status != Z_STREAM_END, error);
}

static bool inflater_write(struct byte_sink *sink, const uint8_t *bytes, size_t size,
                           GError **error)
{
    struct inflater *inflater = (struct inflater *)sink;
    z_stream *stream = &inflater->stream;
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    inflater->is_gzip |= inflater->offset == 0 && size > 0 && *bytes == 0x1f;
    inflater->offset += size;
    for (bool has_more = size > 0; has_more && inflater->state != BROKEN;) {
        skip_padding(stream);
        stream->next_out = inflater->output;
        stream->avail_out = sizeof inflater->output;
        int status = inflate(stream, Z_NO_FLUSH);
        size_t produced = sizeof inflater->output - stream->avail_out;
        inflater->inflated_size += produced;
        if (!inflater_check_limit(inflater->name, source_offset(inflater->source),
                                  inflater->inflated_size, error))
            return false;
        if (!pass_on(inflater, produced, status, error))
            return false;

        has_more = stream->avail_in > 0 || stream->avail_out == 0;
        if (status == Z_STREAM_END) {
            inflateReset(stream);
            inflater->state = BETWEEN_STREAMS;
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            report_add(inflater->report, REPORT_DAMAGE,
                       "%s: offset %" PRIu64 ": cannot decompress further: %s; "
                       "the damage may lie earlier",
                       inflater->name, inflater->offset - stream->avail_in,
                       stream->msg ? stream->msg : "error");
            inflater->state = BROKEN;
        } else if (stream->total_in > 1) { /* One byte, a newline say, is not yet a stream. */
            inflater->state = INFLATING;
        }
    }
    return true;
}

static bool inflater_skip(struct byte_sink *sink, GError **error)
{
    struct inflater *inflater = (struct inflater *)sink;
    inflater->state = BROKEN;
    return release(inflater, false, error);
}

static bool inflater_flush(struct byte_sink *sink, GError **error)
{
    struct inflater *inflater = (struct inflater *)sink;
    /* A dump is of no use until it is whole, but a gzip stream may be a live target's. */
    return (!inflater->is_gzip || release(inflater, false, error)) &&
           byte_sink_flush(inflater->next, error);
}

static bool inflater_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct inflater *inflater = (struct inflater *)sink;
    /* A dump that has its END line and no end has lost lines, and nothing says where. */
    if (!release(inflater, inflater->is_in_dump && ending == ENDING_COMPLETE, error))
        return false;
    if (inflater->state == INFLATING && ending != ENDING_STOPPED && ending != ENDING_BROKEN)
        report_add(inflater->report, REPORT_DAMAGE,
                   "%s: offset %" PRIu64 ": the compressed data is cut short", inflater->name,
                   inflater->offset);
    if (ending != ENDING_STOPPED || inflater->state == BROKEN)
        ending = inflater->state == BETWEEN_STREAMS ? ENDING_COMPLETE : ENDING_BROKEN;
    bool is_good = inflater->next->finish(inflater->next, ending, error);
    *inflater->is_corrupt &= !inflater->has_set_corrupt;
    return is_good;
}

static void inflater_destroy(struct byte_sink *sink)
{
    struct inflater *inflater = (struct inflater *)sink;
    byte_sink_destroy(inflater->next);
    g_clear_pointer(&inflater->held, g_byte_array_unref);
    inflateEnd(&inflater->stream);
    g_free(inflater->name);
    g_free(inflater);
}

struct byte_sink *inflater_create(const struct byte_sink_factory *factory, const char *name,
                                  bool is_in_dump)
{
    struct inflater *inflater = g_new0(struct inflater, 1);
    inflater->sink = (struct byte_sink){inflater_write, inflater_skip, inflater_flush,
                                        inflater_finish, inflater_destroy};
    g_autofree char *inner_name = g_strconcat(name, ", decompressed", NULL);
    inflater->next = factory->create(factory, inner_name);
    inflater->report = factory->report;
    inflater->source = factory->source;
    inflater->is_corrupt = factory->is_corrupt;
    inflater->is_in_dump = is_in_dump;
    inflater->held = g_byte_array_new();
    inflater->name = g_strdup(name);
    if (inflateInit2(&inflater->stream, GZIP_OR_ZLIB) != Z_OK)
        g_error("out of memory");
    return &inflater->sink;
}
