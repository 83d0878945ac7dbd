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

/* A recorder's capture that does not end with the target's own mark, or this, was cut. */
static const char stop_mark[] = "\n// Contrail: the user ended the capture here.\n";

struct source {
    char *name;
    int fd;
    GBytes *memory;      /* In place of the descriptor, or NULL. */
    struct relay *relay; /* Optional. */
    bool is_live;
    bool is_link;
    bool is_terminal;
    size_t matched_size; /* Of the stop mark, by the last bytes that were read. */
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

struct source *source_create_for_memory(const char *name, GBytes *memory)
{
    struct source *source = g_new0(struct source, 1);
    source->name = g_strdup(name);
    source->fd = -1;
    source->memory = g_bytes_ref(memory);
    source->size = g_bytes_get_size(memory);
    return source;
}

void source_destroy(struct source *source)
{
    g_clear_pointer(&source->memory, g_bytes_unref);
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

bool source_is_memory(const struct source *source)
{
    return source->memory != NULL;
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

bool source_save_stop(struct source *source, GError **error)
{
    return !source->options.capture || source->matched_size == strlen(stop_mark) ||
           capture_file_write(source->options.capture, (const uint8_t *)stop_mark,
                              strlen(stop_mark), error);
}

static void match_stop_mark(struct source *source, size_t size)
{
    size_t *matched = &source->matched_size;
    for (size_t i = size - MIN(size, strlen(stop_mark)); i < size; i++)
        *matched = *matched < strlen(stop_mark) && source->block[i] == (uint8_t)stop_mark[*matched]
                       ? *matched + 1
                       : source->block[i] == (uint8_t)stop_mark[0];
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

static enum source_status read_memory(struct source *source, const uint8_t **bytes, size_t *size)
{
    if (source->offset == source->size)
        return SOURCE_END;
    *bytes = g_bytes_get_data(source->memory, size);
    source->offset = source->size;
    return SOURCE_DATA;
}

enum source_status source_read(struct source *source, const uint8_t **bytes, size_t *size,
                               GError **error)
{
    if (source->memory)
        return read_memory(source, bytes, size);
    const struct source_options *options = &source->options;
    uint64_t allowed = options->limit_bytes ? options->limit_bytes - source->offset : UINT64_MAX;
    if (allowed == 0 || (options->stop && *options->stop))
        return SOURCE_STOPPED;
    if (source->is_live && !wait_for_bytes(source))
        return SOURCE_QUIET;

    gssize count = file_read(source->fd, source->block, MIN(sizeof source->block, allowed));
    if (count < 0)
        return explain_failed_read(source, error);
    if (count == 0)
        return source->matched_size == strlen(stop_mark) ? SOURCE_STOPPED : SOURCE_END;
    match_stop_mark(source, (size_t)count);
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
