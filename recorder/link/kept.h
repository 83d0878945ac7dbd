/*
 * The few arguments that an exit needs: where its result is, and pointers to read afterwards. The
 * stack pointer tells calls apart. A call that never returns leaves its entry until another needs
 * the room, and an exit that finds its own gone is recorded with no result.
 */
#ifndef CONTRAIL_LINK_KEPT_H
#define CONTRAIL_LINK_KEPT_H

#include "values.h"

#ifdef CONTRAIL_POSIX_LEVELS
#define CONTRAIL_KEPT_SET_BITS 10
#else
#define CONTRAIL_KEPT_SET_BITS 2
#endif
#define CONTRAIL_KEPT_WAYS 4
#define CONTRAIL_KEPT_BUSY 1

static struct contrail_kept {
    uintptr_t stack; /* 0 if it is free. */
    const void *site;
    uint32_t bytes[CONTRAIL_KEPT_BYTES / 4 + 1];
} contrail_kept[1 << CONTRAIL_KEPT_SET_BITS][CONTRAIL_KEPT_WAYS];

static struct contrail_kept *contrail_kept_set(uintptr_t stack)
{
    return contrail_kept[contrail_hash(stack, CONTRAIL_KEPT_SET_BITS)];
}

/* The caller then has it to itself, until it stores `stack`. */
static struct contrail_kept *contrail_kept_find(uintptr_t stack, const void *site)
{
    struct contrail_kept *set = contrail_kept_set(stack);
    for (struct contrail_kept *at = set; at < set + CONTRAIL_KEPT_WAYS; at++)
        if (CONTRAIL_LOAD(at->stack, ACQUIRE) == stack &&
            CONTRAIL_LOAD(at->site, RELAXED) == site &&
            contrail_exchange(&at->stack, stack, CONTRAIL_KEPT_BUSY))
            return at;
    return NULL;
}

/* It takes a free entry, or else the lowest on the stack, as longjmp() leaves those behind. */
static struct contrail_kept *contrail_kept_claim(uintptr_t stack)
{
    struct contrail_kept *set = contrail_kept_set(stack);
    struct contrail_kept *chosen = NULL;
    uintptr_t lowest = UINTPTR_MAX;
    for (struct contrail_kept *at = set; at < set + CONTRAIL_KEPT_WAYS; at++) {
        uintptr_t other = CONTRAIL_LOAD(at->stack, RELAXED);
        if (other != CONTRAIL_KEPT_BUSY && other < lowest) {
            chosen = at;
            lowest = other;
        }
    }
    return chosen && contrail_exchange(&chosen->stack, lowest, CONTRAIL_KEPT_BUSY) ? chosen : NULL;
}

static __attribute__((noinline)) void contrail_keep(const struct contrail_recipe *recipe,
                                                    const void *site,
                                                    struct contrail_call_frame frame)
{
    uintptr_t stack = (uintptr_t)frame.stack;
    struct contrail_kept *kept = contrail_kept_find(stack, site) ?: contrail_kept_claim(stack);
    if (!kept)
        return;
    struct contrail_piece pieces[recipe->fields];
    struct contrail_gathering to;
    contrail_gathering_init(&to, frame, kept->bytes, pieces);
    contrail_gather(&to, recipe);
    CONTRAIL_STORE(kept->site, site, RELAXED);
    /* Pairs with contrail_kept_find(). */
    CONTRAIL_STORE(kept->stack, stack, RELEASE);
}

static __attribute__((noinline)) bool
contrail_record_with_kept(const struct contrail_function *function, const void *site,
                          struct contrail_call_frame frame)
{
    struct contrail_kept *kept = contrail_kept_find((uintptr_t)frame.stack, site);
    if (!kept)
        return false;
    uint32_t bytes[sizeof kept->bytes / 4];
    contrail_move(bytes, kept->bytes, sizeof bytes);
    /* Pairs with contrail_kept_claim(). */
    CONTRAIL_STORE(kept->stack, 0, RELEASE);
    return contrail_record_slowly(function, CONTRAIL_CALL_EXIT, frame, bytes, false);
}

#endif
