/* The console dump: a packed text stream, run to its end. */
#include "internal.h"

struct console {
    struct contrail_sink sink;
    void (*put)(char character);
};

static size_t write_console(struct contrail_sink *sink, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((struct console *)sink)->put(((const char *)bytes)[i]);
    return size;
}

void contrail_dump(void (*put)(char character))
{
    /* Static, because a fatal handler may have little stack left. */
    static struct console console = {.sink.write = write_console};
    static uint32_t buffer[CONTRAIL_DUMP_BUFFER_SIZE / 4 + 1];
    static const struct contrail_stream_config config = {
        .sink = &console.sink, .buffer = buffer, .buffer_size = sizeof buffer, .is_reliable = true};
    static struct contrail_stream stream;
    if (!contrail_recorder.anchor.version)
        return;
    console.put = put;
    put('\n');
    contrail_stream_start(&stream, &config, contrail_pack, contrail_frame_send_text);
    contrail_stream_finish(&stream);
    contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
}
