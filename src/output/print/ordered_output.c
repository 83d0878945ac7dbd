#include "output/print/ordered_output.h"

#include "base/file.h"

#define MAX_WAITING 16

struct ordered_output {
    int descriptor;
    _Atomic int write_errno;

    GMutex lock;
    GCond has_room;
    uint64_t written_count;
    bool is_waiting[MAX_WAITING];
    struct text_buffer waiting[MAX_WAITING]; /* By number, modulo the size. */
    GArray *spares;                          /* The last is the likeliest to be in the cache. */
};

struct ordered_output *ordered_output_create(int descriptor)
{
    struct ordered_output *output = g_new0(struct ordered_output, 1);
    output->descriptor = descriptor;
    g_mutex_init(&output->lock);
    g_cond_init(&output->has_room);
    output->spares = g_array_new(false, false, sizeof(struct text_buffer));
    return output;
}

void ordered_output_destroy(struct ordered_output *output)
{
    for (unsigned i = 0; i < output->spares->len; i++)
        g_free(g_array_index(output->spares, struct text_buffer, i).start);
    g_array_unref(output->spares);
    g_cond_clear(&output->has_room);
    g_mutex_clear(&output->lock);
    g_free(output);
}

/* Called with the lock, which it lets go of while it writes. */
static void write_waiting(struct ordered_output *output)
{
    for (size_t slot; output->is_waiting[slot = output->written_count % MAX_WAITING];) {
        struct text_buffer text = output->waiting[slot];
        g_mutex_unlock(&output->lock);
        if (!output->write_errno &&
            !file_write_all(output->descriptor, text.start, text_buffer_size(&text)))
            output->write_errno = errno;
        text.at = text.start;
        g_mutex_lock(&output->lock);
        g_array_append_val(output->spares, text);
        output->is_waiting[slot] = false;
        output->written_count++;
        g_cond_broadcast(&output->has_room);
    }
}

void ordered_output_put(struct ordered_output *output, uint64_t number, struct text_buffer *text)
{
    g_mutex_lock(&output->lock);
    while (number >= output->written_count + MAX_WAITING)
        g_cond_wait(&output->has_room, &output->lock);
    output->waiting[number % MAX_WAITING] = *text;
    output->is_waiting[number % MAX_WAITING] = true;
    if (number == output->written_count)
        write_waiting(output);

    *text = (struct text_buffer){0};
    if (output->spares->len > 0) {
        *text = g_array_index(output->spares, struct text_buffer, output->spares->len - 1);
        g_array_set_size(output->spares, output->spares->len - 1);
    }
    g_mutex_unlock(&output->lock);
}

int ordered_output_errno(const struct ordered_output *output)
{
    return output->write_errno;
}
