#include "import/recorder/capture.h"

#include "base/error.h"
#include "import/recorder/image.h"
#include "import/recorder/receiver.h"

enum {
    TEXT_SAMPLE_SIZE = 4096,
    /* An image may hold a frame or two, in the transport's buffers. */
    FRAMES_OF_A_STREAM = 3,
    /* Of an image that is not a plain file, and so must be held in memory. */
    UNDECIDED_LIMIT = 512 * 1024 * 1024,
};

struct capture {
    struct byte_sink sink;
    struct import_context *context;
    char *name;
    struct byte_sink *other; /* NULL once the input is known to be ours. */
    GMappedFile *image;

    GByteArray *undecided; /* All the input, while it may yet be an image. Otherwise NULL. */
    unsigned undecided_frames;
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

static bool count_frame(void *context, const struct frame *frame, G_GNUC_UNUSED GError **error)
{
    ((struct capture *)context)->undecided_frames += frame->is_intact;
    return true;
}

static bool decide_on_stream(struct capture *capture, GError **error)
{
    g_autoptr(GByteArray) held = g_steal_pointer(&capture->undecided);
    frame_finder_destroy(capture->finder);
    capture->finder = frame_finder_create(receiver_take_frame, &capture->receiver);
    return frame_finder_write(capture->finder, held->data, held->len, error);
}

static bool hold(struct capture *capture, const uint8_t *bytes, size_t size, GError **error)
{
    GByteArray *held = g_byte_array_append(capture->undecided, bytes, (guint)size);
    if (held->len > UNDECIDED_LIMIT && !capture->context->is_recognised)
        report_add(capture->context->report, REPORT_WARNING,
                   "%s: if this is a memory image, give it as a plain file: it is over %d MiB",
                   capture->name, UNDECIDED_LIMIT >> 20);
    bool is_stream = capture->undecided_frames >= FRAMES_OF_A_STREAM ||
                     capture->context->is_recognised || held->len > UNDECIDED_LIMIT ||
                     cannot_be_image(held->data, held->len);
    return !is_stream || decide_on_stream(capture, error);
}

static bool capture_write(struct byte_sink *sink, const uint8_t *bytes, size_t size, GError **error)
{
    struct capture *capture = (struct capture *)sink;
    if (capture->image)
        return true;
    if (!frame_finder_write(capture->finder, bytes, size, error) ||
        (capture->undecided && !hold(capture, bytes, size, error)))
        return false;
    if (capture->other && capture->receiver.boot) {
        bool is_good = capture->other->finish(capture->other, ENDING_STOPPED, error);
        g_clear_pointer(&capture->other, byte_sink_destroy);
        return is_good;
    }
    return !capture->other || capture->other->write(capture->other, bytes, size, error);
}

static bool capture_skip(struct byte_sink *sink, GError **error)
{
    return byte_sink_skip(((struct capture *)sink)->other, error);
}

static bool capture_flush(struct byte_sink *sink, GError **error)
{
    struct capture *capture = (struct capture *)sink;
    if (capture->receiver.boot)
        boot_flush(capture->receiver.boot);
    return byte_sink_flush(capture->other, error);
}

static bool import_image(struct capture *capture, const uint8_t *bytes, size_t size, GError **error)
{
    AUTO(image) image = image_create(capture->context, capture->name, bytes, size, error);
    if (image)
        image_import(image);
    return image != NULL;
}

static bool capture_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct capture *capture = (struct capture *)sink;
    GByteArray *held = capture->undecided;
    if (capture->image)
        return import_image(capture, (const uint8_t *)g_mapped_file_get_contents(capture->image),
                            g_mapped_file_get_length(capture->image), error);
    if (held && image_has_recorder(held->data, held->len))
        return import_image(capture, held->data, held->len, error);
    if ((capture->other && !capture->other->finish(capture->other, ending, error)) ||
        (held && !decide_on_stream(capture, error)) || !frame_finder_finish(capture->finder, error))
        return false;
    receiver_finish(&capture->receiver, ending == ENDING_STOPPED);
    return true;
}

static void capture_destroy(struct byte_sink *sink)
{
    struct capture *capture = (struct capture *)sink;
    byte_sink_destroy(capture->other);
    g_clear_pointer(&capture->image, g_mapped_file_unref);
    g_clear_pointer(&capture->undecided, g_byte_array_unref);
    frame_finder_destroy(capture->finder);
    receiver_deinit(&capture->receiver);
    g_free(capture->name);
    g_free(capture);
}

struct byte_sink *capture_create(struct import_context *context, const char *name, const char *path,
                                 struct byte_sink *other)
{
    struct capture *capture = g_new(struct capture, 1);
    *capture = (struct capture){
        .sink = {capture_write, capture_skip, capture_flush, capture_finish, capture_destroy},
        .context = context,
        .name = g_strdup(name),
        .other = other,
    };
    receiver_init(&capture->receiver, context, capture->name);

    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    if (!file) {
        capture->undecided = g_byte_array_new();
        capture->finder = frame_finder_create(count_frame, capture);
        return &capture->sink;
    }
    const uint8_t *bytes = (const uint8_t *)g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    if (size > 0 && !cannot_be_image(bytes, size) && image_has_recorder(bytes, size))
        capture->image = g_steal_pointer(&file);
    capture->finder = frame_finder_create(receiver_take_frame, &capture->receiver);
    return &capture->sink;
}
