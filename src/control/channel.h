/* The host's end of the control channel: requests, repeated until they are answered. */
#ifndef CONTRAIL_CONTROL_CHANNEL_H
#define CONTRAIL_CONTROL_CHANNEL_H

#include "base/auto.h"
#include "base/report.h"
#include "source/capture_file.h"

#include <contrail/wire.h>
#include <stdbool.h>

#define CHANNEL_TEXT_LIMIT (CONTRAIL_REQUEST_SIZE - CONTRAIL_REQUEST_TEXT_AT - 1)

struct channel_reply {
    struct contrail_reply head;
    bool is_big_endian;
    size_t size;
    char text[CONTRAIL_REPLY_TEXT_SIZE + 1];
};

/* Goes through the command that holds the link. If none does, it is NULL with no error. */
struct channel *channel_borrow(const char *url, double timeout_s, struct report *report,
                               GError **error);
/* Opens the link. Any events that come go to `capture`, which may be NULL. */
struct channel *channel_create(const char *url, double timeout_s, struct capture_file *capture,
                               struct report *report, GError **error);
/* Warns if events came that no capture kept. */
void channel_destroy(struct channel *channel);
DEFINE_AUTO(channel)

/* The reply is borrowed until the next request. */
const struct channel_reply *channel_ask(struct channel *channel, enum contrail_action action,
                                        uint32_t position, const char *text, GError **error);

#endif
