#include "ctf/stream_data.h"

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
    data->block = block;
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

static bool read_file(const struct stream_data *data, int fd, uint8_t *bytes, size_t offset,
                      size_t count, GError **error)
{
    for (size_t done = 0; done < count;) {
        ssize_t size =
            TEMP_FAILURE_RETRY(pread(fd, bytes + done, count - done, (off_t)(offset + done)));
        if (size < 0)
            return error_set_errno(error, "cannot read %s", data->path);
        if (size == 0)
            return error_set(error, ERROR_INVALID, "%s shrank " CHANGE_ADVICE, data->path);
        done += (size_t)size;
    }
    return true;
}

struct stream_data *stream_data_open(const char *path, size_t step, GError **error)
{
    struct statx status;
    int fd = open_file(path, &status, error);
    if (fd < 0)
        return NULL;
    close(fd);
    struct stream_data *data = g_rc_box_new(struct stream_data);
    *data = (struct stream_data){
        .size = status.stx_size, .path = path, .step = step, .birth_ns = birth_ns(&status)};
    return data;
}

static void clear_data(void *memory)
{
    struct stream_data *data = memory;
    g_bytes_unref(data->block);
    g_clear_error(&data->failure);
}

void stream_data_release(struct stream_data *data)
{
    g_rc_box_release_full(data, clear_data);
}

static bool reopen_and_read(const struct stream_data *data, uint8_t *bytes, size_t offset,
                            size_t count, GError **error)
{
    struct statx status;
    int fd = open_file(data->path, &status, error);
    if (fd < 0)
        return false;
    bool is_read =
        birth_ns(&status) == data->birth_ns
            ? read_file(data, fd, bytes, offset, count, error)
            : error_set(error, ERROR_INVALID, "%s was replaced " CHANGE_ADVICE, data->path);
    close(fd);
    return is_read;
}

static GBytes *read_range(struct stream_data *data, size_t offset, size_t count)
{
    uint8_t *bytes = g_malloc(count + PACKET_BLOCK_SLACK);
    if (data->failure || !reopen_and_read(data, bytes, offset, count, &data->failure))
        memset(bytes, 0, count);
    memset(bytes + count, 0, PACKET_BLOCK_SLACK);
    return g_bytes_new_take(bytes, count);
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
    if (data->block)
        window_set(window, g_bytes_ref(data->block), 0);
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
