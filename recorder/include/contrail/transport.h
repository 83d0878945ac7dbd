/*
 * Getting events off the target. Draining takes packets out of the rings, so use one transport at
 * a time, from one thread or handler at a time. Members below "private" are not for the caller.
 */
#ifndef CONTRAIL_TRANSPORT_H
#define CONTRAIL_TRANSPORT_H

#include <contrail/recorder.h>

/* Embed it in a structure of your own. */
struct contrail_sink {
    /* Returns how many bytes it took. Taking none ends the drain; the next one carries on. */
    size_t (*write)(struct contrail_sink *sink, const void *bytes, size_t size);
};

/* What one drain may spend. The time is checked between writes. 0 is no limit. */
struct contrail_budget {
    size_t bytes;
    uint32_t microseconds;
};

/* Private: the records that a transport has taken from a ring but not yet given back. */
struct contrail_chunk {
    struct contrail_packet header;
    struct contrail_ring *ring;
    const uint8_t *records;
    uint32_t size; /* With the last record's padding. */
};

/* Private: what is left of a budget. */
struct contrail_allowance {
    struct contrail_clock clock;
    uint64_t now_cycles;
    uint64_t deadline_cycles;
    size_t bytes;
};

/* Private: a frame on its way out. */
struct contrail_frame {
    uint32_t padding;
    uint8_t header[CONTRAIL_FRAME_HEADER_SIZE];
    /* The start of the content. It is put together here, to spare the stack. */
    union {
        struct contrail_packet packet;
        struct contrail_state state;
        struct contrail_name name;
        struct contrail_change change;
        struct {
            struct contrail_identity identity;
            struct contrail_abilities abilities;
        } target;
        struct {
            uint64_t cycles;
            uint32_t change_count;
        } mark;
        struct contrail_reply reply;
        uint32_t words[sizeof(struct contrail_packet) / 4];
    } head;
    uint8_t crc[CONTRAIL_FRAME_CRC_SIZE];
    const uint8_t *body;
    size_t head_size;
    size_t body_size;
    size_t size;
    size_t taken;
    char line[sizeof CONTRAIL_LINE_PREFIX + CONTRAIL_LINE_BYTES / 3 * 4];
    uint8_t line_size;
    uint8_t line_sent;
};

/* Private: how far the telling of identity, changes, descriptions and names has got. */
struct contrail_announcer {
    bool has_told_identity;
    bool tells_all_names;
    uint32_t told_changes;
    uint32_t next_state_id; /* 0 once the state has been told. */
    uint32_t told_events;
    uint32_t next_name;
};

/* ---- A framed stream, for TCP, a UART or any other byte pipe ---- */

struct contrail_stream_config {
    struct contrail_sink *sink;
    /*
     * Optional room for one packet. Without it packets are sent from where they lie, and a flight
     * recorder drops instead of overwriting while one is on its way.
     *
     * Packing needs it, and with 2 KB fills one block while another is on its way. With
     * 4 KB the blocks are larger, and take an eighth fewer bytes.
     */
    void *buffer;
    size_t buffer_size;
    bool is_packed; /* Far fewer bytes for more work. */
    bool is_text;   /* Base64 lines, for a console that would mangle binary data. */
    /* The host hears it all from the start, so descriptions need not be repeated. */
    bool is_reliable;
};

/* Private: the control channel, which has the first turn at each frame. */
struct contrail_stream_guest {
    /* Returns true if it has begun a frame, or wants none sent. */
    bool (*take_turn)(struct contrail_stream_guest *guest, uint64_t now_cycles);
};

/* Private: the parts that not every stream needs. */
typedef bool contrail_packer(struct contrail_chunk *chunk, const struct contrail_stream_config *to);
typedef size_t contrail_sender(struct contrail_frame *frame, struct contrail_sink *sink,
                               size_t limit);
CONTRAIL_EXTERN contrail_packer contrail_pack;
CONTRAIL_EXTERN contrail_sender contrail_frame_send_bytes, contrail_frame_send_text;

struct contrail_stream {
    struct contrail_stream_config config;
    /* Private. */
    bool is_chunk_due; /* It has been taken, and waits for changes and blocks to be sent. */
    bool is_sending_block;
    bool is_flushing;
    bool is_finishing;
    bool is_repeating;
    uint32_t frames_since_announcing;
    uint32_t block_number;
    contrail_packer *pack;
    contrail_sender *send;
    struct contrail_stream_guest *guest;
    struct contrail_announcer announcer;
    uint64_t flush_cycles;
    uint64_t announced_cycles;
    struct contrail_allowance allowance;
    struct contrail_chunk chunk;
    struct contrail_frame frame;
};

/* Private. */
CONTRAIL_EXTERN void contrail_stream_init_with(struct contrail_stream *stream,
                                               const struct contrail_stream_config *config,
                                               contrail_packer *pack, contrail_sender *send);

/*
 * After contrail_start(), and again for each new connection. Given a constant configuration, the
 * linker can leave out the code for packing or for text.
 */
CONTRAIL_INLINE void contrail_stream_init(struct contrail_stream *stream,
                                          const struct contrail_stream_config *config)
{
    contrail_stream_init_with(stream, config, config->is_packed ? contrail_pack : NULL,
                              config->is_text ? contrail_frame_send_text
                                              : contrail_frame_send_bytes);
}

/*
 * Sends what is full, and all the rest five times a second: call it at least that often.
 * Returns whether it stopped, for the budget or the sink, with more to send. Given
 * CONTRAIL_CURRENT_THREAD(), the sink's own events are left out, but not those of interrupts or
 * other threads.
 */
CONTRAIL_EXTERN bool contrail_stream_drain(struct contrail_stream *stream,
                                           struct contrail_budget budget);

/* Makes the next drains send everything that has been recorded by now. */
CONTRAIL_EXTERN void contrail_stream_flush(struct contrail_stream *stream);

/* The same, but it pauses the recorder, and a frame follows that says the target has finished. */
CONTRAIL_EXTERN void contrail_stream_finish(struct contrail_stream *stream);

/* Console text that shares the line must wait for this, or it costs the frame that it cuts. */
CONTRAIL_EXTERN bool contrail_stream_is_between_frames(const struct contrail_stream *stream);

/* ---- A packed history in RAM ---- */

/*
 * Gives the recorder memory in which to keep the latest events packed, for dumps, RAM images and
 * streams to read. Call it once, before any drain. Returns false if there is less than 2 KB.
 */
CONTRAIL_EXTERN bool contrail_keep_history(void *memory, size_t size);

/*
 * A drain: moves the rings' full packets to the history, over its oldest events. Call it before the
 * rings can wrap, for instance from the tick handler.
 */
CONTRAIL_EXTERN void contrail_pack_history(void);

/* ---- A console dump ---- */

/*
 * Pauses the recorder and prints all that has not been drained, as text. For fatal handlers: it
 * needs no interrupts and may have cut into a drain, which must then not go on.
 */
CONTRAIL_EXTERN void contrail_dump(void (*put)(char character));

/* ---- A CTF directory that any reader opens ---- */

#define CONTRAIL_METADATA_FILE 0xffffffffu

struct contrail_directory {
    /* The sink of a ring's file or of the metadata file, or NULL. It must take all it is given. */
    struct contrail_sink *(*file)(struct contrail_directory *directory, uint32_t ring);
    bool has_failed;
    /* Private. */
    struct contrail_announcer announcer;
    struct contrail_frame frame;
    struct contrail_clock clock;
    uint64_t flush_cycles;
    uint64_t packets_size;
    bool has_packets[CONTRAIL_RING_COUNT];
};

/* After contrail_start(). */
CONTRAIL_EXTERN void
contrail_directory_init(struct contrail_directory *directory,
                        struct contrail_sink *(*file)(struct contrail_directory *, uint32_t));

/* As for a stream, but it stops only between packets, so that the directory always opens. */
CONTRAIL_EXTERN bool contrail_directory_drain(struct contrail_directory *directory,
                                              struct contrail_budget budget);

/* Writes everything that has been recorded by now. Returns false if any write has failed. */
CONTRAIL_EXTERN bool contrail_directory_flush(struct contrail_directory *directory);

/* The same, but it pauses the recorder and adds the last losses. No drain may follow. */
CONTRAIL_EXTERN bool contrail_directory_finish(struct contrail_directory *directory);

#endif
