/* Finds the recorder's frames, binary or in lines of text, among other bytes and damage. */
#ifndef CONTRAIL_IMPORT_RECORDER_WIRE_FRAMES_H
#define CONTRAIL_IMPORT_RECORDER_WIRE_FRAMES_H

#include "base/auto.h"
#include "import/recorder/wire/wire_read.h"

struct wire_frame {
    uint8_t version;
    uint8_t type;
    bool is_big_endian;
    bool is_intact; /* Otherwise only the header is good, and there is no content. */
    bool is_cut;    /* By the end of the input. */
    uint32_t sequence;
    uint32_t boot;
    const uint8_t *content;
    size_t size;
    uint64_t offset;     /* In the input. For text, of the line that ends the frame. */
    uint64_t end_offset; /* Of a binary frame that is intact. Otherwise the same as `offset`. */
};

typedef bool frame_handler(void *context, const struct wire_frame *frame, GError **error);

struct frame_finder *frame_finder_create(frame_handler *handle, void *context);
void frame_finder_destroy(struct frame_finder *finder);
DEFINE_AUTO(frame_finder)

/* These fail only if the handler does. */
bool frame_finder_write(struct frame_finder *finder, const uint8_t *bytes, size_t size,
                        GError **error);
bool frame_finder_finish(struct frame_finder *finder, GError **error);

static inline bool frame_has_packets(const struct wire_frame *frame)
{
    return frame->type == CONTRAIL_FRAME_PACKET || frame->type == CONTRAIL_FRAME_PACKED ||
           (frame->type == CONTRAIL_FRAME_HISTORY && frame->version > 1);
}

/* Returns false unless it holds packets that are well formed. They may borrow from the frame. */
bool frame_read_packets(const struct wire_frame *frame, struct wire_packets *packets);

/* Whether a frame's header starts here. */
bool frame_starts_at(const uint8_t *bytes, size_t size);

#endif
