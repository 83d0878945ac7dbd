/*
 * One-line logging, in any function or handler. See docs/recorder.md.
 *
 *     CONTRAIL_LOG("temp=%d mode=%s", temperature, mode);
 *
 * The format is a string literal for printf(), with up to 12 arguments. Only those are recorded,
 * and the host formats them. Each is evaluated once, even if its level is off or left out.
 */
#ifndef CONTRAIL_LOG_H
#define CONTRAIL_LOG_H

#include <contrail/log_site.h>

#define CONTRAIL_LEVEL_NONE 0
#define CONTRAIL_LEVEL_ERROR 1
#define CONTRAIL_LEVEL_WARNING 2
#define CONTRAIL_LEVEL_INFO 3
#define CONTRAIL_LEVEL_DEBUG 4

/* The levels after this one are left out of the build. Each file may have its own. */
#ifndef CONTRAIL_LOG_LEVEL
#define CONTRAIL_LOG_LEVEL CONTRAIL_LEVEL_DEBUG
#endif

#if CONTRAIL_LOG_LEVEL >= CONTRAIL_LEVEL_ERROR
#define CONTRAIL_LOG_ERROR(...) CONTRAIL_LOG_AS_("log_error", __VA_ARGS__)
#else
#define CONTRAIL_LOG_ERROR CONTRAIL_NO_LOG_
#endif

#if CONTRAIL_LOG_LEVEL >= CONTRAIL_LEVEL_WARNING
#define CONTRAIL_LOG_WARNING(...) CONTRAIL_LOG_AS_("log_warning", __VA_ARGS__)
#else
#define CONTRAIL_LOG_WARNING CONTRAIL_NO_LOG_
#endif

#if CONTRAIL_LOG_LEVEL >= CONTRAIL_LEVEL_INFO
#define CONTRAIL_LOG(...) CONTRAIL_LOG_AS_("log_info", __VA_ARGS__)
#else
#define CONTRAIL_LOG CONTRAIL_NO_LOG_
#endif

#if CONTRAIL_LOG_LEVEL >= CONTRAIL_LEVEL_DEBUG
#define CONTRAIL_LOG_DEBUG(...) CONTRAIL_LOG_AS_("log_debug", __VA_ARGS__)
#else
#define CONTRAIL_LOG_DEBUG CONTRAIL_NO_LOG_
#endif

#endif
