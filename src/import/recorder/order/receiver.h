/* A link's frames: tells boots apart, counts the frames that are missing, and passes on the rest.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_RECEIVER_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_RECEIVER_H

#include "import/recorder/order/boot.h"
#include "import/recorder/wire/frames.h"

struct receiver {
    struct import_context *context;
    const char *name;
    const char *kind;         /* Of the input, for the summary. */
    struct boot_import *boot; /* NULL until the first frame. */
    struct forecast *forecast;
    uint32_t boot_id;
    bool is_big_endian;
    bool has_identity;
    uint32_t next_sequence;
    /* A bad frame is reported with the next, since it is none if the user stopped within it. */
    struct wire_frame bad_frame;
    bool has_bad_frame;
    struct wire_packets packets;
};

/* `name` is the input's, and is borrowed. It takes the forecast over. */
void receiver_init(struct receiver *receiver, struct import_context *context, const char *name,
                   struct forecast *forecast);
void receiver_deinit(struct receiver *receiver);

/* Its context is the receiver. */
frame_handler receiver_take_frame;

/* Ends the last boot, if there is one. More frames may follow. */
void receiver_finish(struct receiver *receiver, enum ending ending);

#endif
