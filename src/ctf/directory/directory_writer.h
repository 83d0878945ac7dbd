/*
 * The packet sink that writes trace directories. It writes from a thread of its own, in an order
 * that leaves a trace that opens wherever it is interrupted. A live trace is published as soon
 * as it has a packet.
 */
#ifndef CONTRAIL_CTF_DIRECTORY_DIRECTORY_WRITER_H
#define CONTRAIL_CTF_DIRECTORY_DIRECTORY_WRITER_H

#include "ctf/directory/output_directory.h"
#include "ctf/packet_sink.h"

/* Has sole use of `output` until it is finished. */
struct directory_writer *directory_writer_create(struct output_directory *output,
                                                 enum ctf_version version);
void directory_writer_destroy(struct directory_writer *writer);
DEFINE_AUTO(directory_writer)

struct packet_sink *directory_writer_sink(struct directory_writer *writer);

/* Waits until everything is written. Every trace must have ended. Nothing is no replacement for
 * an earlier trace, so that is a failure. */
bool directory_writer_finish(struct directory_writer *writer, GError **error);

#endif
