/*
 * A sink for RTT, in which a debug probe reads circular buffers while the target runs. The probe
 * reads past any data cache, so all the memory named here must be uncached. See docs/debugger.md.
 */
#ifndef CONTRAIL_RTT_H
#define CONTRAIL_RTT_H

#include <contrail/transport.h>

/* A probe drops what does not fit, so a whole request must, with its line feeds. */
#define CONTRAIL_RTT_DOWN_SIZE (CONTRAIL_REQUEST_SIZE + 8)

struct contrail_rtt_config {
    void *up; /* For the trace. */
    uint32_t up_size;
    void *down; /* Optional: at least CONTRAIL_RTT_DOWN_SIZE bytes, for the control channel. */
    uint32_t down_size;
    /*
     * If the application has RTT already: its control block, once that is initialised, and the
     * number of a channel that it does not use. Otherwise NULL and 0.
     */
    void *block;
    uint32_t channel;
};

/* Private: one direction of a channel, as probes know it. It is empty when the offsets agree. */
struct contrail_rtt_buffer {
    const char *name;
    uint8_t *bytes;
    uint32_t size;
    uint32_t write_at;
    uint32_t read_at;
    uint32_t flags;
};

/* Private: the start of a control block. Its up buffers follow, and then its down buffers. */
struct contrail_rtt_header {
    char id[16];
    uint32_t up_count;
    uint32_t down_count;
};

struct contrail_rtt {
    /* Private: the control block, unless the application has one. It has this struct's address. */
    struct contrail_rtt_header header;
    struct contrail_rtt_buffer buffers[2];
    struct contrail_rtt_buffer *up;
    struct contrail_rtt_buffer *down;

    struct contrail_sink sink; /* Give this to the stream. It never waits for the probe. */
};

/*
 * Borrows the buffers and the block. Returns false, and changes nothing, if a buffer is too small,
 * the block is not initialised, or the channel is missing or in use.
 */
CONTRAIL_EXTERN bool contrail_rtt_init(struct contrail_rtt *rtt,
                                       const struct contrail_rtt_config *config);

/* Takes up to `size` bytes that the host has sent, for contrail_control_receive(). */
CONTRAIL_EXTERN size_t contrail_rtt_read(struct contrail_rtt *rtt, void *bytes, size_t size);

#endif
