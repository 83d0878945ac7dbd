/* The application's settings, the port, and defaults for both. See docs/porting.md. */
#ifndef CONTRAIL_PLATFORM_H
#define CONTRAIL_PLATFORM_H

#include <contrail/wire.h>

#include <stdbool.h>

#if __has_include(<contrail_config.h>)
#include <contrail_config.h>
/* It takes no memory, and tells `contrail link` that the recorder needs this header too. */
__asm__(".weak contrail_is_configured\n\t.equ contrail_is_configured, 1");
#endif

#ifdef __cplusplus
#define CONTRAIL_EXTERN extern "C"
#else
#define CONTRAIL_EXTERN extern
#endif

#define CONTRAIL_INLINE static inline __attribute__((always_inline, no_instrument_function, unused))

/* The id of the running thread. With it, events have a thread before the first switch. */
#ifndef CONTRAIL_CURRENT_THREAD
#define CONTRAIL_CURRENT_THREAD() CONTRAIL_NO_THREAD
#endif

/* Longer strings are cut. */
#ifndef CONTRAIL_MAX_STRING
#define CONTRAIL_MAX_STRING 255
#endif

#ifndef CONTRAIL_DESCRIPTIONS_IN_ELF
#define CONTRAIL_DESCRIPTIONS_IN_ELF 0
#endif

#ifdef __cplusplus
#define CONTRAIL_STATIC_ASSERT static_assert
#else
#define CONTRAIL_STATIC_ASSERT _Static_assert
#endif

/* A reading that is narrower than it is declared would wrap unseen. */
#define CONTRAIL_CHECK_COUNTER(reading)                                                            \
    CONTRAIL_STATIC_ASSERT(sizeof(reading) * 8 >= CONTRAIL_COUNTER_BITS,                           \
                           "the counter's type has fewer bits than CONTRAIL_COUNTER_BITS")

struct contrail_ring;

#include <contrail_port.h>

#if !defined(CONTRAIL_RING_COUNT) || CONTRAIL_COUNTER_BITS < 16
#error "the port must define CONTRAIL_RING_COUNT, and CONTRAIL_COUNTER_BITS from 16 to 64"
#endif

CONTRAIL_CHECK_COUNTER(contrail_port_counter());

/* Readies the counter and the mask. False makes contrail_start() fail. */
#ifndef CONTRAIL_PORT_START
#define CONTRAIL_PORT_START() true
#endif

#ifndef CONTRAIL_RING_PER_THREAD
#define CONTRAIL_RING_PER_THREAD 0
#endif

/* Whether the drainer can run on another CPU than a writer. */
#ifndef CONTRAIL_SMP
#define CONTRAIL_SMP (CONTRAIL_RING_COUNT > 1)
#endif

/* The latest changes to what is recorded that are kept for the host: a power of two. */
#ifndef CONTRAIL_MAX_CHANGES
#define CONTRAIL_MAX_CHANGES 16
#endif

/* The different records that packing remembers, up to 256. Each takes 36 bytes of RAM. */
#ifndef CONTRAIL_MODEL_SLOTS
#define CONTRAIL_MODEL_SLOTS 48
#endif

/* What contrail_dump() packs into. With 0 it packs only if there is a packed history. */
#ifndef CONTRAIL_DUMP_BUFFER_SIZE
#define CONTRAIL_DUMP_BUFFER_SIZE 1024
#endif

#ifndef CONTRAIL_DESCRIPTION_QUALIFIER
#define CONTRAIL_DESCRIPTION_QUALIFIER const
#endif

/* 1 puts each event's fast path where it is recorded: fewer instructions, in more ROM. */
#ifndef CONTRAIL_INLINE_EVENTS
#define CONTRAIL_INLINE_EVENTS 0
#endif

/* `volatile` stops a compiler from merging the stores of fields into something longer. */
#ifndef CONTRAIL_FIELD_QUALIFIER
#define CONTRAIL_FIELD_QUALIFIER
#endif

/* Linkers give a section that is named like an identifier a start and a stop symbol. */
#ifndef CONTRAIL_EVENT_SECTION
#define CONTRAIL_EVENT_SECTION "contrail_events"
#define CONTRAIL_EVENTS_BEGIN __start_contrail_events
#define CONTRAIL_EVENTS_END __stop_contrail_events
#endif

/* On one CPU only the compiler can reorder, so no barrier instruction is needed. */
#if CONTRAIL_SMP
#define CONTRAIL_LOAD(place, order) __atomic_load_n(&(place), __ATOMIC_##order)
#define CONTRAIL_STORE(place, value, order) __atomic_store_n(&(place), value, __ATOMIC_##order)
#else
#define CONTRAIL_ORDER_(order)                                                                     \
    (__ATOMIC_##order == __ATOMIC_RELAXED ? (void)0 : __atomic_signal_fence(__ATOMIC_SEQ_CST))
#define CONTRAIL_LOAD(place, order)                                                                \
    __extension__({                                                                                \
        __typeof__((place) + 0) contrail_loaded = *(volatile __typeof__(place) *)&(place);         \
        CONTRAIL_ORDER_(order);                                                                    \
        contrail_loaded;                                                                           \
    })
#define CONTRAIL_STORE(place, value, order)                                                        \
    (CONTRAIL_ORDER_(order), (void)(*(volatile __typeof__(place) *)&(place) = (value)))
#endif

#endif
