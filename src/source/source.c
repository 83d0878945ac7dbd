#include "source/source.h"

#include "base/error.h"
#include "base/file.h"
#include "source/link.h"
#include "source/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 * 1024, /* Stays in the second-level cache. */
    QUIET_MS = 100,
};

struct source {
    char *name;
    int fd;
    int copy_fd;
    struct relay *relay; /* Optional. */
    bool is_live;
    bool is_terminal;
    uint64_t offset;
    uint64_t size;
    struct source_options options;
    struct report *report;
    uint8_t block[BLOCK_SIZE];
};

bool source_input_is_live(const char *input)
{
    struct stat status;
    if (link_is_url(input))
        return true;
    int result = g_str_equal(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status);
    return result == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static int open_input(const char *input, const struct source_options *options,
                      struct report *report, GError **error)
{
    if (link_is_url(input))
        return link_open(input, options, report, error);
    int fd =
        g_str_equal(input, "-") ? dup(STDIN_FILENO) : open(input, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot open %s", input);
    return fd;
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
    source->copy_fd = -1;
    source->relay = link_is_url(input) ? relay_create(fd) : NULL;
    source->is_live = source_input_is_live(input);
    source->is_terminal = isatty(fd);
    source->options = *options;
    source->report = report;
    struct stat status;
    if (!source->is_live && fstat(fd, &status) == 0)
        source->size = (uint64_t)status.st_size;
    return source;
}

void source_destroy(struct source *source)
{
    g_clear_pointer(&source->relay, relay_destroy);
    close(source->fd);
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

void source_copy_to(struct source *source, int fd)
{
    source->copy_fd = fd;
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
    struct pollfd waiting[] = {
        {.fd = source->fd, .events = POLLIN},
        {.fd = source->relay ? relay_fd(source->relay) : -1, .events = POLLIN},
    };
    if (poll(waiting, G_N_ELEMENTS(waiting), QUIET_MS) <= 0)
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

    ssize_t count = read(source->fd, source->block, MIN(sizeof source->block, allowed));
    if (count <= 0)
        return count == 0 ? SOURCE_END : explain_failed_read(source, error);
    if (source->copy_fd >= 0 && !file_write_all(source->copy_fd, source->block, (size_t)count)) {
        error_set_errno(error, "cannot keep the bytes from %s", source->name);
        return SOURCE_FAILED;
    }
    if (source->relay)
        relay_copy(source->relay, source->block, (size_t)count);
    source->offset += (uint64_t)count;
    *bytes = source->block;
    *size = (size_t)count;
    return SOURCE_DATA;
}
