#include "ctf/decode/stream_data.h"

#include "base/error.h"
#include "ctf/packet_sink.h"
#include "os/libc.h"

#include "os/file.h"
#include "os/spool.h"

#define CHANGE_ADVICE "while it was being read; if a tracer is writing it, read a copy"

struct stream_data *stream_data_from_block(GBytes *block)
{
    struct stream_data *data = g_rc_box_new0(struct stream_data);
    data->size = g_bytes_get_size(block);
    data->start = block;
    return data;
}

/* Returns NULL on failure. */
static GBytes *read_file(const char *path, int fd, size_t offset, size_t count, GError **error)
{
    g_autofree uint8_t *bytes = g_malloc(count + PACKET_BLOCK_SLACK);
    memset(bytes + count, 0, PACKET_BLOCK_SLACK);
    gssize size = file_read_at(fd, offset, bytes, count);
    if (size == (gssize)count)
        return g_bytes_new_take(g_steal_pointer(&bytes), count);
    if (size < 0)
        error_set_errno(error, "cannot read %s", path);
    else
        error_set(error, ERROR_INVALID, "%s shrank " CHANGE_ADVICE, path);
    return NULL;
}

struct stream_data *stream_data_open(const char *path, size_t step, GError **error)
{
    struct file_status status;
    AUTO_FD fd = file_open(path, &status, error);
    GBytes *start = fd < 0 ? NULL : read_file(path, fd, 0, MIN(step, status.size), error);
    if (!start)
        return NULL;
    struct stream_data data = {status.size, start, path, step, .birth_ns = status.birth_ns};
    return g_rc_box_dup(sizeof data, &data);
}

struct stream_data *stream_data_from_spool(struct spool *spool, size_t step)
{
    struct stream_data data = {.step = step, .spool = spool, .is_growing = true};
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

/* Inode numbers would not do: some file systems reuse them at once, and others make them up. */
static GBytes *read_again(struct stream_data *data, size_t offset, size_t count)
{
    struct file_status status;
    AUTO_FD fd = file_open_again(data->path, &status, &data->failure);
    if (fd >= 0 && status.birth_ns != data->birth_ns)
        error_set(&data->failure, ERROR_INVALID, "%s was replaced " CHANGE_ADVICE, data->path);
    return data->failure ? NULL : read_file(data->path, fd, offset, count, &data->failure);
}

static GBytes *read_range(struct stream_data *data, size_t offset, size_t count)
{
    GBytes *from_file = data->failure || data->spool ? NULL : read_again(data, offset, count);
    if (from_file)
        return from_file;
    uint8_t *bytes = g_malloc0(count + PACKET_BLOCK_SLACK);
    if (!data->failure)
        spool_read(data->spool, offset, bytes, count, &data->failure);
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
        const uint8_t *found = find_bytes(bytes, window->end - from, wanted, count);
        if (found)
            return from + (size_t)(found - bytes);
    }
    return data->size;
}

size_t window_skip_zeros(const struct window *start, size_t from, size_t to)
{
    if (from >= start->begin && from < start->end && start->bytes[from - start->begin] != 0)
        return from;
    AUTO_WINDOW window = *start;
    g_rc_box_acquire(window.data);
    g_bytes_ref(window.storage);
    while (from < to && *window_show(&window, from, 1) == 0)
        from++;
    return from;
}

bool window_is_zero(const struct window *start, size_t from, size_t to)
{
    return window_skip_zeros(start, from, to) >= to;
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
