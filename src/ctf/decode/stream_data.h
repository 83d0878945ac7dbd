/*
 * The bytes that packets lie in: a block in memory, or a file or spool that is read a window at a
 * time.
 *
 * A file is not mapped, because one that shrinks would raise a signal, and it is opened for each
 * read, because a trace may have more files than a process has descriptors.
 */
#ifndef CONTRAIL_CTF_DECODE_STREAM_DATA_H
#define CONTRAIL_CTF_DECODE_STREAM_DATA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Enough for the start of a packet. */
#define STREAM_DATA_PEEK ((size_t)4096)

/* Counted with g_rc_box_acquire() and stream_data_release(). */
struct stream_data {
    size_t size;
    GBytes
        *start; /* All of a block. Of a file, what was read on opening, until a window takes it. */

    const char *path;  /* NULL for a block. */
    size_t step;       /* How much is read at once. */
    uint64_t birth_ns; /* Tells it from a later file of its name. */
    GError *failure; /* From then on it reads as zeros, so that one check can follow many reads. */

    struct spool *spool; /* In place of a path. */
    bool is_growing;     /* The spool's owner may still add to it, and to the size. */
};

/* Takes the block over. It must be followed by PACKET_BLOCK_SLACK readable bytes. */
struct stream_data *stream_data_from_block(GBytes *block);
/* Borrows the path. What is added to the file later is left unread. */
struct stream_data *stream_data_open(const char *path, size_t step, GError **error);
/* Borrows the spool, which is empty as yet. */
struct stream_data *stream_data_from_spool(struct spool *spool, size_t step);
void stream_data_release(struct stream_data *data);

/* The part of the data that is in memory, with slack after it. A zeroed one shows no data. */
struct window {
    struct stream_data *data;
    GBytes *storage; /* A reference keeps the bytes after the window has moved on. */
    const uint8_t *bytes;
    size_t begin;
    size_t end;
};

/* Does nothing if it shows that data already. */
void window_attach(struct window *window, struct stream_data *data);
void window_deinit(struct window *window);

#define AUTO_WINDOW __attribute__((cleanup(window_deinit))) struct window

/* Moves it, if need be, to hold `count` bytes from the offset, or all that there are. */
const uint8_t *window_show(struct window *window, size_t offset, size_t count);

/* The first offset, from `from` on, that has these bytes. The data's size if none has. */
size_t window_find(struct window *window, size_t from, const void *wanted, size_t count);

/* These two look beyond a window that shows something, and leave it where it is. */
size_t window_skip_zeros(const struct window *start, size_t from, size_t to);
bool window_is_zero(const struct window *start, size_t from, size_t to);

bool windows_match(struct window *left, size_t left_offset, struct window *right,
                   size_t right_offset, size_t count);

#endif
