/* Forked children leave by _exit(), which runs no destructor. The link flags send it here. */
#include "posix.h"

_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);
_Noreturn void __wrap__Exit(int status);

void __wrap__exit(int status)
{
    contrail_posix_finish();
    __real__exit(status);
}

void __wrap__Exit(int status)
{
    __wrap__exit(status);
}
