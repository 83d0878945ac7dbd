#include "loop.h"

#include <contrail/recorder.h>

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(channel), CONTRAIL_U32(value));

void record(uint32_t channel, uint32_t value)
{
    contrail_record_sample(channel, value);
}
