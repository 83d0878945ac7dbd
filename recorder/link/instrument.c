/* The hooks that code built with -finstrument-functions calls. The host names the addresses. */
#include <contrail/recorder.h>

CONTRAIL_LOCAL_(entry, record_entry, CONTRAIL_ANY_FUNCTION, CONTRAIL_KIND_FUNCTION_ENTRY, 0, "",
                CONTRAIL_POINTER(addr));
CONTRAIL_LOCAL_(exit, record_exit, CONTRAIL_ANY_FUNCTION, CONTRAIL_KIND_FUNCTION_EXIT, 0, "",
                CONTRAIL_POINTER(addr));

/* A function that is traced too gives its wrapper's address, and is recorded there. */
extern const char contrail_wrappers_begin[] __attribute__((weak, visibility("hidden")));
extern const char contrail_wrappers_end[] __attribute__((weak, visibility("hidden")));

static bool contrail_is_wrapper(const char *function)
{
    return function >= contrail_wrappers_begin && function < contrail_wrappers_end;
}

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    if (!contrail_is_wrapper(function))
        record_entry(function);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!contrail_is_wrapper(function))
        record_exit(function);
}
