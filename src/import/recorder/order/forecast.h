/*
 * Which rings have yet to tell of a loss. A target tells of one with the packet that follows it,
 * which may come much later, and only a look ahead shows whether a silent ring is just quiet.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_ORDER_FORECAST_H
#define CONTRAIL_IMPORT_RECORDER_ORDER_FORECAST_H

#include "base/auto.h"
#include "import/recorder/wire/wire_read.h"

enum {
    RING_LIMIT = 4096
};

/* For input whose packets the caller will show, each before the one that it follows is read. */
struct forecast *forecast_create(void);
/*
 * For frames. It expects a loss of every ring until it has read the file. `path` is NULL if there
 * is none that holds just these bytes.
 */
struct forecast *forecast_create_for_frames(const char *path);
void forecast_destroy(struct forecast *forecast);
DEFINE_AUTO(forecast)

/* Each ring's packets come in their order. */
void forecast_add_packet(struct forecast *forecast, const struct contrail_packet *header);

/* It takes a pass over the whole file, so it is for when waiting costs more. */
void forecast_read_file(struct forecast *forecast);

/* Whether a packet that begins at this time or later may follow a loss. */
bool forecast_expects_loss(const struct forecast *forecast, size_t ring, uint64_t cycles);

/* A break is a missing packet or end mark: it may take the end of any ring's packets. */
void forecast_add_break(struct forecast *forecast);
bool forecast_expects_break(const struct forecast *forecast);

#endif
