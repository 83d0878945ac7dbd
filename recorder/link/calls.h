/*
 * What `contrail link` generates for each traced function, as data. The host includes it too.
 *
 * A call is passed on in assembly, which knows no types. These tables only say which of the saved
 * bytes to record, so a mistake in them can show a wrong value and do nothing else.
 */
#ifndef CONTRAIL_LINK_CALLS_H
#define CONTRAIL_LINK_CALLS_H

#include <stdint.h>

enum contrail_source {
    CONTRAIL_FROM_INTEGERS, /* The argument registers, in order. */
    CONTRAIL_FROM_FLOATS,   /* The same, as contrail_save_floats() stores them. */
    CONTRAIL_FROM_STACK,    /* From the caller's stack pointer. */
    CONTRAIL_FROM_X87,      /* The top of its register stack. */
    CONTRAIL_FROM_KEPT,     /* What was put aside at the function's entry. */
    CONTRAIL_FROM_TARGET,   /* Of the pointer that was last followed. */
};

/* Those from CONTRAIL_STEP_BITS on take the last field as their operand, and remove it. */
enum contrail_operation {
    CONTRAIL_STEP_END,
    CONTRAIL_STEP_FIELD, /* Starts a field with `size` bytes from `at` in the source. */
    CONTRAIL_STEP_MORE,  /* Adds more to it. */
    CONTRAIL_STEP_BITS, /* `detail` bits from bit `at`, as `size` bytes. A source of 1 means signed.
                         */
    CONTRAIL_STEP_NARROW, /* A long double, as a double. */
    CONTRAIL_STEP_SINGLE, /* A double, as the float that it holds. */
    CONTRAIL_STEP_FOLLOW, /* A pointer to `size` bytes that the compiler has put on the stack. */
    CONTRAIL_STEP_POINT, /* The program's pointer to `size` bytes. If it is null, they are zeros. */
    CONTRAIL_STEP_STRING, /* A pointer to at most `size` characters. */
    CONTRAIL_STEP_COUNT, /* A 64-bit count of elements of `detail` bytes, for the next operation. */
    CONTRAIL_STEP_ARRAY, /* A pointer to `size` bytes, or fewer if there was a count. */
};

struct contrail_step {
    uint8_t operation;
    uint8_t source;
    uint16_t size;
    uint16_t at;
    uint16_t detail;
};

/* A function has an event and a gate for each, in this order. Only some have the last. */
enum contrail_call_moment {
    CONTRAIL_CALL_ENTRY,
    CONTRAIL_CALL_EXIT,
    CONTRAIL_CALL_BARE_EXIT,  /* With no result. */
    CONTRAIL_CALL_BARE_ENTRY, /* With no arguments. */
};

enum contrail_bare_exit {
    CONTRAIL_BY_EXCEPTION,
    CONTRAIL_BY_TAIL_CALL,
    CONTRAIL_BY_RETURN,
};

/* The steps that make the fields of an event, after the function's address. */
struct contrail_recipe {
    const struct contrail_step *steps;
    uint16_t bytes; /* Room for what they gather, */
    uint16_t fields;
    uint8_t is_plain; /* unless each is a field of 4 or 8 bytes in one integer register. */
    uint8_t reads_floats;
};

struct contrail_function {
    const void *real; /* The assembly expects it first. */
    uint32_t *gates;
    const struct contrail_event *events;
    const struct contrail_recipe *entry;
    const struct contrail_recipe *exit;
    const struct contrail_recipe *keep; /* Gathers at the entry what the exit needs. Or NULL. */
};

#endif
