#include "import/recorder/wire/frames.h"

#include "import/recorder/wire/blocks.h"
#include "import/recorder/wire/packed_1.h"

enum {
    ESCAPE = 0x1b,
    PREFIX_SIZE = sizeof CONTRAIL_LINE_PREFIX - 1,
    LINE_DIGITS = CONTRAIL_LINE_BYTES / 3 * 4,
};

/* Bytes to search for frames: the input itself, or what its lines decode to. */
struct scanner {
    GByteArray *held; /* The start of what may be a frame. */
    uint64_t offset;  /* Of the first byte that is held, or else of the next. */
};

/* What follows a prefix. A terminal may have wrapped it, so it is decoded row by row. */
struct frame_line {
    bool is_open;
    size_t digit_count;
    size_t decoded_count;
    gint state; /* These two are the decoder's. */
    guint saved;
    char digits[LINE_DIGITS];
    uint64_t offset;
};

struct frame_finder {
    frame_handler *handle;
    void *context;
    struct scanner binary;
    struct scanner text;
    size_t prefix_matched;
    bool is_in_escape;
    struct frame_line line;
};

struct frame_finder *frame_finder_create(frame_handler *handle, void *context)
{
    struct frame_finder *finder = g_new(struct frame_finder, 1);
    *finder = (struct frame_finder){.handle = handle,
                                    .context = context,
                                    .binary.held = g_byte_array_new(),
                                    .text.held = g_byte_array_new()};
    return finder;
}

void frame_finder_destroy(struct frame_finder *finder)
{
    g_byte_array_unref(finder->binary.held);
    g_byte_array_unref(finder->text.held);
    g_free(finder);
}

bool frame_starts_at(const uint8_t *bytes, size_t size)
{
    return size >= CONTRAIL_FRAME_HEADER_SIZE &&
           memcmp(bytes, CONTRAIL_FRAME_MAGIC, CONTRAIL_FRAME_MAGIC_SIZE) == 0 &&
           contrail_crc(0, bytes, CONTRAIL_FRAME_HEADER_CRC_AT) ==
               load_u32(bytes + CONTRAIL_FRAME_HEADER_CRC_AT, false);
}

bool frame_read_packets(const struct wire_frame *frame, struct wire_packets *packets)
{
    if (!frame->is_intact || !frame_has_packets(frame))
        return false;
    if (frame->type != CONTRAIL_FRAME_PACKET && frame->version > 1)
        return block_unpack(packets, frame->content, frame->size, frame->is_big_endian);
    g_array_set_size(packets->list, 1);
    struct wire_packet *packet = &g_array_index(packets->list, struct wire_packet, 0);
    return frame->type == CONTRAIL_FRAME_PACKET
               ? wire_packet_read(packet, frame->content, frame->size, frame->is_big_endian)
               : packed_1_unpack(packet, packets->records, frame->content, frame->size,
                                 frame->is_big_endian);
}

/* How many bytes it takes to judge what starts here. */
static size_t size_to_judge(const uint8_t *bytes, size_t size)
{
    if (memcmp(bytes, CONTRAIL_FRAME_MAGIC, MIN(size, CONTRAIL_FRAME_MAGIC_SIZE)) != 0)
        return 1;
    if (!frame_starts_at(bytes, size))
        return CONTRAIL_FRAME_HEADER_SIZE;
    return CONTRAIL_FRAME_HEADER_SIZE + (size_t)load_u16(bytes + CONTRAIL_FRAME_SIZE_AT, false) +
           CONTRAIL_FRAME_CRC_SIZE;
}

static struct wire_frame read_frame(const uint8_t *bytes, size_t size, uint64_t offset)
{
    struct wire_frame frame = {
        .version = bytes[CONTRAIL_FRAME_VERSION_AT],
        .type = bytes[CONTRAIL_FRAME_TYPE_AT],
        .is_big_endian = bytes[CONTRAIL_FRAME_BIG_ENDIAN_AT] & 1,
        .sequence = load_u32(bytes + CONTRAIL_FRAME_SEQUENCE_AT, false),
        .boot = load_u32(bytes + CONTRAIL_FRAME_BOOT_AT, false),
        .content = bytes + CONTRAIL_FRAME_HEADER_SIZE,
        .size = load_u16(bytes + CONTRAIL_FRAME_SIZE_AT, false),
        .offset = offset,
    };
    frame.is_cut = size < CONTRAIL_FRAME_HEADER_SIZE + frame.size + CONTRAIL_FRAME_CRC_SIZE;
    uint32_t header_crc = load_u32(bytes + CONTRAIL_FRAME_HEADER_CRC_AT, false);
    frame.is_intact = !frame.is_cut && contrail_crc(header_crc, frame.content, frame.size) ==
                                           load_u32(frame.content + frame.size, false);
    return frame;
}

static bool pass_text(struct frame_finder *finder, const uint8_t *bytes, size_t size,
                      GError **error);

/*
 * Advances `*used` over all that can be judged. After a bad frame the search goes on from its
 * second byte, because bytes may be missing and the next frame may start within its stated size.
 */
static bool scan(struct frame_finder *finder, struct scanner *scanner, const uint8_t *bytes,
                 size_t size, bool is_last, size_t *used, GError **error)
{
    bool is_binary = scanner == &finder->binary;
    while (*used < size) {
        const uint8_t *at = bytes + *used;
        size_t left = size - *used;
        size_t step = size_to_judge(at, left);
        if (step > left && !is_last)
            break;
        struct wire_frame frame = {0};
        if (step > CONTRAIL_FRAME_HEADER_SIZE) {
            frame = read_frame(at, left, is_binary ? scanner->offset : finder->line.offset);
            frame.end_offset = frame.offset + (is_binary && frame.is_intact ? step : 0);
            if (!finder->handle(finder->context, &frame, error))
                return false;
        }
        if (!frame.is_intact) {
            const uint8_t *next = memchr(at + 1, (uint8_t)CONTRAIL_FRAME_MAGIC[0], left - 1);
            step = next ? (size_t)(next - at) : left;
            if (is_binary && !pass_text(finder, at, step, error))
                return false;
        }
        *used += step;
        scanner->offset += step;
    }
    return true;
}

static bool scan_held(struct frame_finder *finder, struct scanner *scanner, bool is_last,
                      GError **error)
{
    size_t used = 0;
    bool is_good =
        scan(finder, scanner, scanner->held->data, scanner->held->len, is_last, &used, error);
    g_byte_array_remove_range(scanner->held, 0, (guint)used);
    return is_good;
}

/* Only a frame that straddles two writes is copied. */
static bool feed(struct frame_finder *finder, struct scanner *scanner, const uint8_t *bytes,
                 size_t size, GError **error)
{
    GByteArray *held = scanner->held;
    size_t used = 0;
    while (held->len > 0 && used < size) {
        size_t step = MIN(size_to_judge(held->data, held->len) - held->len, size - used);
        g_byte_array_append(held, bytes + used, (guint)step);
        used += step;
        if (!scan_held(finder, scanner, false, error))
            return false;
    }
    if (!scan(finder, scanner, bytes, size, false, &used, error))
        return false;
    g_byte_array_append(held, bytes + used, (guint)(size - used));
    return true;
}

/* Each line decodes alone, so a damaged one costs one frame. */
static bool end_row(struct frame_finder *finder, GError **error)
{
    struct frame_line *line = &finder->line;
    uint8_t bytes[CONTRAIL_LINE_BYTES + 3];
    size_t start = line->decoded_count;
    size_t size = g_base64_decode_step(line->digits + start, line->digit_count - start, bytes,
                                       &line->state, &line->saved);
    line->decoded_count = line->digit_count;
    /* A frame starts a line, so one that is still waiting for bytes will never get them. */
    if (start == 0 && frame_starts_at(bytes, size) &&
        !scan_held(finder, &finder->text, true, error))
        return false;
    return feed(finder, &finder->text, bytes, size, error);
}

static bool is_digit(uint8_t byte)
{
    return g_ascii_isalnum(byte) || byte == '+' || byte == '/' || byte == '=';
}

static void match_prefix(struct frame_finder *finder, uint8_t byte)
{
    if (byte == (uint8_t)CONTRAIL_LINE_PREFIX[finder->prefix_matched])
        finder->prefix_matched++;
    else if (byte != '/')
        finder->prefix_matched = 0;
    else if (finder->prefix_matched != 2) /* Of three slashes, the last two still match. */
        finder->prefix_matched = 1;
}

/* A short line goes on in the next row while its frame lacks bytes. */
static bool extend_line(struct frame_finder *finder, uint8_t byte, GError **error)
{
    struct frame_line *line = &finder->line;
    if (is_digit(byte)) {
        line->digits[line->digit_count++] = (char)byte;
        if (line->digit_count < LINE_DIGITS)
            return true;
    }
    if (!end_row(finder, error))
        return false;
    line->is_open =
        (byte == '\r' || byte == '\n') && (finder->text.held->len > 0 || line->digit_count < 4);
    return true;
}

/* Whether the byte belongs to a colour code. */
static bool is_escaped(struct frame_finder *finder, uint8_t byte)
{
    bool goes_on = finder->is_in_escape && g_ascii_isgraph(byte) && byte != '/';
    finder->is_in_escape = byte == ESCAPE || (goes_on && !g_ascii_isalpha(byte));
    return goes_on || byte == ESCAPE;
}

/* Nulls are passed over: serial drivers pad with them, and UTF-16 logs are half made of them. */
static bool pass_text(struct frame_finder *finder, const uint8_t *bytes, size_t size,
                      GError **error)
{
    for (size_t i = 0; i < size; i++) {
        if (finder->prefix_matched == 0 && !finder->line.is_open) {
            const uint8_t *slash = memchr(bytes + i, '/', size - i);
            if (!slash)
                break;
            i = (size_t)(slash - bytes);
        }
        if (bytes[i] == '\0' || is_escaped(finder, bytes[i]))
            continue;
        match_prefix(finder, bytes[i]);
        if (finder->prefix_matched == PREFIX_SIZE) {
            finder->prefix_matched = 0;
            finder->line = (struct frame_line){
                .is_open = true, .offset = finder->binary.offset + i + 1 - PREFIX_SIZE};
        } else if (finder->line.is_open && !extend_line(finder, bytes[i], error)) {
            return false;
        }
    }
    return true;
}

bool frame_finder_write(struct frame_finder *finder, const uint8_t *bytes, size_t size,
                        GError **error)
{
    return feed(finder, &finder->binary, bytes, size, error);
}

bool frame_finder_finish(struct frame_finder *finder, GError **error)
{
    return scan_held(finder, &finder->binary, true, error) && end_row(finder, error) &&
           scan_held(finder, &finder->text, true, error);
}
