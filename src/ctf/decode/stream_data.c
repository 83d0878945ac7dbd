#include "ctf/decode/stream_data.h"

#include "base/error.h"
#include "ctf/packet_sink.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHANGE_ADVICE "while it was being read; if a tracer is writing it, read a copy"

struct stream_data *stream_data_from_block(GBytes *block)
{
    struct stream_data *data = g_rc_box_new0(struct stream_data);
    data->size = g_bytes_get_size(block);
    data->start = block;
    return data;
}

/* Inode numbers would not do: some file systems reuse them at once, and others make them up. */
static uint64_t birth_ns(const struct statx *status)
{
    return status->stx_mask & STATX_BTIME
               ? (uint64_t)status->stx_btime.tv_sec * 1000000000 + status->stx_btime.tv_nsec
               : 0;
}

/* Returns the descriptor, or -1. */
static int open_file(const char *path, struct statx *status, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_SIZE | STATX_BTIME, status) == 0)
        return fd;
    error_set_errno(error, "cannot read %s", path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Returns NULL on failure. */
static GBytes *read_file(const char *path, int fd, size_t offset, size_t count, GError **error)
{
    g_autofree uint8_t *bytes = g_malloc(count + PACKET_BLOCK_SLACK);
    memset(bytes + count, 0, PACKET_BLOCK_SLACK);
    for (size_t done = 0; done < count;) {
        ssize_t size =
            TEMP_FAILURE_RETRY(pread(fd, bytes + done, count - done, (off_t)(offset + done)));
        if (size < 0)
            error_set_errno(error, "cannot read %s", path);
        if (size == 0)
            error_set(error, ERROR_INVALID, "%s shrank " CHANGE_ADVICE, path);
        if (size <= 0)
            return NULL;
        done += (size_t)size;
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), count);
}

struct stream_data *stream_data_open(const char *path, size_t step, GError **error)
{
    struct statx status;
    int fd = open_file(path, &status, error);
    if (fd < 0)
        return NULL;
    GBytes *start = read_file(path, fd, 0, MIN(step, status.stx_size), error);
    close(fd);
    if (!start)
        return NULL;
    struct stream_data data = {status.stx_size, start, path, step, birth_ns(&status), NULL};
    return g_rc_box_dup(sizeof data, &data);
}

static void clear_data(void *memory)
{
    struct stream_data *data = memory;
    g_bytes_unref(data->start);
    g_clear_error(&data->failure);
}

void stream_data_release(struct stream_data *data)
{
    g_rc_box_release_full(data, clear_data);
}

static GBytes *read_again(struct stream_data *data, size_t offset, size_t count)
{
    struct statx status;
    int fd = open_file(data->path, &status, &data->failure);
    if (fd < 0)
        return NULL;
    GBytes *bytes = NULL;
    if (birth_ns(&status) == data->birth_ns)
        bytes = read_file(data->path, fd, offset, count, &data->failure);
    else
        error_set(&data->failure, ERROR_INVALID, "%s was replaced " CHANGE_ADVICE, data->path);
    close(fd);
    return bytes;
}

static GBytes *read_range(struct stream_data *data, size_t offset, size_t count)
{
    GBytes *bytes = data->failure ? NULL : read_again(data, offset, count);
    return bytes ? bytes : g_bytes_new_take(g_malloc0(count + PACKET_BLOCK_SLACK), count);
}

static void window_set(struct window *window, GBytes *storage, size_t begin)
{
    window->storage = storage;
    window->bytes = g_bytes_get_data(storage, NULL);
    window->begin = begin;
    window->end = begin + g_bytes_get_size(storage);
}

void window_attach(struct window *window, struct stream_data *data)
{
    if (window->data == data)
        return;
    window_deinit(window);
    *window = (struct window){.data = g_rc_box_acquire(data)};
    if (data->start)
        window_set(window, data->path ? g_steal_pointer(&data->start) : g_bytes_ref(data->start),
                   0);
}

void window_deinit(struct window *window)
{
    g_clear_pointer(&window->storage, g_bytes_unref);
    g_clear_pointer(&window->data, stream_data_release);
}

const uint8_t *window_show(struct window *window, size_t offset, size_t count)
{
    struct stream_data *data = window->data;
    size_t left = data->size - offset;
    if (!window->storage || offset < window->begin || offset + MIN(count, left) > window->end) {
        /* Whoever has leapt over a packet may be about to leap over the next. */
        size_t step = offset > window->end ? STREAM_DATA_PEEK : data->step;
        g_bytes_unref(window->storage);
        window_set(window, read_range(data, offset, MIN(MAX(count, step), left)), offset);
    }
    return window->bytes + (offset - window->begin);
}

size_t window_find(struct window *window, size_t from, const void *wanted, size_t count)
{
    const struct stream_data *data = window->data;
    for (; from + count <= data->size && !data->failure; from = window->end - count + 1) {
        const uint8_t *bytes = window_show(window, from, 2 * count);
        const uint8_t *found = memmem(bytes, window->end - from, wanted, count);
        if (found)
            return from + (size_t)(found - bytes);
    }
    return data->size;
}

bool window_is_zero(const struct window *start, size_t from, size_t to)
{
    AUTO_WINDOW window = *start;
    g_rc_box_acquire(window.data);
    g_bytes_ref(window.storage);
    for (; from < to; from++) {
        if (*window_show(&window, from, 1) != 0)
            return false;
    }
    return true;
}

bool windows_match(struct window *left, size_t left_offset, struct window *right,
                   size_t right_offset, size_t count)
{
    for (size_t done = 0; done < count; done += STREAM_DATA_PEEK) {
        size_t size = MIN(count - done, STREAM_DATA_PEEK);
        if (memcmp(window_show(left, left_offset + done, size),
                   window_show(right, right_offset + done, size), size) != 0)
            return false;
    }
    return true;
}
