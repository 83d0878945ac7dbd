/* The hooks that code built with -finstrument-functions calls. The host names the addresses. */
#include <contrail/recorder.h>

CONTRAIL_LOCAL_(entry, record_entry, CONTRAIL_ANY_FUNCTION, CONTRAIL_KIND_FUNCTION_ENTRY, 0, "",
                CONTRAIL_POINTER(addr));
CONTRAIL_LOCAL_(exit, record_exit, CONTRAIL_ANY_FUNCTION, CONTRAIL_KIND_FUNCTION_EXIT, 0, "",
                CONTRAIL_POINTER(addr));

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    record_entry(function);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    record_exit(function);
}
