#include "events.h"

#include <contrail/files.h>
#include <contrail/scheduler.h>
#include <contrail/watch.h>

enum class Gear : unsigned char {
    Low = 1,
    High = 9
};

CONTRAIL_EVENT(shift, "", CONTRAIL_ENUM(gear, Gear::Low, Gear::High), CONTRAIL_STRING(why));
CONTRAIL_EVENT(nothing, "");

void record_in_cxx(void)
{
    contrail_record_shift(Gear::High, "uphill");
    contrail_record_nothing();
    contrail_record_number(1, ~1U);
    contrail_end_phase();
}
