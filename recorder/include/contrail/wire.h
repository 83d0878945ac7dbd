/*
 * The bytes that leave the target: all that the recorder and the host share, with wire_model.h.
 * With docs/wire-format.md it is the specification. The structures have no padding on any target
 * and are in the target's byte order.
 */
#ifndef CONTRAIL_WIRE_H
#define CONTRAIL_WIRE_H

#include <stddef.h>
#include <stdint.h>

#define CONTRAIL_WIRE_VERSION 2

/* ---- Packets and records ---- */

#define CONTRAIL_PACKET_MAGIC 0xc1fc1fc1u
#define CONTRAIL_MIN_PACKET_SIZE 128u
#define CONTRAIL_MAX_PACKET_SIZE 65528u
#define CONTRAIL_ALIGN(size) (((size) + 7u) / 8u * 8u)

#define CONTRAIL_IDLE_THREAD 0u
#define CONTRAIL_NO_THREAD 0xffffffffu

/* Time since the start, in nanoseconds, is offset_ns + cycles * 10^9 / frequency_hz. */
struct contrail_clock {
    uint64_t frequency_hz;
    int64_t offset_ns;
    int64_t unix_offset_ns; /* Add this for the time since 1970. 0 if unknown. */
};

/* The offset of a clock that has not begun to tell the time. Its records are all at time 0. */
#define CONTRAIL_BEFORE_TIME_NS (INT64_MIN / 2)

/* A CTF packet header and context. Records follow it. */
struct contrail_packet {
    uint32_t magic;
    uint32_t event_count; /* To CTF, this and the clock are an alignment gap. */
    struct contrail_clock clock;
    uint32_t ring;         /* The CPU's index, or that of a thread's ring. */
    uint32_t thread;       /* That was running at the first record, or CONTRAIL_NO_THREAD. */
    uint32_t content_bits; /* To the end of the last field, without its padding. */
    uint32_t packet_bits;
    uint64_t begin_cycles; /* No record is 2^32 cycles or more after this. */
    uint64_t end_cycles;
    uint64_t events_lost;   /* By this ring, in all, before this packet. */
    uint64_t events_before; /* In this ring's earlier packets. A gap in it is loss on the link. */
};

/* Starts on a multiple of 8, after padding of any content. Its fields follow with no padding. */
struct contrail_record {
    uint16_t id;     /* From 1. */
    uint16_t size;   /* With this header, without padding. To CTF it is an alignment gap. */
    uint32_t cycles; /* The low bits. A narrower counter is widened, and fills the lowest. */
};

static inline uint64_t contrail_record_cycles(uint64_t begin_cycles, uint32_t low_bits)
{
    return begin_cycles + (uint32_t)(low_bits - (uint32_t)begin_cycles);
}

/* ---- Descriptions ---- */

enum contrail_event_kind {
    CONTRAIL_KIND_PLAIN,
    CONTRAIL_KIND_SYSTEM,     /* Of contrail/scheduler.h: the host knows it by its name. */
    CONTRAIL_KIND_SPAN_BEGIN, /* Both ends bear the span's name. */
    CONTRAIL_KIND_SPAN_END,
    CONTRAIL_KIND_COUNTER,
    CONTRAIL_KIND_FUNCTION_ENTRY, /* Named after the function. The first field is its address. */
    CONTRAIL_KIND_FUNCTION_EXIT,
    /* Its format is printf's. A string that is not for %s has the hex digits of its address. */
    CONTRAIL_KIND_LOG,
};

#define CONTRAIL_MAX_LOG_FORMAT 1000 /* Bytes. */

/* In place of the version of a function's entry: some of its calls are never recorded. */
#define CONTRAIL_PARTLY_TRACED 0x8000

/* The name of function events that may be of any function, so that only the address tells. */
#define CONTRAIL_ANY_FUNCTION "instrumented"

/* In the format of a function's event, this after a field's name says that it is an object's id. */
#define CONTRAIL_OBJECT_SPEC ":#010x"

/*
 * A description is these 32-bit words, then a signed word for each label of its enumerations, then
 * null-terminated strings: the name, the format, one for each field and an empty one. It is padded
 * to a multiple of 4 bytes.
 */
enum contrail_description_word {
    CONTRAIL_DESCRIPTION_SIZES, /* All its bytes, plus 65536 times the number of words. */
    CONTRAIL_DESCRIPTION_CLASS, /* The version, plus 65536 times the kind. */
    CONTRAIL_DESCRIPTION_VALUES,
};

/*
 * A field's string is a type code and a name. Digits before the code of a number make an array.
 * The codes of numbers are Python's: b h i q are signed integers of 1, 2, 4 and 8 bytes, their
 * capitals are unsigned, f and d are IEEE 754 numbers of 4 and 8 bytes, and P is a pointer.
 */
#define CONTRAIL_CODE_STRING 's' /* Null-terminated. */
#define CONTRAIL_CODE_BYTES 'y'  /* A 16-bit length, then the bytes. */
#define CONTRAIL_CODE_ENUM 'e'   /* 32 bits, signed. The next string is its labels, with commas. */
#define CONTRAIL_CODE_STRUCT '{' /* Of the fields up to the string "}". At most 16 deep. */
#define CONTRAIL_CODE_STRUCT_END '}'

/* ---- What the target says about itself ---- */

enum contrail_identity_flag {
    CONTRAIL_RINGS_ARE_THREADS = 1 << 0, /* Otherwise they are CPUs. */
    CONTRAIL_DESCRIBED_IN_ELF = 1 << 1,  /* Only in its section contrail_descriptions. */
    CONTRAIL_HAS_JOURNAL = 1 << 2,       /* And abilities, which follow the identity. */
};

/* A linked event is three pointers wide, and the second points to its description. */
struct contrail_identity {
    uint64_t events_address;  /* Of the linked events. */
    uint32_t description_crc; /* Of their descriptions in order, or 0 if those are in ELF alone. */
    uint32_t process;         /* Or 0. */
    uint16_t event_count;     /* Their ids count from 1. */
    uint16_t ring_count;
    uint8_t pointer_size;
    uint8_t counter_bits;
    uint8_t flags;
    uint8_t build_id_size;
    uint8_t build_id[24]; /* Its first bytes. */
    char system[16];      /* Says whose thread states these are. Padded with nulls. */
};

/* What the port vouches for. With an ALL flag, none seen means that none happened. */
enum contrail_ability {
    CONTRAIL_ALL_INTERRUPTS = 1 << 0,
    CONTRAIL_NO_TICK_INTERRUPT = 1 << 1, /* But all others. */
    CONTRAIL_NO_INTERRUPTS = 1 << 2,
    CONTRAIL_ALL_LOCK_WAITS = 1 << 3,
    CONTRAIL_ALL_PERIODS = 1 << 4,
    CONTRAIL_ALL_PERIOD_WAITS = 1 << 5,
    CONTRAIL_STACK_MARKS = 1 << 6,
    CONTRAIL_ALL_LOCK_HOLDS = 1 << 7,
    CONTRAIL_ALL_QUEUES = 1 << 8,
    CONTRAIL_ALL_HEAP = 1 << 9,
    CONTRAIL_ALL_LATE_TICKS = 1 << 10,
    CONTRAIL_ALL_PREEMPTION = 1 << 11,
    CONTRAIL_ALL_OBJECT_NAMES = 1 << 12, /* From their creation, and not only at a wait. */
    CONTRAIL_SOME_INTERRUPTS = 1 << 13,  /* Those that the application has marked. */
};

#define CONTRAIL_COST_SAMPLES 128

struct contrail_abilities {
    uint32_t flags;
    uint32_t resolution_ns; /* Of the counter, if it steps by more than a cycle. Otherwise 0. */
    uint32_t cost_cycles;   /* Of CONTRAIL_COST_SAMPLES events of two words. */
    uint32_t unused;
};

enum contrail_name_kind {
    CONTRAIL_NAME_UNUSED,
    CONTRAIL_NAME_THREAD,
    CONTRAIL_NAME_ENDED_THREAD,
    CONTRAIL_NAME_LOCK,
    CONTRAIL_NAME_INTERRUPT,
};

#define CONTRAIL_NAME_SIZE 32

struct contrail_name {
    uint64_t since_cycles;
    uint32_t id;
    uint16_t kind;
    int16_t priority;
    char text[CONTRAIL_NAME_SIZE]; /* Padded with nulls. */
};

/* Why a thread left its CPU, unless the identity names a system with states of its own. */
enum contrail_thread_state {
    CONTRAIL_THREAD_READY,
    CONTRAIL_THREAD_SLEEPING, /* Until a time. */
    CONTRAIL_THREAD_WAITING,  /* For an event, a semaphore or a message. */
    CONTRAIL_THREAD_LOCKED_OUT,
    CONTRAIL_THREAD_SUSPENDED,
    CONTRAIL_THREAD_ENDED,
};

/* The same for the system "freertos", in which a higher priority is more urgent. */
enum contrail_freertos_state {
    CONTRAIL_FREERTOS_READY,
    CONTRAIL_FREERTOS_DELAY,
    CONTRAIL_FREERTOS_PERIOD,
    CONTRAIL_FREERTOS_MUTEX,
    CONTRAIL_FREERTOS_SUSPENDED,
    CONTRAIL_FREERTOS_DELETED,
    CONTRAIL_FREERTOS_SEMAPHORE,
    CONTRAIL_FREERTOS_QUEUE_SEND,
    CONTRAIL_FREERTOS_QUEUE_RECEIVE,
    CONTRAIL_FREERTOS_NOTIFICATION,
    CONTRAIL_FREERTOS_EVENT_GROUP,
    CONTRAIL_FREERTOS_TIMER, /* The timer task, for a command or the next expiry. */
    CONTRAIL_FREERTOS_OTHER
};

/* In the CPU of a wake-up: the running thread is not the waker, even if no handler is recorded. */
#define CONTRAIL_WOKEN_BY_HANDLER 0x8000u

enum contrail_lock_kind {
    CONTRAIL_LOCK_MUTEX,
    CONTRAIL_LOCK_SEMAPHORE,
    CONTRAIL_LOCK_QUEUE,
    CONTRAIL_LOCK_OTHER,
};

/* ---- Changes to what is recorded ---- */

enum contrail_change_kind {
    CONTRAIL_CHANGE_NONE,
    /* The application's own has refused an event, and nothing is known of which. */
    CONTRAIL_CHANGE_WATCHER = CONTRAIL_CHANGE_NONE,
    CONTRAIL_CHANGE_PAUSED, /* While any of these four is off, any event may be missing. */
    CONTRAIL_CHANGE_STOPPED,
    CONTRAIL_CHANGE_FROZEN,
    CONTRAIL_CHANGE_NOT_KEPT,    /* History that no trigger wanted. It is noted after the fact. */
    CONTRAIL_CHANGE_CALL_FILTER, /* Only some calls of functions are recorded. */
    /* Only chosen threads are recorded. Each time that one of these goes off, none is chosen. */
    CONTRAIL_CHANGE_THREAD_RULE,
    CONTRAIL_CHANGE_PRIORITY_WINDOW,
    CONTRAIL_CHANGE_EVENT,  /* From here on they have an id. */
    CONTRAIL_CHANGE_THREAD, /* It is chosen while it is not off. */
};

struct contrail_change {
    uint32_t number; /* From 1. In memory it is 0 while the change is being written. */
    uint32_t id;
    uint64_t cycles;
    uint16_t kind;
    uint8_t is_off;
    uint8_t was_off;
    uint32_t unused;
};

#define CONTRAIL_STATE_EVENTS 256

/* What is off after so many changes. It takes a frame for each CONTRAIL_STATE_EVENTS events. */
struct contrail_state {
    uint64_t first_cycles; /* Of the first change, */
    uint64_t last_cycles;  /* and of the latest. */
    int64_t unix_offset_ns;
    uint32_t change_count;
    uint16_t first_id;
    uint16_t is_last;
    uint8_t is_off[CONTRAIL_CHANGE_EVENT];
    uint8_t events_off[CONTRAIL_STATE_EVENTS / 8]; /* Bit 0 of byte 0 is for the first id. */
};

/* ---- Memory images ---- */

#define CONTRAIL_ANCHOR_MAGIC 0x8d4c5254c14e4f43u

/* The host finds this in a memory image, and the rest from it. */
struct contrail_anchor {
    uint64_t magic;
    uint32_t version;
    uint32_t ring_stride; /* From one ring to the next. */
    uint64_t own_address;
    uint64_t rings_address;
    uint64_t names_address;
    uint64_t tables_address;
    struct contrail_identity identity;
    uint32_t packet_size;
    uint32_t packet_count;
    uint32_t name_count;
    uint32_t crc; /* Of all the above. */
};

/* It follows the anchor. Then come its slots: change n lies in slot n modulo their count. */
struct contrail_journal {
    struct contrail_abilities abilities;
    uint64_t first_cycles;
    uint64_t last_cycles;
    uint32_t count;
    uint32_t slot_count;
    uint8_t is_off[CONTRAIL_CHANGE_EVENT];
};

/* It follows the journal's slots, from version 2 on. A block that is not in use starts with 0. */
struct contrail_packed_history {
    uint64_t address;
    uint32_t block_size;
    uint32_t block_count; /* 0 if there is no history. */
};

/* A ring starts with three pointers, its cursor, its limit and its packets, and then this. */
struct contrail_ring_counts {
    uint32_t events;  /* In the open packet. */
    uint32_t claimed; /* Packets whose slots the writer has taken, or is about to. */
    uint32_t opened;
    uint32_t closed;
    uint32_t dropped_low;
    uint32_t dropped_high;
};

struct contrail_name_slot {
    uint32_t revision; /* Odd while the name is changing. */
    uint32_t announced_revision;
    union {
        struct contrail_name name;
        uint32_t words[sizeof(struct contrail_name) / 4];
    };
};

/* ---- Frames ---- */

/* Frame headers and CRCs are little-endian. The first byte is one that UTF-8 never has. */
#define CONTRAIL_FRAME_MAGIC "\xc1\x43\x9e"
#define CONTRAIL_FRAME_MAGIC_SIZE 3
#define CONTRAIL_FRAME_CRC_SIZE 4

enum contrail_frame_offset {
    CONTRAIL_FRAME_VERSION_AT = 3,
    CONTRAIL_FRAME_TYPE_AT = 4,
    CONTRAIL_FRAME_BIG_ENDIAN_AT = 5,
    CONTRAIL_FRAME_SIZE_AT = 6,
    CONTRAIL_FRAME_SEQUENCE_AT = 8,
    CONTRAIL_FRAME_BOOT_AT = 12,
    CONTRAIL_FRAME_HEADER_CRC_AT = 16,
    CONTRAIL_FRAME_HEADER_SIZE = 20,
};

/* A reader skips the types that it does not know. */
enum contrail_frame_type {
    CONTRAIL_FRAME_IDENTITY = 1,
    CONTRAIL_FRAME_DESCRIPTION, /* A 32-bit id, then the description. */
    CONTRAIL_FRAME_NAME,
    CONTRAIL_FRAME_ANNOUNCED, /* Empty: all of the above have been sent. */
    CONTRAIL_FRAME_PACKET,
    CONTRAIL_FRAME_PACKED, /* A block. */
    /* 64-bit cycles: everything earlier has been sent. With a journal, a 32-bit count of changes.
     */
    CONTRAIL_FRAME_MARK,
    CONTRAIL_FRAME_END,   /* The same, and the target has finished on purpose. */
    CONTRAIL_FRAME_REPLY, /* Of the control channel. */
    CONTRAIL_FRAME_CHANGE,
    CONTRAIL_FRAME_STATE,
    CONTRAIL_FRAME_HISTORY, /* A block, of which earlier ones may have been overwritten. */
};

/* As text, a frame is lines of this prefix and base64. TSDL takes them for comments. */
#define CONTRAIL_LINE_PREFIX "//ct:"
#define CONTRAIL_LINE_BYTES 54

/*
 * A directory's metadata has the first line from the start. When it is finished it gets the second:
 * the prefix, the cycles at the end, a space, and the size of all the rings' files together.
 */
#define CONTRAIL_END_PROMISE "\n// An end line follows the last packet.\n"
#define CONTRAIL_END_PREFIX "\n// End: "

/* ---- The control channel ---- */

/*
 * A request is a line: this prefix, these fields and, to check or apply, statements. Numbers are 8
 * lower-case hex digits.
 */
#define CONTRAIL_REQUEST_PREFIX "//ct?"
#define CONTRAIL_REQUEST_SIZE 256 /* With the line feed. */

enum contrail_request_offset {
    CONTRAIL_REQUEST_CRC_AT = 5, /* Of all that follows it, up to the line feed. */
    CONTRAIL_REQUEST_ID_AT = 13, /* One that is repeated is answered again, but not carried out. */
    CONTRAIL_REQUEST_POSITION_AT = 21, /* 0, or that of the reply before, to go on showing. */
    CONTRAIL_REQUEST_ACTION_AT = 29,
    CONTRAIL_REQUEST_CAPTURE_AT = 30, /* 'y' if a capture has the link, otherwise 'n'. */
    CONTRAIL_REQUEST_TEXT_AT = 31,
};

enum contrail_action {
    CONTRAIL_ACTION_IDENTIFY = 'i', /* The reply has the identity in place of text. */
    CONTRAIL_ACTION_CHECK = 'c',
    CONTRAIL_ACTION_APPLY = 'a',
    CONTRAIL_ACTION_SHOW = 's', /* Lines of the maps, from the position on. The first is 0. */
    CONTRAIL_ACTION_LIST = 'l', /* The same with every event. */
};

#define CONTRAIL_REPLY_TEXT_SIZE 512

/*
 * Text follows it: lines that end in line feeds, or the reason for a refusal. A refusal gives the
 * offset and size of a word in the statements.
 */
struct contrail_reply {
    uint32_t id;
    uint32_t position; /* To go on from, or 0. In a refusal, that of the word at fault. */
    uint16_t word_size;
    uint16_t is_refusal;
};

/* ---- Packed blocks ---- */

/* Records of one ring with no loss among them. The members are those of a packet. */
struct contrail_run {
    struct contrail_clock clock;
    uint32_t ring;
    uint32_t thread;
    uint64_t begin_cycles;
    uint64_t events_lost;
    uint64_t events_before;
    uint64_t events_skipped; /* On purpose. They are in neither of the other counts. */
    uint64_t switch_id;      /* Of thread_switch, or 0. */
};

#define CONTRAIL_BLOCK_BITS(head) ((head)&0xffffu)

/*
 * A block is 32-bit words: this one, then the bits of wire_model.h, lowest first. The check is for
 * memory that has been scribbled on. It reads the word in which the next bit would go.
 */
static inline uint32_t contrail_block_head(const uint32_t *words, uint32_t bit_count)
{
    uint32_t check = (words[bit_count / 32] & ((1u << bit_count % 32) - 1)) + bit_count;
    for (uint32_t i = 0; i < bit_count / 32; i++) {
        check *= 0x9e3779b1;
        check = (check ^ check >> 16) + words[i];
    }
    return (check * 0x9e3779b1 & 0xffff0000) | bit_count;
}

/* ---- The CRC ---- */

static inline uint32_t contrail_crc_by_nibble(uint32_t state, const uint8_t *bytes, size_t size)
{
    static const uint32_t table[16] = {
        0x00000000, 0x105ec76f, 0x20bd8ede, 0x30e349b1, 0x417b1dbc, 0x5125dad3,
        0x61c69362, 0x7198540d, 0x82f63b78, 0x92a8fc17, 0xa24bb5a6, 0xb21572c9,
        0xc38d26c4, 0xd3d3e1ab, 0xe330a81a, 0xf36e6f75,
    };
    for (size_t i = 0; i < size; i++) {
        state ^= bytes[i];
        state = state >> 4 ^ table[state & 15];
        state = state >> 4 ^ table[state & 15];
    }
    return state;
}

/* CRC-32C, which large processors compute in hardware. Start with 0, or continue from a result. */
static inline uint32_t contrail_crc(uint32_t crc, const void *data, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)data;
    uint64_t state = ~crc;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("sse4.2"))
        for (uint64_t word; size >= 8; bytes += 8, size -= 8) {
            __builtin_memcpy(&word, bytes, 8);
            __asm__("crc32q %1, %0" : "+r"(state) : "r"(word));
        }
#elif defined(__AARCH64EL__) && defined(__ARM_FEATURE_CRC32)
    for (uint64_t word; size >= 8; bytes += 8, size -= 8) {
        __builtin_memcpy(&word, bytes, 8);
        __asm__("crc32cx %w0, %w0, %1" : "+r"(state) : "r"(word));
    }
#endif
    return ~contrail_crc_by_nibble((uint32_t)state, bytes, size);
}

#endif
