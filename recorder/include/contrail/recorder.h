/*
 * Declaring and recording events. See docs/recorder.md.
 *
 *     CONTRAIL_EVENT(sample, "channel {channel} read {value:#x}",
 *                    CONTRAIL_U32(channel), CONTRAIL_U32(value));
 *     contrail_record_sample(3, 0x7f);
 *
 * Recording never blocks. Unless it says otherwise, any function here may be called from any CPU,
 * thread or interrupt handler.
 */
#ifndef CONTRAIL_RECORDER_H
#define CONTRAIL_RECORDER_H

#include <contrail/declare.h>

/* ---- Fields: an event has up to 16 ---- */

#define CONTRAIL_U8(name) (VALUE_, uint8_t, name, "B" #name, ())
#define CONTRAIL_U16(name) (VALUE_, uint16_t, name, "H" #name, ())
#define CONTRAIL_U32(name) (VALUE_, uint32_t, name, "I" #name, ())
#define CONTRAIL_U64(name) (VALUE_, uint64_t, name, "Q" #name, ())
#define CONTRAIL_I8(name) (VALUE_, int8_t, name, "b" #name, ())
#define CONTRAIL_I16(name) (VALUE_, int16_t, name, "h" #name, ())
#define CONTRAIL_I32(name) (VALUE_, int32_t, name, "i" #name, ())
#define CONTRAIL_I64(name) (VALUE_, int64_t, name, "q" #name, ())
#define CONTRAIL_FLOAT(name) (VALUE_, float, name, "f" #name, ())
#define CONTRAIL_DOUBLE(name) (VALUE_, double, name, "d" #name, ())
#define CONTRAIL_POINTER(name) (VALUE_, const volatile void *, name, "P" #name, ())
#define CONTRAIL_STRING(name) (STRING_, const char *, name, "s" #name, ())
/* Takes two arguments, the address and the length. */
#define CONTRAIL_BYTES(name) (BYTES_, const void *, name, "y" #name, ())
/* Of up to 32 bits. The constants that follow the name become its labels. */
#define CONTRAIL_ENUM(name, ...)                                                                   \
    (LABEL_, int32_t, name, "e" #name "\0" #__VA_ARGS__, (__VA_ARGS__, ))

/* ---- Events: at file scope. The format is a Python format string, or "" ---- */

/*
 * CONTRAIL_EVENT(name, format, fields...) defines contrail_record_NAME(fields...). The name may not
 * be cycles, id, by_id, name, get or set, which the recorder's own functions use.
 */
#define CONTRAIL_EVENT(name, ...)                                                                  \
    CONTRAIL_LOCAL_(name, contrail_record_##name, #name, CONTRAIL_KIND_PLAIN, 0, __VA_ARGS__)
#define CONTRAIL_VERSIONED_EVENT(name, version, ...)                                               \
    CONTRAIL_LOCAL_(name, contrail_record_##name, #name, CONTRAIL_KIND_PLAIN, version, __VA_ARGS__)

/* Defines contrail_begin_NAME(fields...) and contrail_end_NAME(). Spans nest within a thread. */
#define CONTRAIL_SPAN(name, ...)                                                                   \
    CONTRAIL_LOCAL_(name, contrail_begin_##name, #name, CONTRAIL_KIND_SPAN_BEGIN, 0, __VA_ARGS__); \
    CONTRAIL_LOCAL_(name##_end_, contrail_end_##name, #name, CONTRAIL_KIND_SPAN_END, 0, "")

/* Defines contrail_count_NAME(value), for a quantity to plot. */
#define CONTRAIL_COUNTER(name)                                                                     \
    CONTRAIL_LOCAL_(name, contrail_count_##name, #name, CONTRAIL_KIND_COUNTER, 0, "",              \
                    CONTRAIL_I64(value))

/*
 * The same for a header that several files include. One of them says CONTRAIL_DEFINE(name), or
 * CONTRAIL_DEFINE_SPAN(name) for a span.
 */
#define CONTRAIL_SHARED_EVENT(name, version, ...)                                                  \
    CONTRAIL_SHARED_(name, contrail_record_##name, #name, CONTRAIL_KIND_PLAIN, version, __VA_ARGS__)
#define CONTRAIL_SHARED_COUNTER(name)                                                              \
    CONTRAIL_SHARED_(name, contrail_count_##name, #name, CONTRAIL_KIND_COUNTER, 0, "",             \
                     CONTRAIL_I64(value))
#define CONTRAIL_DEFINE(name)                                                                      \
    uint32_t contrail_gate_##name;                                                                 \
    CONTRAIL_ENTRY_(name)

#define CONTRAIL_SHARED_SPAN(name, ...)                                                            \
    CONTRAIL_SHARED_(name, contrail_begin_##name, #name, CONTRAIL_KIND_SPAN_BEGIN, 0,              \
                     __VA_ARGS__);                                                                 \
    CONTRAIL_SHARED_(name##_end_, contrail_end_##name, #name, CONTRAIL_KIND_SPAN_END, 0, "")
#define CONTRAIL_DEFINE_SPAN(name)                                                                 \
    CONTRAIL_DEFINE(name);                                                                         \
    CONTRAIL_DEFINE(name##_end_)

/* ---- Starting ---- */

enum contrail_mode {
    CONTRAIL_STREAM,          /* A full ring drops the newest events. */
    CONTRAIL_FLIGHT_RECORDER, /* It overwrites the oldest, but drops while a drain copies those. */
};

/* The 64-bit words of memory that the rings of all CPUs need. */
#define CONTRAIL_MEMORY_WORDS(packet_size, packet_count)                                           \
    (CONTRAIL_RING_COUNT * (packet_count) * ((packet_size) / 8))

/* A packet lasts for at most 2^32 cycles, so sparse events suit small packets. */
struct contrail_config {
    uint64_t *memory;
    uint32_t packet_size;  /* A multiple of 8, from 128 to 65528. 80 bytes are its header. */
    uint32_t packet_count; /* For each CPU: a power of two, at least 2. */
    uint64_t frequency_hz; /* Of the port's counter. */
    enum contrail_mode mode;

    /* The rest is optional. */
    struct contrail_name_slot *names; /* Zeroed room for names, so that they survive any loss. */
    uint32_t name_count;
    uint32_t boot_id;        /* Any number that differs from one boot to the next. */
    const uint8_t *build_id; /* The ELF file's. Required if the descriptions stay there. */
    size_t build_id_size;
    const char *system; /* Set by an RTOS port that reports its own thread states. */
    uint32_t process;
    uint32_t abilities;     /* Flags of enum contrail_ability, for what the port vouches for. */
    uint32_t resolution_ns; /* If the counter steps by more than one. */
};

/*
 * Call it once, before anything else; until then events are off. It switches them all on. Returns
 * false if the configuration breaks the rules above. The memory and names belong to the recorder
 * from now on.
 */
CONTRAIL_EXTERN bool contrail_start(const struct contrail_config *config);

#ifdef CONTRAIL_NOINIT
/*
 * Call it first, with the configuration for contrail_start(). Returns true if the memory holds this
 * firmware's recording from before a reset. Dump or stream that to its end, and then start.
 */
CONTRAIL_EXTERN bool contrail_recover(const struct contrail_config *config);
#endif

/* While paused, nothing is recorded, and the trace shows a gap. It freezes a flight recorder. */
CONTRAIL_EXTERN void contrail_pause(void);
CONTRAIL_EXTERN void contrail_resume(void);

/* ---- Switching events on and off ---- */

enum contrail_event_state {
    CONTRAIL_OFF,
    CONTRAIL_ON,
    CONTRAIL_WATCHED, /* The watcher of contrail/watch.h decides each time. */
};

/* For example contrail_event_set(&contrail_event_sample, CONTRAIL_OFF). */
CONTRAIL_EXTERN void contrail_event_set(const struct contrail_event *event,
                                        enum contrail_event_state state);
CONTRAIL_EXTERN enum contrail_event_state contrail_event_get(const struct contrail_event *event);

/*
 * Sets the events with this name, or with this prefix if it ends in '*'. Returns how many there
 * were. Events whose descriptions stay in the ELF file have the empty name.
 */
CONTRAIL_EXTERN unsigned contrail_enable(const char *pattern, bool is_on);

/* Ids count from 1 with no gaps. Returns NULL past the last. */
CONTRAIL_EXTERN const struct contrail_event *contrail_event_by_id(uint32_t id);
/* Returns 0 for an event that is not registered. */
CONTRAIL_EXTERN uint32_t contrail_event_id(const struct contrail_event *event);
CONTRAIL_EXTERN const char *contrail_event_name(const struct contrail_event *event);

/* ---- Events of code that is loaded later ---- */

struct contrail_table {
    struct contrail_table *next;
    const struct contrail_event *events;
    uint32_t count;
    uint32_t first_id;
};

/*
 * Gives ids to events and switches them on. The table is the recorder's to fill in; it and the
 * events must stay for ever. Calls must not overlap. Returns false if the 65535 ids have run out.
 * On Linux the port does this by itself.
 */
CONTRAIL_EXTERN bool contrail_register(struct contrail_table *table,
                                       const struct contrail_event *events, size_t count);

/* The events that are linked into this executable or shared object. */
CONTRAIL_EXTERN const struct contrail_event CONTRAIL_EVENTS_BEGIN[]
    __attribute__((weak, visibility("hidden")));
CONTRAIL_EXTERN const struct contrail_event CONTRAIL_EVENTS_END[]
    __attribute__((weak, visibility("hidden")));

#ifdef CONTRAIL_PORT_EACH_FILE
CONTRAIL_PORT_EACH_FILE
#endif

/* ---- Time ---- */

/*
 * A counter of fewer than 64 bits needs this at least four times a wrap, from any one CPU: a tick
 * handler is the place. Its wrap counts as 2^32 cycles at most.
 */
CONTRAIL_EXTERN void contrail_clock_poll(void);

/* The counter, widened to 64 bits. */
CONTRAIL_EXTERN uint64_t contrail_clock_cycles(void);

/* Calls to the following must not overlap. */

/* Call it as the counter changes speed. */
CONTRAIL_EXTERN void contrail_clock_set_frequency(uint64_t frequency_hz);

/* Makes the trace's time the system's own, such as its uptime. It must not go back. */
CONTRAIL_EXTERN void contrail_clock_set_time(int64_t now_ns);

/* Gives the present time, in nanoseconds since 1970. */
CONTRAIL_EXTERN void contrail_clock_set_unix_time(int64_t now_ns);

/*
 * Put these around a sleep in which the counter stops, restarts or wraps without being polled,
 * and record nothing between them. Another clock must say how long it took.
 */
CONTRAIL_EXTERN void contrail_clock_sleep(void);
CONTRAIL_EXTERN void contrail_clock_wake(uint64_t slept_ns);

#endif
