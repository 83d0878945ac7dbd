/*
 * The POSIX port catches the signals that would kill the process, to write the trace out first. A
 * program that asks must still find the default action, so `contrail link` wraps the ways to ask.
 */
#ifndef CONTRAIL_LINK_SIGNALS_H
#define CONTRAIL_LINK_SIGNALS_H

#include <signal.h>

typedef void (*contrail_handler)(int);

void contrail_posix_die(int number);
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *before);

/* They are weak, because the program may wrap these itself. */
__attribute__((weak, visibility("hidden"))) int
__wrap_sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    int result = __real_sigaction(number, action, before);
    if (result == 0 && before && before->sa_handler == contrail_posix_die)
        *before = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

#define CONTRAIL_WRAP_SIGNAL(name)                                                                 \
    contrail_handler __real_##name(int number, contrail_handler handler);                          \
    __attribute__((weak, visibility("hidden")))                                                    \
    contrail_handler __wrap_##name(int number, contrail_handler handler)                           \
    {                                                                                              \
        contrail_handler before = __real_##name(number, handler);                                  \
        return before == contrail_posix_die ? SIG_DFL : before;                                    \
    }

CONTRAIL_WRAP_SIGNAL(signal)
#ifdef __GLIBC__
CONTRAIL_WRAP_SIGNAL(__sysv_signal) /* What signal() is in strict ISO C. */
#endif

#endif
