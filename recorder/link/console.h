/*
 * What rtems-tld's printk and printf generators become: each event goes out at once, as lines of
 * the text transport, through the function that CONTRAIL_CONSOLE names.
 */
#ifndef CONTRAIL_LINK_CONSOLE_H
#define CONTRAIL_LINK_CONSOLE_H

#include <contrail/transport.h>

#if __STDC_HOSTED__
#include <errno.h>
#else
static int errno;
#endif

/* Events that come faster than the console takes them must not keep a call for ever. */
#define CONTRAIL_CONSOLE_TURN_BYTES 65536

/* Under another name, because systems differ on what printk() returns. */
#define CONTRAIL_QUOTE_(name) #name
#define CONTRAIL_QUOTE(name) CONTRAIL_QUOTE_(name)
int contrail_console_print(const char *format, ...) __asm__(CONTRAIL_QUOTE(CONTRAIL_CONSOLE));

/* The POSIX port then starts with no file or thread of its own, and RTEMS's records less. */
const bool contrail_drains_itself = true;

static size_t contrail_console_write(struct contrail_sink *sink, const void *bytes, size_t size)
{
    (void)sink;
    contrail_console_print("%.*s", (int)size, (const char *)bytes);
    return size;
}

static bool contrail_console_try_lock(uint32_t *is_busy)
{
#if CONTRAIL_SMP
    return !__atomic_exchange_n(is_busy, 1, __ATOMIC_ACQUIRE);
#else
    contrail_port_key key;
    contrail_port_enter(&key);
    bool was_free = !*is_busy;
    *is_busy = 1;
    contrail_port_leave(key);
    return was_free;
#endif
}

/* If another thread is at it, this event goes out with the next. */
static void contrail_console_drain(void (*prepare)(struct contrail_stream *), size_t most_bytes)
{
    static struct contrail_sink sink = {contrail_console_write};
    static const struct contrail_stream_config config = {
        .sink = &sink, .is_text = true, .is_reliable = true};
    static struct contrail_stream stream;
    static uint32_t is_busy;
    if (!contrail_event_by_id(1) || !contrail_console_try_lock(&is_busy))
        return;
    int saved_errno = errno;
    if (!stream.config.sink)
        contrail_stream_init(&stream, &config);
    prepare(&stream);
    contrail_stream_drain(&stream, (struct contrail_budget){.bytes = most_bytes});
    while (!contrail_stream_is_between_frames(&stream))
        contrail_stream_drain(&stream, (struct contrail_budget){.bytes = 1});
    errno = saved_errno;
    /* Pairs with contrail_console_try_lock(). */
    CONTRAIL_STORE(is_busy, 0, RELEASE);
}

static void contrail_emit_to_console(const struct contrail_event *event,
                                     const struct contrail_piece *pieces, size_t count)
{
    contrail_emit(event, pieces, count);
    contrail_console_drain(contrail_stream_flush, CONTRAIL_CONSOLE_TURN_BYTES);
}

#ifdef __linux__
__attribute__((destructor(2))) static void contrail_console_finish(void)
{
    contrail_console_drain(contrail_stream_finish, 0);
}
#endif

#endif
