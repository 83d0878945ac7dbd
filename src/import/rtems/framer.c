#include "import/rtems/framer.h"

#include "import/rtems/frame/damage.h"
#include "import/rtems/recording.h"

#include <inttypes.h>

#define MAGIC 0x82e14ec1U
#define FORMAT_WORD(number) ((number)*0x11111111U) /* 1 and 2 are little endian, 2 and 4 wide. */

enum {
    HEADER_SIZE = 8,
    HEADER_AND_VERSION_SIZE = 12,
    CHUNK_REACH_ITEMS = 4096,
    REGULAR_ROUNDS = 2,
    SMALLEST_FETCH_ITEMS = 64,
    HEADER_REACH_ITEMS = 32, /* A header shows within this many items, however it lies in them. */
};

enum framer_state {
    AT_HEADER,
    IN_HEAD,
    IN_BODY,
    IN_DAMAGE
};

enum framer_step {
    STEP_AGAIN,
    STEP_NEEDS_BYTES,
    STEP_FAILED
};

struct framer {
    struct byte_sink sink;
    struct import_context *context;
    char *name;
    enum framer_state state;
    bool starts_input;
    bool has_given_up; /* The rest is garbage. */
    bool is_draining;  /* No more bytes join these, so judge by what there is. */

    GByteArray *buffer;
    uint64_t buffer_offset; /* In the stream. */
    size_t start;           /* What is before this has been passed on. */
    size_t next;            /* What is before this looks good. */

    struct rtems_head head;
    struct rtems_recording *recording; /* From the end of the head on. */
    bool needs_a_look[RTEMS_EVENT_COUNT];
    unsigned cpu;
    bool cpu_repeats;             /* As in a dump, which takes each ring in pieces. */
    unsigned regular_chunk_count; /* That followed the CPU before. */
    bool has_been_irregular;
    bool knows_turn;
    size_t longest_chunk;
    size_t chunk_length; /* In items that have been passed on. */
    bool is_opening_chunk;
    bool has_last_word;
    uint32_t last_word; /* Of the last item that was passed on in this chunk. */

    uint64_t damage_offset;
    uint64_t odd_offset;     /* Of the item that showed the damage. */
    bool damage_is_reported; /* By an earlier stage, which knows just where it begins. */
};

bool rtems_framer_recognises(const uint8_t *bytes)
{
    unsigned number = bytes[0] & 0xf;
    return number >= 1 && number <= 4 && load_u32(bytes, false) == FORMAT_WORD(number) &&
           load_u32(bytes + 4, number > 2) == MAGIC;
}

static bool is_header_and_version(const uint8_t *bytes)
{
    return rtems_framer_recognises(bytes) && load_u32(bytes + HEADER_SIZE, bytes[0] > 0x22) == 1;
}

size_t rtems_framer_find(const uint8_t *bytes, size_t size)
{
    if (size < HEADER_AND_VERSION_SIZE)
        return size;
    /* The magic has this byte at one of its ends, and text never has it. */
    const uint8_t *end = bytes + size - 4;
    for (const uint8_t *at = bytes + 4; (at = memchr(at, 0xc1, (size_t)(end - at))); at++) {
        if (end - at >= 4 && is_header_and_version(at - 4))
            return (size_t)(at - 4 - bytes);
        if (at - bytes >= 7 && is_header_and_version(at - 7))
            return (size_t)(at - 7 - bytes);
    }
    return size;
}

static const uint8_t *bytes_at(const struct framer *framer, size_t position)
{
    return framer->buffer->data + position;
}

static size_t size_ahead(const struct framer *framer)
{
    return framer->buffer->len - framer->next;
}

static size_t items_ahead(const struct framer *framer)
{
    return MIN(size_ahead(framer) / framer->head.format.item_size, DAMAGE_ITEMS_AHEAD);
}

static bool must_wait_for(const struct framer *framer, size_t size)
{
    return size_ahead(framer) < size && !framer->is_draining;
}

static bool is_at_header(const struct framer *framer)
{
    return size_ahead(framer) >= HEADER_AND_VERSION_SIZE &&
           is_header_and_version(bytes_at(framer, framer->next));
}

static void move_to(struct framer *framer, size_t position)
{
    framer->start = framer->next = position;
}

static void pass_on_items(struct framer *framer, size_t count)
{
    const struct rtems_format *format = &framer->head.format;
    if (count == 0)
        return;
    recording_add_items(framer->recording, bytes_at(framer, framer->start), count);
    framer->start += count * format->item_size;
    framer->last_word =
        rtems_item_word(format, bytes_at(framer, framer->start - format->item_size));
    framer->has_last_word = true;
    framer->chunk_length += count;
    framer->is_opening_chunk = false;
}

static size_t items_behind(const struct framer *framer)
{
    return (framer->next - framer->start) / framer->head.format.item_size;
}

/* `end` is where the next recording, or nothing, begins. */
static void end_recording(struct framer *framer, size_t end, enum ending ending)
{
    struct report *report = framer->context->report;
    uint64_t offset = framer->buffer_offset + end;
    if (framer->state == IN_BODY)
        pass_on_items(framer, (end - framer->start) / framer->head.format.item_size);

    bool is_cut = end > framer->start || (framer->state == IN_HEAD && !framer->head.threads->len) ||
                  (framer->recording && recording_expects_items(framer->recording));
    if (framer->state == IN_DAMAGE && !framer->damage_is_reported)
        report_add(report, REPORT_DAMAGE, "%s: offsets %" PRIu64 " to %" PRIu64 " hold no records",
                   framer->name, framer->damage_offset, offset);
    else if (framer->state != IN_DAMAGE && is_cut && ending != ENDING_STOPPED &&
             ending != ENDING_BROKEN)
        report_add(report, REPORT_DAMAGE, "%s: offset %" PRIu64 ": the recording is cut short",
                   framer->name, offset);
    else if (ending == ENDING_UNMARKED)
        report_add(report, REPORT_DAMAGE, "%s: there is no END line, and the dump seems cut short",
                   framer->name);

    framer->context->is_recognised |= framer->state == IN_HEAD;
    bool is_dump = !framer->starts_input && end == framer->buffer->len;
    framer->starts_input = false;
    is_cut = (is_cut && ending != ENDING_STOPPED) || ending == ENDING_BROKEN ||
             ending == ENDING_UNMARKED;
    if (framer->recording && framer->state == IN_DAMAGE)
        recording_skip(framer->recording, 0, false);
    if (framer->recording)
        recording_finish(framer->recording, is_cut                                 ? INPUT_IS_CUT
                                            : is_dump && ending == ENDING_COMPLETE ? DUMP_ENDS
                                                                                   : STREAM_ENDS);
    g_clear_pointer(&framer->recording, recording_destroy);
    rtems_head_deinit(&framer->head);
    framer->state = AT_HEADER;
    move_to(framer, end);
}

static enum framer_step step_at_header(struct framer *framer)
{
    if (size_ahead(framer) < HEADER_SIZE)
        return STEP_NEEDS_BYTES;
    import_expect_recording(framer->context);
    unsigned number = *bytes_at(framer, framer->next) & 0xf;
    rtems_head_init(&framer->head, number % 2 == 0 ? 12 : 8, number > 2);
    framer->state = IN_HEAD;
    move_to(framer, framer->next + HEADER_SIZE);
    return STEP_AGAIN;
}

static void drop_garbage(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    size_t count = size_ahead(framer) / format->item_size;
    size_t trusted = damage_count_before_garbage(format, bytes_at(framer, framer->next), count);
    framer->has_given_up = trusted < count;
    if (framer->has_given_up)
        g_byte_array_set_size(framer->buffer, (guint)(framer->next + trusted * format->item_size));
    else
        recording_distrust(framer->recording);
}

static void begin_body(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    for (unsigned number = 0; number < RTEMS_EVENT_COUNT; number++) {
        enum rtems_meaning meaning = rtems_meaning(format->events, number);
        framer->needs_a_look[number] = meaning == RTEMS_UNASSIGNED ||
                                       (meaning >= RTEMS_UNTIMED && meaning != RTEMS_THREAD_NAME);
    }
    framer->needs_a_look[rtems_event_number(UINT32_MAX)] = true; /* Erased flash. */
    for (unsigned number = 1; number <= 4; number++)             /* The target may boot again. */
        framer->needs_a_look[rtems_event_number(FORMAT_WORD(number))] = true;
    framer->context->is_recognised = true;
    framer->recording = recording_create(framer->context, framer->name, &framer->head);
    framer->has_last_word = framer->knows_turn = framer->has_been_irregular = false;
    framer->regular_chunk_count = framer->longest_chunk = 0;
    framer->state = IN_BODY;
    if (framer->context->is_corrupt)
        drop_garbage(framer);
}

static void begin_damage(struct framer *framer, size_t position, bool is_reported)
{
    framer->damage_offset = framer->buffer_offset + framer->start;
    framer->damage_is_reported = is_reported;
    framer->knows_turn = false;
    framer->state = IN_DAMAGE;
    move_to(framer, position);
}

/* A reboot may come at any byte. Returns whether there is one within `reach` of the next item. */
static bool end_at_nearby_header(struct framer *framer, size_t reach_behind, size_t reach_ahead)
{
    size_t from = framer->next - MIN(framer->next - framer->start, reach_behind);
    size_t size = framer->next - from + MIN(size_ahead(framer), reach_ahead);
    size_t header = rtems_framer_find(bytes_at(framer, from), size);
    if (header < size)
        end_recording(framer, from + header, ENDING_COMPLETE);
    return header < size;
}

/* One spoilt dump in a log must not cost the others. */
static enum framer_step refuse_head(struct framer *framer, GError *cause, GError **error)
{
    g_prefix_error(&cause, "%s: offset %" PRIu64 ": ", framer->name,
                   framer->buffer_offset + framer->next);
    if (framer->starts_input) {
        g_propagate_error(error, cause);
        return STEP_FAILED;
    }
    report_add(framer->context->report, REPORT_DAMAGE, "%s", cause->message);
    g_error_free(cause);
    begin_damage(framer, framer->next, true);
    return STEP_AGAIN;
}

static enum framer_step step_in_head(struct framer *framer, GError **error)
{
    struct rtems_head *head = &framer->head;
    size_t item_size = head->format.item_size;
    size_t reach = item_size - 1 + HEADER_AND_VERSION_SIZE;
    if (must_wait_for(framer, reach) || size_ahead(framer) < item_size)
        return STEP_NEEDS_BYTES;
    if (end_at_nearby_header(framer, 0, reach))
        return STEP_AGAIN;

    const uint8_t *item = bytes_at(framer, framer->next);
    bool is_in_head = rtems_head_has_place_for(head, item);
    GError *cause = NULL;
    if (!(is_in_head ? rtems_head_take(head, item, &cause) : rtems_head_check(head, &cause)))
        return refuse_head(framer, cause, error);
    if (is_in_head)
        move_to(framer, framer->next + item_size);
    else
        begin_body(framer);
    return STEP_AGAIN;
}

static inline const uint8_t *skip_usual_items(const bool *needs_a_look, const uint8_t *at,
                                              const uint8_t *end, size_t size, bool is_big_endian)
{
#define NEEDS_A_LOOK(i) needs_a_look[rtems_event_number(load_u32(at + (i)*size, is_big_endian))]
    while ((size_t)(end - at) >= 4 * size &&
           NEEDS_A_LOOK(0) + NEEDS_A_LOOK(1) + NEEDS_A_LOOK(2) + NEEDS_A_LOOK(3) == 0)
        at += 4 * size;
    while ((size_t)(end - at) >= size && !NEEDS_A_LOOK(0))
        at += size;
    return at;
}

/*
 * A server that has always sent a chunk of each CPU in turn has not begun to skip one. Bytes are
 * missing, and the items since the last chunk began are partly another CPU's.
 */
static void check_turn(struct framer *framer, unsigned cpu)
{
    const struct rtems_format *format = &framer->head.format;
    bool is_in_turn = cpu == (framer->cpu + 1) % format->cpu_count;
    size_t length = framer->chunk_length + items_behind(framer);
    /* A CPU takes a second turn only if the server's buffer was full, and time goes on. */
    bool may_go_on =
        cpu == framer->cpu && length + 2 >= MAX(framer->longest_chunk, SMALLEST_FETCH_ITEMS) &&
        length <= format->ring_size &&
        !damage_has_reversal(format, bytes_at(framer, framer->start), items_behind(framer));
    framer->longest_chunk =
        MAX(framer->longest_chunk, framer->knows_turn ? MIN(length, format->ring_size) : 0);
    framer->regular_chunk_count += is_in_turn;
    if (is_in_turn || may_go_on || !framer->knows_turn)
        return;
    framer->has_been_irregular |= framer->regular_chunk_count < REGULAR_ROUNDS * format->cpu_count;
    if (framer->has_been_irregular)
        return;
    report_add(framer->context->report, REPORT_DAMAGE,
               "%s: offset %" PRIu64 ": the start of a chunk of CPU %u is missing before this",
               framer->name, framer->buffer_offset + framer->next,
               (framer->cpu + 1) % format->cpu_count);
    recording_skip(framer->recording, items_behind(framer) + 1, false);
    move_to(framer, framer->next);
}

/* Version 9 follows PROCESSOR with the ring's tail and head, except in its last snapshots. */
static enum framer_step take_chunk_start(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    size_t size = format->item_size;
    if (format->version > 9)
        check_turn(framer, (unsigned)rtems_item_data(format, bytes_at(framer, framer->next)));
    pass_on_items(framer, items_behind(framer));
    if (format->version == 9 && must_wait_for(framer, 3 * size))
        return STEP_NEEDS_BYTES;

    const uint8_t *item = bytes_at(framer, framer->next);
    unsigned cpu = (unsigned)rtems_item_data(format, item);
    if (items_ahead(framer) >= 3 && rtems_item_meaning(format, item + size) == RTEMS_RING_TAIL &&
        rtems_item_meaning(format, item + 2 * size) == RTEMS_RING_HEAD) {
        recording_begin_ring_chunk(framer->recording, cpu,
                                   (uint32_t)rtems_item_data(format, item + size),
                                   (uint32_t)rtems_item_data(format, item + 2 * size));
        move_to(framer, framer->next + 3 * size);
    } else if (items_ahead(framer) == 2 &&
               rtems_item_meaning(format, item + size) == RTEMS_RING_TAIL) {
        begin_damage(framer, framer->buffer->len, false);
    } else {
        recording_begin_chunk(framer->recording, cpu);
        move_to(framer, framer->next + size);
    }
    framer->cpu_repeats = cpu == framer->cpu;
    framer->cpu = cpu;
    framer->is_opening_chunk = true;
    framer->chunk_length = 0;
    framer->knows_turn = true;
    framer->has_last_word = false;
    return STEP_AGAIN;
}

static enum framer_step take_overflow(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    pass_on_items(framer, items_behind(framer));
    recording_add_loss(framer->recording, rtems_item_data(format, bytes_at(framer, framer->next)));
    move_to(framer, framer->next + format->item_size);
    return STEP_AGAIN;
}

static enum framer_step take_unusual_item(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    size_t size = format->item_size;
    const uint8_t *item = bytes_at(framer, framer->next);
    enum rtems_meaning meaning = rtems_item_meaning(format, item);
    if (must_wait_for(framer, DAMAGE_ITEMS_AHEAD * size))
        return STEP_NEEDS_BYTES;
    if (end_at_nearby_header(framer, HEADER_REACH_ITEMS * size, size - 1 + HEADER_AND_VERSION_SIZE))
        return STEP_AGAIN;

    bool is_odd = meaning == RTEMS_UNASSIGNED || meaning >= RTEMS_UNTIMED;
    if (damage_is_blank(format, item) ||
        (is_odd && damage_is_confirmed(format, item, items_ahead(framer)))) {
        pass_on_items(framer, damage_count_trusted(format, bytes_at(framer, framer->start),
                                                   items_behind(framer), items_ahead(framer)));
        framer->odd_offset = framer->buffer_offset + framer->next;
        begin_damage(framer, framer->start + 1, false);
        return STEP_AGAIN;
    }
    if (meaning == RTEMS_PROCESSOR)
        return take_chunk_start(framer);
    if (meaning == RTEMS_OVERFLOW)
        return take_overflow(framer);
    framer->next += size;
    return STEP_AGAIN;
}

static enum framer_step step_in_body(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    const uint8_t *end = bytes_at(framer, framer->buffer->len);
#define SKIP(size, is_big_endian)                                                                  \
    skip_usual_items(framer->needs_a_look, bytes_at(framer, framer->next), end, size, is_big_endian)
    const uint8_t *item = RTEMS_FOR_LAYOUT(format, SKIP);
    framer->next = (size_t)(item - framer->buffer->data);
    /* The latest items wait, in case what follows shows them to be damage. */
    if (items_behind(framer) > DAMAGE_ITEMS_BEHIND)
        pass_on_items(framer, items_behind(framer) - DAMAGE_ITEMS_BEHIND);

    if (items_ahead(framer) == 0)
        return STEP_NEEDS_BYTES;
    if (damage_is_chunk_start(format, item))
        return take_chunk_start(framer);
    if (rtems_item_meaning(format, item) == RTEMS_OVERFLOW && framer->is_opening_chunk &&
        items_behind(framer) == 0)
        return take_overflow(framer);
    return take_unusual_item(framer);
}

/* In the middle of a chunk, only time can tell that no other CPU's has begun meanwhile. */
static bool can_go_on(const struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    const uint8_t *item = bytes_at(framer, framer->next);
    uint64_t offset = framer->buffer_offset + framer->next;
    if (offset <= framer->odd_offset && !damage_is_chunk_start(format, item))
        return false; /* Among the items that were taken back, nothing less is convincing. */
    bool is_same_chunk = framer->has_last_word &&
                         damage_is_small_step(framer->last_word, rtems_item_word(format, item));
    return (is_same_chunk || format->cpu_count == 1 || damage_is_chunk_start(format, item)) &&
           damage_is_over(format, item, items_ahead(framer));
}

/* The CPUs are drained in turn, so the next chunk shows whose the items before it may not be. */
static void skip_items_of_other_cpu(struct framer *framer)
{
    const struct rtems_format *format = &framer->head.format;
    size_t size = format->item_size;
    size_t end = framer->next + MIN(size_ahead(framer), CHUNK_REACH_ITEMS * size);
    for (size_t at = framer->next; at + size <= end; at += size) {
        if (!damage_is_chunk_start(format, bytes_at(framer, at)))
            continue;
        uint64_t cpu = rtems_item_data(format, bytes_at(framer, at));
        if (cpu != (framer->cpu + 1) % format->cpu_count &&
            !(cpu == framer->cpu && framer->cpu_repeats))
            move_to(framer, at);
        return;
    }
}

static void end_damage(struct framer *framer)
{
    size_t size = framer->head.format.item_size;
    bool is_same_chunk =
        !damage_is_chunk_start(&framer->head.format, bytes_at(framer, framer->next));
    if (is_same_chunk && !framer->damage_is_reported) /* It may straddle the end of the damage. */
        move_to(framer, framer->next + size);
    uint64_t offset = framer->buffer_offset + framer->next;
    if (!framer->damage_is_reported)
        report_add(framer->context->report, REPORT_DAMAGE,
                   "%s: skipped offsets %" PRIu64 " to %" PRIu64 ", which hold no valid records",
                   framer->name, framer->damage_offset, offset);
    recording_skip(framer->recording, (offset - framer->damage_offset) / size + 1, is_same_chunk);
    framer->state = IN_BODY;
}

static enum framer_step step_in_damage(struct framer *framer)
{
    size_t size = framer->head.format.item_size;
    for (; !must_wait_for(framer, DAMAGE_ITEMS_AHEAD * size) && size_ahead(framer) >= size;
         move_to(framer, framer->next + 1)) {
        if (is_at_header(framer)) {
            end_recording(framer, framer->next, ENDING_COMPLETE);
            return STEP_AGAIN;
        }
        if (!framer->recording || !can_go_on(framer))
            continue;
        if (must_wait_for(framer, CHUNK_REACH_ITEMS * size))
            break;
        skip_items_of_other_cpu(framer);
        end_damage(framer);
        return STEP_AGAIN;
    }
    return STEP_NEEDS_BYTES;
}

static bool read_buffer(struct framer *framer, bool is_draining, GError **error)
{
    framer->is_draining = is_draining;
    enum framer_step step = STEP_AGAIN;
    while (step == STEP_AGAIN) {
        step = framer->state == IN_BODY     ? step_in_body(framer)
               : framer->state == IN_HEAD   ? step_in_head(framer, error)
               : framer->state == IN_DAMAGE ? step_in_damage(framer)
                                            : step_at_header(framer);
    }
    return step != STEP_FAILED;
}

static bool framer_write(struct byte_sink *sink, const uint8_t *bytes, size_t size, GError **error)
{
    struct framer *framer = (struct framer *)sink;
    if (framer->has_given_up)
        return true;
    g_byte_array_remove_range(framer->buffer, 0, (guint)framer->start);
    framer->buffer_offset += framer->start;
    framer->next -= framer->start;
    framer->start = 0;
    g_byte_array_append(framer->buffer, bytes, (guint)size);
    return read_buffer(framer, false, error);
}

static bool framer_skip(struct byte_sink *sink, GError **error)
{
    struct framer *framer = (struct framer *)sink;
    if (!read_buffer(framer, true, error))
        return false;
    if (framer->state == IN_HEAD && rtems_head_check(&framer->head, NULL))
        begin_body(framer);
    if (framer->state == IN_BODY)
        pass_on_items(framer, items_behind(framer));
    if (framer->state == IN_DAMAGE)
        move_to(framer, framer->buffer->len);
    else if (framer->state != AT_HEADER)
        begin_damage(framer, framer->buffer->len, true);
    return true;
}

static bool framer_flush(struct byte_sink *sink, GError **error)
{
    (void)error;
    struct framer *framer = (struct framer *)sink;
    if (framer->recording)
        recording_flush(framer->recording);
    return true;
}

static bool framer_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct framer *framer = (struct framer *)sink;
    if (!read_buffer(framer, true, error))
        return false;
    end_recording(framer, framer->buffer->len, ending);
    return true;
}

static void framer_destroy(struct byte_sink *sink)
{
    struct framer *framer = (struct framer *)sink;
    g_clear_pointer(&framer->recording, recording_destroy);
    rtems_head_deinit(&framer->head);
    g_byte_array_unref(framer->buffer);
    g_free(framer->name);
    g_free(framer);
}

struct byte_sink *rtems_framer_create(struct import_context *context, const char *name,
                                      bool starts_input)
{
    struct framer *framer = g_new0(struct framer, 1);
    framer->sink =
        (struct byte_sink){framer_write, framer_skip, framer_flush, framer_finish, framer_destroy};
    framer->context = context;
    framer->name = g_strdup(name);
    framer->starts_input = starts_input;
    framer->buffer = g_byte_array_new();
    return &framer->sink;
}
