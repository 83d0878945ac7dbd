/*
 * Enables and triggers, in the text syntax of docs/triggers.md:
 *
 *     CONTRAIL_MAPS("only filter_*; freeze on filter_update over 2ms after 200");
 *
 * The maps are in the firmware only if it uses something from here. They then own the watcher of
 * contrail/watch.h. Their sources are in maps/ and maps/syntax/. Call these functions from threads,
 * after contrail_start().
 */
#ifndef CONTRAIL_MAPS_H
#define CONTRAIL_MAPS_H

#include <contrail/transport.h>
#include <contrail/watch.h>

/* ---- Limits, which contrail_config.h may raise ---- */

#ifndef CONTRAIL_MAX_TRIGGERS
#define CONTRAIL_MAX_TRIGGERS 4
#endif
/* The events that all triggers look at. `over` takes two for each function. */
#ifndef CONTRAIL_MAX_TRIGGER_EVENTS
#define CONTRAIL_MAX_TRIGGER_EVENTS 16
#endif
/* The calls that `over` can time at once. */
#ifndef CONTRAIL_MAX_TIMED_CALLS
#define CONTRAIL_MAX_TIMED_CALLS 16
#endif
/* For `depth`: the calls that it follows in one thread, and the threads that are in any at once. */
#ifndef CONTRAIL_MAX_CALL_DEPTH
#define CONTRAIL_MAX_CALL_DEPTH 8
#endif
#ifndef CONTRAIL_MAX_CALLING_THREADS
#define CONTRAIL_MAX_CALLING_THREADS 8
#endif
/* For `duration`: room in each ring for entries whose calls may yet turn out short. */
#ifndef CONTRAIL_MAX_HELD_BYTES
#define CONTRAIL_MAX_HELD_BYTES 256
#endif
#ifndef CONTRAIL_MAX_THREAD_RULES
#define CONTRAIL_MAX_THREAD_RULES 8
#endif
/* The histories that can wait for the drainer: a power of two. */
#ifndef CONTRAIL_MAX_HISTORIES
#define CONTRAIL_MAX_HISTORIES 4
#endif

/*
 * The priority window tests the priority that a thread was last created or named with, and so
 * ignores inheritance. A port that can look up a thread's own priority, with interrupts masked and
 * no lock, defines CONTRAIL_THREAD_PRIORITY(thread, last_known) instead.
 */

/* ---- Setting and reading ---- */

struct contrail_maps_error {
    const char *reason; /* A constant. */
    const char *at;     /* The word at fault, within the text. */
    size_t size;        /* 0 if something is missing there. */
};

/* Carries out all the statements or, if one is wrong, none. The text is not kept. */
CONTRAIL_EXTERN bool contrail_maps_apply(const char *text, struct contrail_maps_error *error);

/* The same for a text that stays for ever, whose triggers may therefore be of any length. */
CONTRAIL_EXTERN bool contrail_maps_apply_constant(const char *text,
                                                  struct contrail_maps_error *error);

/* Gets one line at a time, without a line end. */
typedef void contrail_line_printer(void *context, const char *line);

/*
 * For a shell. Carries out the statements and prints the maps as they then are, or prints what is
 * wrong and returns false. An empty text only prints them, and "list" prints every event.
 */
CONTRAIL_EXTERN bool contrail_maps_command(const char *text, contrail_line_printer *print,
                                           void *context);

/*
 * The maps that the recorder starts with: once in a program, at file scope. If they are wrong, none
 * applies, and the trace has a `maps_error` event that says why.
 */
#define CONTRAIL_MAPS(text)                                                                        \
    void contrail_on_start(void)                                                                   \
    {                                                                                              \
        contrail_maps_start(text);                                                                 \
    }                                                                                              \
    struct contrail_ring /* Takes the semicolon. */

CONTRAIL_EXTERN void contrail_maps_start(const char *text);

/* contrail_trigger(reason) fires `on call` triggers. Interrupt handlers may call it. */
CONTRAIL_SHARED_(trigger_call, contrail_trigger, "trigger_call", CONTRAIL_KIND_PLAIN, 0, "",
                 CONTRAIL_STRING(reason));

/* ---- The control channel, for `contrail control` ---- */

enum contrail_link_kind {
    CONTRAIL_LINK_SERIAL,
    /*
     * A new connection. It gets no events for a tenth of a second, and none at all if it turns out
     * to be `contrail control` alone, so that they stay in the rings for a capture.
     */
    CONTRAIL_LINK_CONNECTION,
};

/* All members are private. */
struct contrail_control {
    struct contrail_stream_guest guest;
    struct contrail_stream *stream;
    const char *refusal;
    uint64_t silent_until_cycles;
    struct contrail_reply reply;
    size_t request_size;
    size_t reply_size;
    bool has_answered;
    bool is_reply_due;
    char request[CONTRAIL_REQUEST_SIZE];
    char reply_text[CONTRAIL_REPLY_TEXT_SIZE];
};

/* After each contrail_stream_init(). Replies leave with the stream's drains. */
CONTRAIL_EXTERN void contrail_control_init(struct contrail_control *control,
                                           struct contrail_stream *stream,
                                           enum contrail_link_kind kind);

/* From now on hosts can neither set nor read the maps, and are told this constant reason. */
CONTRAIL_EXTERN void contrail_control_refuse(struct contrail_control *control, const char *reason);

/* Give it all bytes from the host, in the thread that drains. It ignores what is no request. */
CONTRAIL_EXTERN void contrail_control_receive(struct contrail_control *control, const void *bytes,
                                              size_t size);

#endif
