/* Events that a C file, a C++ file and a plugin share. */
#ifndef EVENTS_H
#define EVENTS_H

#include <contrail/recorder.h>

CONTRAIL_SHARED_EVENT(number, 0, "", CONTRAIL_U32(value), CONTRAIL_U32(check));
CONTRAIL_SHARED_SPAN(phase, "");

CONTRAIL_EXTERN void record_in_cxx(void);

#endif
