/* What the application counts for itself, to check a trace against. */
#ifndef FLIGHT_H
#define FLIGHT_H

#include <rtems.h>

struct periodic {
    rtems_id thread;
    uint32_t jobs;
    uint32_t timeouts;
    rtems_rate_monotonic_period_statistics statistics;
};

struct flight {
    struct periodic acs;
    struct periodic nav;
    uint32_t sent;
    uint32_t received;
    uint64_t longest_bus_wait_ns;
};

extern struct flight flight;

void count_switch(rtems_tcb *executing, rtems_tcb *heir);

/* A line for each fact: "flight:", a kind, then key=value words. */
void print_report(void);

#endif
