/* The GError domain of the host code. */
#ifndef CONTRAIL_BASE_ERROR_H
#define CONTRAIL_BASE_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN (error_domain())

enum error_code {
    ERROR_SYSTEM,      /* A system call failed. */
    ERROR_USAGE,       /* The user asked for something that makes no sense. */
    ERROR_NOT_A_TRACE, /* The input is of no kind that we know. */
    ERROR_INVALID,     /* The input is of a known kind but breaks its rules. */
    ERROR_UNSUPPORTED, /* The input is valid but past a limit, or of an unknown version. */
};

GQuark error_domain(void);

/* Both return false, so that a failure is one statement: return error_set(...). */
bool error_set(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends ": " and the text of errno. */
bool error_set_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
