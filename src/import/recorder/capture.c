#include "import/recorder/capture.h"

#include "base/error.h"
#include "import/recorder/image.h"
#include "import/recorder/order/receiver.h"
#include "os/file.h"
#include "source/backlog.h"
#include "source/console.h"

enum {
    TEXT_SAMPLE_SIZE = 4096,
    SCAN_SIZE = 128 * 1024,
    /* An image may hold a frame or two, in the transport's buffers. */
    FRAMES_OF_A_STREAM = 3,
    /* Of an image that comes through a pipe or a link, which may never end. */
    LIVE_IMAGE_LIMIT = 512 * 1024 * 1024,
};

struct capture_sink {
    struct byte_sink sink;
    struct import_context *context;
    char *name;
    const struct byte_sink_factory *outer_factory;
    struct byte_sink_factory factory; /* The console's. */
    struct byte_sink *console;
    const uint8_t *unread; /* What the console has yet to get of the present write. */
    size_t unread_size;
    uint64_t unread_offset;
    bool is_image; /* Known beforehand, of a file. */

    struct backlog *undecided; /* All the input, while it may yet be an image. Otherwise NULL. */
    unsigned undecided_frames; /* The intact ones. */
    bool has_skipped_frame;
    struct frame_finder *finder;
    struct receiver receiver;
};

static bool is_text(const uint8_t *bytes, size_t size)
{
    const char *end;
    /* The sample may end within a character. */
    g_utf8_validate_len((const char *)bytes, MIN(size, TEXT_SAMPLE_SIZE), &end);
    return end - (const char *)bytes > TEXT_SAMPLE_SIZE - 4;
}

static bool cannot_be_image(const uint8_t *bytes, size_t size)
{
    return frame_starts_at(bytes, size) || is_text(bytes, size);
}

/* Moves the console on to an offset of the input. Unless it `reads`, it does not see the bytes. */
static bool advance_console(struct capture_sink *capture, uint64_t offset, bool reads,
                            GError **error)
{
    const uint8_t *bytes = capture->unread;
    size_t size = MIN(offset - MIN(offset, capture->unread_offset), capture->unread_size);
    capture->unread += size;
    capture->unread_size -= size;
    capture->unread_offset += size;
    return !reads || size == 0 || capture->console->write(capture->console, bytes, size, error);
}

/* One recording ends before the next begins, whichever kind of dump each is. */
static struct byte_sink *begin_other_dump(const struct byte_sink_factory *factory, const char *name)
{
    struct capture_sink *capture =
        (void *)((const char *)factory - offsetof(struct capture_sink, factory));
    receiver_finish(&capture->receiver, ENDING_COMPLETE);
    return capture->outer_factory->create(capture->outer_factory, name);
}

static bool file_is_image(const char *path)
{
    AUTO_FD fd = file_open(path, NULL, NULL);
    g_autofree uint8_t *block = g_malloc(SCAN_SIZE);
    for (uint64_t offset = 0;; offset += SCAN_SIZE - sizeof(struct contrail_anchor)) {
        gssize size = file_read_at(fd, offset, block, SCAN_SIZE);
        if (size <= 0 || (offset == 0 && cannot_be_image(block, (size_t)size)))
            return false;
        if (image_has_recorder(block, (size_t)size))
            return true;
    }
}

static bool take_frame(void *context, const struct wire_frame *frame, GError **error)
{
    struct capture_sink *capture = context;
    if (capture->undecided) {
        capture->undecided_frames += frame->is_intact;
        capture->has_skipped_frame = true;
        return true;
    }
    return advance_console(capture, frame->offset, true, error) &&
           console_interrupt(capture->console, error) &&
           advance_console(capture, frame->end_offset, false, error) &&
           receiver_take_frame(&capture->receiver, frame, error);
}

static bool decide_on_stream(struct capture_sink *capture, GError **error)
{
    AUTO(backlog) backlog = g_steal_pointer(&capture->undecided);
    if (!capture->has_skipped_frame)
        return true;
    g_autoptr(GBytes) held = backlog_map(backlog, error);
    frame_finder_destroy(capture->finder);
    capture->finder = frame_finder_create(take_frame, capture);
    return held && frame_finder_write(capture->finder, g_bytes_get_data(held, NULL),
                                      g_bytes_get_size(held), error);
}

static bool hold(struct capture_sink *capture, const uint8_t *bytes, size_t size, GError **error)
{
    struct backlog *held = capture->undecided;
    if (!backlog_append(held, bytes, size, error))
        return false;
    bool is_too_long = held->size > LIVE_IMAGE_LIMIT && source_is_live(capture->context->source);
    if (is_too_long && !capture->context->is_recognised)
        report_add(capture->context->report, REPORT_WARNING,
                   "%s: if this is a memory image, give it as a file: it is over %d MiB",
                   capture->name, LIVE_IMAGE_LIMIT >> 20);
    bool is_stream = capture->undecided_frames >= FRAMES_OF_A_STREAM ||
                     capture->context->is_recognised || is_too_long ||
                     cannot_be_image(held->start->data, held->start->len);
    return !is_stream || decide_on_stream(capture, error);
}

static bool capture_write(struct byte_sink *sink, const uint8_t *bytes, size_t size, GError **error)
{
    struct capture_sink *capture = (struct capture_sink *)sink;
    if (capture->is_image)
        return backlog_append(capture->undecided, bytes, size, error);
    capture->unread = bytes;
    capture->unread_size = size;
    return frame_finder_write(capture->finder, bytes, size, error) &&
           (!capture->undecided || hold(capture, bytes, size, error)) &&
           advance_console(capture, UINT64_MAX, true, error);
}

static bool capture_skip(struct byte_sink *sink, GError **error)
{
    return byte_sink_skip(((struct capture_sink *)sink)->console, error);
}

static bool capture_flush(struct byte_sink *sink, GError **error)
{
    struct capture_sink *capture = (struct capture_sink *)sink;
    struct boot_import *boot = capture->receiver.boot;
    if (boot) {
        boot_flush(boot);
        capture->receiver.context->sink->held_records = boot_held_count(boot);
    }
    return byte_sink_flush(capture->console, error);
}

static bool import_image(struct capture_sink *capture, const void *bytes, size_t size,
                         GError **error)
{
    return image_import(capture->context, capture->name, bytes, size, NULL, error);
}

static bool capture_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct capture_sink *capture = (struct capture_sink *)sink;
    g_autoptr(GBytes) held = capture->undecided ? backlog_map(capture->undecided, error) : NULL;
    if (capture->undecided && !held)
        return false;
    if (held && (capture->is_image ||
                 image_has_recorder(g_bytes_get_data(held, NULL), g_bytes_get_size(held))))
        return import_image(capture, g_bytes_get_data(held, NULL), g_bytes_get_size(held), error);
    if ((held && !decide_on_stream(capture, error)) ||
        !frame_finder_finish(capture->finder, error) ||
        !capture->console->finish(capture->console, ending, error))
        return false;
    receiver_finish(&capture->receiver, ending);
    return true;
}

static void capture_destroy(struct byte_sink *sink)
{
    struct capture_sink *capture = (struct capture_sink *)sink;
    byte_sink_destroy(capture->console);
    g_clear_pointer(&capture->undecided, backlog_destroy);
    frame_finder_destroy(capture->finder);
    receiver_deinit(&capture->receiver);
    g_free(capture->name);
    g_free(capture);
}

struct byte_sink *capture_create(struct import_context *context, const char *name, const char *path,
                                 const struct byte_sink_factory *factory)
{
    struct capture_sink *capture = g_new(struct capture_sink, 1);
    *capture = (struct capture_sink){
        .sink = {capture_write, capture_skip, capture_flush, capture_finish, capture_destroy},
        .context = context,
        .name = g_strdup(name),
        .outer_factory = factory,
        .factory = *factory,
        .finder = frame_finder_create(take_frame, capture),
    };
    capture->factory.create = begin_other_dump;
    capture->console = console_create(&capture->factory, name);
    receiver_init(&capture->receiver, context, capture->name, forecast_create_for_frames(path));

    bool is_file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
    capture->is_image = source_is_memory(context->source) || (is_file && file_is_image(path));
    if (!is_file || capture->is_image)
        capture->undecided = backlog_create();
    return &capture->sink;
}
