/*
 * Catching a function's return, with no state for each call.
 *
 * A site is a function together with one address that it returns to. Each site has a return stub
 * of its own, which takes the place of that address, and so says both what has returned and where
 * to go on. Sites are made as they are first used, and never change. So there is nothing for
 * longjmp(), a deleted thread or a switch of stacks to leave behind, and no need to know threads.
 */
#ifndef CONTRAIL_LINK_SITES_H
#define CONTRAIL_LINK_SITES_H

#include "kept.h"

#define CONTRAIL_SITE_COUNT (1u << CONTRAIL_SITE_BITS)
#define CONTRAIL_MAX_PROBES 64
#define CONTRAIL_MAX_TAIL_CALLS 8

CONTRAIL_HIDDEN struct contrail_site {
    uintptr_t origin;         /* For unwinders: the return address past any other stubs. */
    uintptr_t return_address; /* After a tail call it is another site's stub. */
    uintptr_t function;
#ifdef __x86_64__
    const void *real; /* The stub makes the call, which keeps the processor's prediction right. */
#endif
} contrail_sites[CONTRAIL_SITE_COUNT] = {{0}};
_Static_assert(sizeof *contrail_sites == CONTRAIL_SITE_SIZE, "as the assembly has it");

CONTRAIL_HIDDEN void contrail_returns(void);

static uint32_t contrail_sites_in_use; /* Roughly. */

static inline const struct contrail_function *contrail_function_of(const struct contrail_site *site)
{
    return (const struct contrail_function *)CONTRAIL_LOAD(site->function, RELAXED);
}

static inline uintptr_t contrail_stub_of(size_t index)
{
    return (uintptr_t)contrail_returns + index * CONTRAIL_STUB_SIZE + CONTRAIL_STUB_BIAS;
}

/* NULL unless the address is within a stub. */
static inline struct contrail_site *contrail_site_at(uintptr_t address)
{
    uintptr_t index = (address - ((uintptr_t)contrail_returns & -2)) / CONTRAIL_STUB_SIZE;
    return index < CONTRAIL_SITE_COUNT ? &contrail_sites[index] : NULL;
}

static inline struct contrail_site *contrail_site_returning(uintptr_t return_address)
{
    return contrail_site_at(return_address - CONTRAIL_STUB_BIAS);
}

static inline bool contrail_is_site(const struct contrail_site *site,
                                    const struct contrail_function *function, uintptr_t address)
{
    /* Pairs with contrail_make_site(). */
    return CONTRAIL_LOAD(site->return_address, ACQUIRE) == address &&
           contrail_function_of(site) == function;
}

static bool contrail_make_site(struct contrail_site *site, const struct contrail_function *function,
                               uintptr_t address)
{
    if (!contrail_exchange(&site->function, 0, (uintptr_t)function))
        return false;
    const struct contrail_site *caller = contrail_site_returning(address);
    site->origin = caller ? caller->origin : address;
#ifdef __x86_64__
    site->real = function->real;
#endif
    CONTRAIL_STORE(contrail_sites_in_use, CONTRAIL_LOAD(contrail_sites_in_use, RELAXED) + 1,
                   RELAXED);
    CONTRAIL_STORE(site->return_address, address, RELEASE);
    return true;
}

static inline size_t contrail_first_probe(const struct contrail_function *function,
                                          uintptr_t address)
{
    return contrail_hash(address + (uintptr_t)function * 8, CONTRAIL_SITE_BITS);
}

static struct contrail_site *contrail_find_site(const struct contrail_function *function,
                                                uintptr_t address, bool may_make)
{
    size_t first = contrail_first_probe(function, address);
    for (size_t i = first; address && i < first + CONTRAIL_MAX_PROBES; i++) {
        struct contrail_site *site = &contrail_sites[i % CONTRAIL_SITE_COUNT];
        if (!contrail_function_of(site) && !may_make)
            return NULL;
        if ((!contrail_function_of(site) && contrail_make_site(site, function, address)) ||
            contrail_is_site(site, function, address))
            return site;
    }
    return NULL;
}

/* Whether a chain of tail calls has come round to this function again, or is simply too long. */
static bool contrail_is_looping(const struct contrail_site *last)
{
    const struct contrail_site *site = last;
    for (int length = 1; (site = contrail_site_returning(site->return_address)); length++)
        if (site->function == last->function || length == CONTRAIL_MAX_TAIL_CALLS)
            return true;
    return false;
}

/*
 * A function that makes a tail call stays open until its callee returns. In a loop that would take
 * sites without end, so there only the first call of each function does, and the others end here.
 */
static struct contrail_site *contrail_choose_site(const struct contrail_function *function,
                                                  uintptr_t *return_address)
{
    for (struct contrail_site *last; (last = contrail_site_returning(*return_address));) {
        uint32_t limit = contrail_site_returning(last->return_address) ? 2 : 3;
        bool has_room =
            CONTRAIL_LOAD(contrail_sites_in_use, RELAXED) < CONTRAIL_SITE_COUNT / 4 * limit;
        struct contrail_site *site = contrail_is_looping(last)
                                         ? NULL
                                         : contrail_find_site(function, *return_address, has_room);
        if (site || !contrail_site_returning(last->return_address))
            return site;
        contrail_record_bare(contrail_function_of(last), CONTRAIL_CALL_BARE_EXIT,
                             CONTRAIL_BY_TAIL_CALL, false);
        *return_address = last->return_address;
    }
    return contrail_find_site(function, *return_address, true);
}

static __attribute__((noinline)) bool
contrail_enter_slowly(const struct contrail_function *function, const uint8_t *integers,
                      const uint8_t *stack, uintptr_t *return_address)
{
    uint32_t gate = CONTRAIL_LOAD(function->gates[CONTRAIL_CALL_ENTRY], RELAXED);
    if (!gate && !CONTRAIL_LOAD(function->gates[CONTRAIL_CALL_EXIT], RELAXED))
        return false;
    struct contrail_call_frame frame = {integers, stack};
    struct contrail_site *site = contrail_choose_site(function, return_address);
    if (site)
        *return_address = contrail_stub_of((size_t)(site - contrail_sites));
    if (CONTRAIL_KEPT_BYTES && site && function->keep)
        contrail_keep(function->keep, site, frame);
    if (!gate || (site && contrail_record_plainly(function, function->entry, gate, integers)))
        return site;
    /* With no site the call cannot be followed, so it goes on as it is and counts as lost. */
    if (!contrail_record_slowly(function, CONTRAIL_CALL_ENTRY, frame, NULL, !site))
        contrail_record_bare(function, CONTRAIL_CALL_BARE_ENTRY, 0, !site);
    return site;
}

/* Returns whether it has put a stub in place of the return address. */
CONTRAIL_HIDDEN bool contrail_enter(const struct contrail_function *function,
                                    const uint8_t *integers, const uint8_t *stack,
                                    uintptr_t *return_address)
{
    uint32_t gate = CONTRAIL_LOAD(function->gates[CONTRAIL_CALL_ENTRY], RELAXED);
    size_t index = contrail_first_probe(function, *return_address);
    if (__builtin_expect(!gate || (CONTRAIL_KEPT_BYTES && function->keep) ||
                             !contrail_is_site(&contrail_sites[index], function, *return_address) ||
                             !contrail_record_plainly(function, function->entry, gate, integers),
                         0))
        return contrail_enter_slowly(function, integers, stack, return_address);
    *return_address = contrail_stub_of(index);
    return true;
}

static __attribute__((noinline)) uintptr_t contrail_leave_slowly(const struct contrail_site *site,
                                                                 const uint8_t *integers,
                                                                 const uint8_t *stack)
{
    const struct contrail_function *function = contrail_function_of(site);
    struct contrail_call_frame frame = {integers, stack};
    if (!(CONTRAIL_KEPT_BYTES && function->keep
              ? contrail_record_with_kept(function, site, frame)
              : contrail_record_slowly(function, CONTRAIL_CALL_EXIT, frame, NULL, false)))
        contrail_record_bare(function, CONTRAIL_CALL_BARE_EXIT, CONTRAIL_BY_RETURN, false);
    return site->return_address;
}

/* `stub` is any address within it. Returns the address that it took the place of. */
CONTRAIL_HIDDEN uintptr_t contrail_leave(uintptr_t stub, const uint8_t *integers,
                                         const uint8_t *stack)
{
    const struct contrail_site *site =
        &contrail_sites[(stub - (uintptr_t)contrail_returns) / CONTRAIL_STUB_SIZE];
    const struct contrail_function *function = contrail_function_of(site);
    uint32_t gate = CONTRAIL_LOAD(function->gates[CONTRAIL_CALL_EXIT], RELAXED);
    if (__builtin_expect(gate && !contrail_record_plainly(function, function->exit, gate, integers),
                         0))
        return contrail_leave_slowly(site, integers, stack);
    return site->return_address;
}

#ifdef CONTRAIL_PERSONALITY

#include <unwind.h>

static void contrail_record_unwinding(const struct contrail_site *site)
{
    for (; site; site = contrail_site_returning(site->return_address))
        contrail_record_bare(contrail_function_of(site), CONTRAIL_CALL_BARE_EXIT,
                             CONTRAIL_BY_EXCEPTION, false);
}

/* The personality routine of the stubs. */
#ifdef __arm__

/* ARM's tables cannot say where the return address is, but its routines do the unwinding. */
CONTRAIL_HIDDEN _Unwind_Reason_Code contrail_unwind(_Unwind_State state,
                                                    _Unwind_Control_Block *block,
                                                    struct _Unwind_Context *context)
{
    const struct contrail_site *site = contrail_site_at(_Unwind_GetGR(context, 15));
    if ((state & _US_ACTION_MASK) == _US_UNWIND_FRAME_STARTING)
        contrail_record_unwinding(site);
    _Unwind_SetGR(context, 14, site->origin);
    _Unwind_SetGR(context, 15, site->origin);
    return _URC_CONTINUE_UNWIND;
}

#else

CONTRAIL_HIDDEN _Unwind_Reason_Code contrail_unwind(int version, _Unwind_Action actions,
                                                    _Unwind_Exception_Class class,
                                                    struct _Unwind_Exception *exception,
                                                    struct _Unwind_Context *context)
{
    if (actions & _UA_CLEANUP_PHASE)
        contrail_record_unwinding(contrail_site_at(_Unwind_GetIP(context)));
    return _URC_CONTINUE_UNWIND;
}

#endif
#endif

#endif
