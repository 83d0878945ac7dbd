/* Copies a reader's events and losses into new packets, a recording at a time. */
#ifndef CONTRAIL_REWRITE_COPIER_H
#define CONTRAIL_REWRITE_COPIER_H

#include "ctf/packet_sink.h"
#include "read/reader.h"
#include "vocab/events.h"

/* The part of a path that the reader found below the root. */
static inline const char *path_below(const char *path, const char *root)
{
    path += MIN(strlen(root), strlen(path));
    return path + strspn(path, "/");
}

/* `root` is the directory that is read, or NULL. The first failure sets `*error`. */
struct copier *copier_create(struct reader *reader, const char *root, struct packet_sink *sink,
                             GError **error);
void copier_destroy(struct copier *copier);
DEFINE_AUTO(copier)

void copier_add_event(struct copier *copier, const struct event *event);
void copier_add_loss(struct copier *copier, const struct loss *loss);

/* Marks the time of the stream's last event as doubtful. Returns whether it could. */
bool copier_add_doubt(struct copier *copier, const struct stream_origin *origin);

/* An event that is written later than it came, or not at all. */
struct saved_event {
    const struct stream_origin *origin;
    uint32_t id;
    size_t size;
    uint8_t fields[];
};

/* For an event of the vocabulary. Free the result with g_free(). */
struct saved_event *copier_save_event(struct copier *copier, const struct event *event);
void copier_add_saved_event(struct copier *copier, const struct saved_event *event,
                            int64_t time_ns);

/* Gives each loss that no event has followed one, by this time. Returns how many it added. */
unsigned copier_show_losses(struct copier *copier, int64_t time_ns);

/* Adds a RECORDING_END to a CPU of the trace that `origin` is in, which an importer wrote. */
void copier_add_end(struct copier *copier, const struct stream_origin *origin, unsigned cpu,
                    int64_t time_ns);

/* The stream had nothing more up to this time. Only the first call counts. */
void copier_end_stream(struct copier *copier, const struct stream_origin *origin, int64_t time_ns);

/* Ends the traces, with these entries in their env, up to one with no name. */
void copier_end_recording(struct copier *copier, const struct env_entry *env);

void copier_flush(struct copier *copier);

#endif
