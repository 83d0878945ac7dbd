#include <contrail/recorder.h>

CONTRAIL_EVENT(plugged, "", CONTRAIL_STRING(text));

__attribute__((constructor)) static void greet(void)
{
    contrail_record_plugged("hello");
}
