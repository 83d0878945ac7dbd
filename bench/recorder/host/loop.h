#ifndef LOOP_H
#define LOOP_H

#include <stdint.h>

/* Each tracer has a file that defines this. */
void record(uint32_t channel, uint32_t value);

#endif
