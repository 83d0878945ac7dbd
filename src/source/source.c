#include "source/source.h"

#include "base/error.h"
#include "os/file.h"
#include "os/link.h"
#include "os/relay.h"
#include "os/serial.h"

#include <errno.h>
#include <inttypes.h>

enum {
    BLOCK_SIZE = 128 * 1024, /* Stays in the second-level cache. */
    QUIET_MS = 100,
};

struct source {
    char *name;
    int fd;
    struct relay *relay; /* Optional. */
    bool is_live;
    bool is_link;
    bool is_terminal;
    uint64_t offset;
    uint64_t size;
    struct source_options options;
    struct report *report;
    uint8_t block[BLOCK_SIZE];
};

static bool examine_input(const char *input, struct file_status *status)
{
    return file_examine(g_str_equal(input, "-") ? NULL : input, STANDARD_INPUT, status);
}

bool source_input_is_live(const char *input)
{
    struct file_status status;
    return link_is_url(input) || (examine_input(input, &status) && status.kind == FILE_OTHER);
}

bool source_input_is_link(const char *input)
{
    return link_is_url(input) || serial_is_port(input);
}

static int open_input(const char *input, const struct source_options *options,
                      struct report *report, GError **error)
{
    if (link_is_url(input))
        return link_open(input, options->connect_timeout_s, options->stop, report, error);
    if (g_str_equal(input, "-"))
        return file_open_standard_input(error);
    return serial_is_port(input) ? serial_open(input, 0, error) : file_open(input, NULL, error);
}

struct source *source_create(const char *input, const struct source_options *options,
                             struct report *report, GError **error)
{
    int fd = open_input(input, options, report, error);
    if (fd < 0)
        return NULL;
    struct source *source = g_new0(struct source, 1);
    source->name = g_strdup(g_str_equal(input, "-") ? "standard input" : input);
    source->fd = fd;
    source->is_link = source_input_is_link(input);
    source->relay = source->is_link ? relay_create(fd) : NULL;
    source->is_live = source_input_is_live(input);
    source->is_terminal = file_is_terminal(fd);
    source->options = *options;
    source->report = report;
    struct file_status status;
    if (!source->is_live && file_examine(NULL, fd, &status))
        source->size = status.size;
    return source;
}

void source_destroy(struct source *source)
{
    g_clear_pointer(&source->relay, relay_destroy);
    if (source->is_link)
        link_close(source->fd);
    else
        file_close(source->fd);
    g_free(source->name);
    g_free(source);
}

const char *source_name(const struct source *source)
{
    return source->name;
}

bool source_is_live(const struct source *source)
{
    return source->is_live;
}

uint64_t source_offset(const struct source *source)
{
    return source->offset;
}

uint64_t source_size(const struct source *source)
{
    return source->size;
}

static enum source_status explain_failed_read(struct source *source, GError **error)
{
    if (errno == EINTR || errno == EAGAIN)
        return SOURCE_QUIET;
    if (errno == EIO && source->is_terminal) /* How a terminal says that it was hung up. */
        return SOURCE_END;
    if (source->offset == 0) {
        error_set_errno(error, "cannot read %s", source->name);
        return SOURCE_FAILED;
    }
    report_add(source->report, REPORT_DAMAGE, "%s: broke off after %" PRIu64 " bytes: %s",
               source->name, source->offset, g_strerror(errno));
    return SOURCE_END;
}

static bool wait_for_bytes(struct source *source)
{
    GPollFD waiting[] = {
        {.fd = source->fd, .events = G_IO_IN},
        {.fd = source->relay ? relay_fd(source->relay) : -1, .events = G_IO_IN},
    };
    if (g_poll(waiting, G_N_ELEMENTS(waiting), QUIET_MS) <= 0)
        return false;
    if (waiting[1].revents)
        relay_serve(source->relay);
    return waiting[0].revents;
}

enum source_status source_read(struct source *source, const uint8_t **bytes, size_t *size,
                               GError **error)
{
    const struct source_options *options = &source->options;
    uint64_t allowed = options->limit_bytes ? options->limit_bytes - source->offset : UINT64_MAX;
    if (allowed == 0 || (options->stop && *options->stop))
        return SOURCE_STOPPED;
    if (source->is_live && !wait_for_bytes(source))
        return SOURCE_QUIET;

    gssize count = file_read(source->fd, source->block, MIN(sizeof source->block, allowed));
    if (count <= 0)
        return count == 0 ? SOURCE_END : explain_failed_read(source, error);
    if (options->capture &&
        !capture_file_write(options->capture, source->block, (size_t)count, error))
        return SOURCE_FAILED;
    if (source->relay)
        relay_copy(source->relay, source->block, (size_t)count);
    source->offset += (uint64_t)count;
    *bytes = source->block;
    *size = (size_t)count;
    return SOURCE_DATA;
}
