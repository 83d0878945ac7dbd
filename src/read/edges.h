/* Puts where a stream begins, ends and goes back in time among its heads. Private to read/. */
#ifndef CONTRAIL_READ_EDGES_H
#define CONTRAIL_READ_EDGES_H

#include "read/stream.h"

/* As stream_read_burst(). `is_complete` says that the supply will get no more. */
void edges_read_burst(struct stream *stream, bool is_complete);

/* Appends the losses that the stream begins with, as far as they are still to come. */
void edges_list_first_losses(const struct stream *stream, GArray *losses);

#endif
