/*
 * libcontrail reads whatever `contrail print` reads, event by event and in time order.
 *
 * The library never prints and never exits. One thread at a time may use a reader, and readers are
 * independent of each other. A reader of a recording in a file has a thread of its own, so it does
 * not survive fork(). The handler is called on the caller's thread.
 */
#ifndef CONTRAIL_READER_H
#define CONTRAIL_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct contrail_error;
struct contrail_event;
struct contrail_reader;

const char *contrail_error_message(const struct contrail_error *error);
void contrail_error_destroy(struct contrail_error *error);

/* Hears of damage and of doubts. The text may quote the input, and lasts for the call. */
typedef void contrail_message_handler(void *context, bool is_damage, const char *text);

/*
 * `input` is a path, "-", tcp://HOST[:PORT] or serial://DEVICE?baud=N. The handler may be NULL.
 * Here and below, a failure sets `*error` for the caller to destroy, unless `error` is NULL.
 */
struct contrail_reader *contrail_reader_open(const char *input, contrail_message_handler *handler,
                                             void *context, struct contrail_error **error);
void contrail_reader_close(struct contrail_reader *reader);

/*
 * Returns NULL at the end or on failure. It waits for live input. The event and all that comes from
 * it last until the next call.
 */
const struct contrail_event *contrail_reader_next(struct contrail_reader *reader,
                                                  struct contrail_error **error);

/* What is missing so far. Each rises before the first event after the gap. */
uint64_t contrail_reader_lost_events(const struct contrail_reader *reader);
uint64_t contrail_reader_lost_packets(const struct contrail_reader *reader);
uint64_t contrail_reader_damage_count(const struct contrail_reader *reader);

/* Lasts as long as the reader. */
const char *contrail_event_name(const struct contrail_event *event);
/* The same for all events of one class, and counts from 0: an index for tables of your own. */
unsigned contrail_event_class_index(const struct contrail_event *event);
/* Counts from 1. Each boot of a target is a recording with its own time line. */
unsigned contrail_event_recording(const struct contrail_event *event);
bool contrail_event_has_time(const struct contrail_event *event);
/* From the clock's origin. */
int64_t contrail_event_time_ns(const struct contrail_event *event);
/* -1 if it is unknown. */
int64_t contrail_event_cpu(const struct contrail_event *event);

/* A variant is its chosen option, and an optional its content or CONTRAIL_FIELD_NONE. */
enum contrail_field_kind {
    CONTRAIL_FIELD_NONE,
    CONTRAIL_FIELD_UNSIGNED,
    CONTRAIL_FIELD_SIGNED,
    CONTRAIL_FIELD_BOOLEAN,
    CONTRAIL_FIELD_REAL,
    CONTRAIL_FIELD_STRING,
    CONTRAIL_FIELD_BLOB,
    CONTRAIL_FIELD_STRUCT,
    CONTRAIL_FIELD_ARRAY,
};

/* Passed by value, and never freed. */
struct contrail_field {
    enum contrail_field_kind kind;
    const char *name; /* NULL unless it is a member of a struct. */

    /* Private. */
    const void *layout;
    const void *frame;
    uint64_t bits;
};

enum contrail_scope {
    CONTRAIL_SCOPE_PACKET_CONTEXT,
    CONTRAIL_SCOPE_COMMON_CONTEXT,
    CONTRAIL_SCOPE_SPECIFIC_CONTEXT,
    CONTRAIL_SCOPE_PAYLOAD,
};

/* Where there is no such field, these give one of the kind CONTRAIL_FIELD_NONE. */
struct contrail_field contrail_event_scope(const struct contrail_event *event,
                                           enum contrail_scope scope);
/* By a name such as "next_tid" or "header.length": in the payload, or else in a context. */
struct contrail_field contrail_event_field(const struct contrail_event *event, const char *path);
struct contrail_field contrail_field_member(struct contrail_field field, const char *path);
struct contrail_field contrail_field_at(struct contrail_field field, size_t index);

/* How many members or elements it has. */
size_t contrail_field_count(struct contrail_field field);

/* These give 0 or NULL for a field of another kind. An integer or boolean serves all three. */
uint64_t contrail_field_unsigned(struct contrail_field field);
int64_t contrail_field_signed(struct contrail_field field);
double contrail_field_real(struct contrail_field field);
/* Of a string or a blob. A string has no terminator, and is UTF-8 if the trace is honest. */
const char *contrail_field_bytes(struct contrail_field field, size_t *size);
/* An enumeration's value may have several labels, or none. */
const char *contrail_field_label(struct contrail_field field, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
