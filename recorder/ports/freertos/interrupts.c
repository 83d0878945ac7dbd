/* traceISR_ENTER() and traceISR_EXIT(), which have no number and need not come in pairs. */
#include "port.h"

#if !defined(CONTRAIL_INTERRUPT_NUMBER) && defined(__arm__) && __ARM_ARCH_PROFILE == 'M'
#define CONTRAIL_INTERRUPT_NUMBER() contrail_exception_number()
#endif

#ifdef CONTRAIL_INTERRUPT_NUMBER

/* Deeper handlers have an entry and no exit, which the host takes for a gap. */
#define MAX_DEPTH 8

static struct nesting {
    uint32_t depth;
    uint32_t numbers[MAX_DEPTH];
} nestings[CONTRAIL_RING_COUNT];

static void cross(bool is_entry)
{
    contrail_port_key key;
    struct nesting *nesting = &nestings[contrail_port_enter(&key)];
    uint32_t number = CONTRAIL_INTERRUPT_NUMBER();
    bool is_open = nesting->depth > 0 && nesting->numbers[nesting->depth - 1] == number;
    /* portYIELD_FROM_ISR() marks an exit whether or not its handler has marked an entry. */
    if (is_open) {
        nesting->depth -= !is_entry;
    } else if (is_entry && nesting->depth < MAX_DEPTH) {
        nesting->numbers[nesting->depth++] = number;
    }
    if (is_entry)
        contrail_interrupt_entry(number);
    else if (is_open)
        contrail_interrupt_exit(number);
    contrail_port_leave(key);
}

void contrail_freertos_on_interrupt_entry(void)
{
    cross(true);
}

void contrail_freertos_on_interrupt_exit(void)
{
    cross(false);
}

#else

/* With no number there is no entry, and a handler that marks one fails to link. */
void contrail_freertos_on_interrupt_exit(void)
{
}

#endif
