#include "loop.h"

void record(uint32_t channel, uint32_t value)
{
    (void)channel;
    (void)value;
}
