#include "control/channel.h"

#include "base/bytes.h"
#include "base/error.h"
#include "import/recorder/wire/frames.h"
#include "os/file.h"
#include "os/link.h"
#include "os/relay.h"

#include <errno.h>
#include <inttypes.h>

enum {
    REPEAT_INTERVAL_US = 400 * 1000,
    BLOCK_SIZE = 128 * 1024,
    UNKEPT_LIMIT = 1024 * 1024,
};

struct channel {
    char *url;
    int fd;
    bool is_borrowed;
    double timeout_s;
    struct report *report;
    struct capture_file *capture; /* Or NULL. */
    GByteArray *unkept;
    struct frame_finder *finder;
    bool has_seen_frames;
    bool has_seen_events;
    uint32_t request_id;
    bool is_answered;
    struct channel_reply reply;
    uint8_t block[BLOCK_SIZE];
};

static bool take_frame(void *context, const struct wire_frame *frame, G_GNUC_UNUSED GError **error)
{
    struct channel *channel = context;
    const uint8_t *bytes = frame->content;
    bool big_endian = frame->is_big_endian;
    size_t size = frame->size - sizeof(struct contrail_reply);
    channel->has_seen_frames = true;
    channel->has_seen_events |= frame_has_packets(frame);
    if (!frame->is_intact || !wire_knows_version(frame->version) ||
        frame->type != CONTRAIL_FRAME_REPLY || size > CONTRAIL_REPLY_TEXT_SIZE ||
        load_u32(bytes, big_endian) != channel->request_id)
        return true;
    channel->reply = (struct channel_reply){
        .head = {channel->request_id, load_u32(bytes + 4, big_endian),
                 load_u16(bytes + 8, big_endian), load_u16(bytes + 10, big_endian)},
        .is_big_endian = big_endian,
        .size = size,
    };
    memcpy(channel->reply.text, bytes + sizeof(struct contrail_reply), size);
    channel->is_answered = true;
    return true;
}

static struct channel *create_on(int fd, const char *url, double timeout_s, struct report *report)
{
    struct channel *channel = g_new0(struct channel, 1);
    channel->url = g_strdup(url);
    channel->fd = fd;
    channel->timeout_s = timeout_s;
    channel->report = report;
    channel->unkept = g_byte_array_new();
    channel->finder = frame_finder_create(take_frame, channel);
    channel->request_id = g_random_int();
    return channel;
}

struct channel *channel_borrow(const char *url, double timeout_s, struct report *report,
                               GError **error)
{
    int fd;
    if (!relay_borrow(url, &fd, error) || fd < 0)
        return NULL;
    struct channel *channel = create_on(fd, url, timeout_s, report);
    channel->is_borrowed = true;
    return channel;
}

struct channel *channel_create(const char *url, double timeout_s, struct capture_file *capture,
                               struct report *report, GError **error)
{
    int fd = link_open(url, timeout_s, NULL, report, error);
    if (fd < 0)
        return NULL;
    struct channel *channel = create_on(fd, url, timeout_s, report);
    channel->capture = capture;
    return channel;
}

static bool keep_bytes(struct channel *channel, GError **error)
{
    GByteArray *bytes = channel->unkept;
    bool is_kept = !channel->capture || bytes->len == 0 ||
                   capture_file_write(channel->capture, bytes->data, bytes->len, error);
    g_byte_array_set_size(bytes, 0);
    return is_kept;
}

/* Answers alone make no capture, so the bytes wait until more than those has come. */
static bool take_bytes(struct channel *channel, size_t size, GError **error)
{
    frame_finder_write(channel->finder, channel->block, size, NULL);
    g_byte_array_append(channel->unkept, channel->block, (guint)size);
    bool has_more = channel->has_seen_events || channel->unkept->len > UNKEPT_LIMIT ||
                    (channel->capture && channel->capture->size > 0);
    return !has_more || keep_bytes(channel, error);
}

void channel_destroy(struct channel *channel)
{
    if (channel->has_seen_events && !channel->is_borrowed && !channel->capture)
        report_add(channel->report, REPORT_WARNING,
                   "%s is sending events that nothing keeps; start 'contrail convert' first",
                   channel->url);
    if (!channel->has_seen_frames)
        keep_bytes(channel, NULL);
    g_byte_array_unref(channel->unkept);
    frame_finder_destroy(channel->finder);
    link_close(channel->fd);
    g_free(channel->url);
    g_free(channel);
}

/* The line feed in front ends whatever noise the target has taken for the start of a request. */
static char *format_request(const struct channel *channel, enum contrail_action action,
                            uint32_t position, const char *text)
{
    g_autofree char *body =
        g_strdup_printf("%08" PRIx32 "%08" PRIx32 "%c%c%s", channel->request_id, position,
                        (char)action, channel->is_borrowed ? 'y' : 'n', text);
    return g_strdup_printf("\n" CONTRAIL_REQUEST_PREFIX "%08" PRIx32 "%s\n",
                           contrail_crc(0, body, strlen(body)), body);
}

static bool listen_until(struct channel *channel, gint64 until_us, GError **error)
{
    for (gint64 left_us;
         !channel->is_answered && (left_us = until_us - g_get_monotonic_time()) > 0;) {
        GPollFD waiting = {.fd = channel->fd, .events = G_IO_IN};
        if (g_poll(&waiting, 1, (int)(left_us / 1000) + 1) <= 0)
            continue;
        gssize size = file_read(channel->fd, channel->block, sizeof channel->block);
        if (size > 0 && !take_bytes(channel, (size_t)size, error))
            return false;
        if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
            return error_set(error, ERROR_SYSTEM, "%s: the %s ended before the target answered",
                             channel->url, channel->is_borrowed ? "capture" : "link");
    }
    return true;
}

const struct channel_reply *channel_ask(struct channel *channel, enum contrail_action action,
                                        uint32_t position, const char *text, GError **error)
{
    g_assert(strlen(text) <= CHANNEL_TEXT_LIMIT);
    channel->request_id++;
    channel->is_answered = false;
    g_autofree char *request = format_request(channel, action, position, text);
    g_autoptr(GTimer) waited = g_timer_new();
    do {
        /* If the link is gone, reading says so. */
        link_write(channel->fd, request, strlen(request));
        if (!listen_until(channel, g_get_monotonic_time() + REPEAT_INTERVAL_US, error))
            return NULL;
    } while (!channel->is_answered && g_timer_elapsed(waited, NULL) < channel->timeout_s);
    if (channel->is_answered)
        return &channel->reply;
    error_set(error, ERROR_SYSTEM, "%s: no answer in %g s: %s", channel->url, channel->timeout_s,
              channel->has_seen_frames
                  ? "the recorder is there, but does its firmware call contrail_control_init()?"
                  : "nothing that it sends is the recorder's; is the link right, and is it free?");
    return NULL;
}
