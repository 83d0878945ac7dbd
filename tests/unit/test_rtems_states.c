#include "import/recorder/translate/rtems_states.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void check(uint32_t states, const char *name, enum prev_state state)
{
    const struct wait_reason *reason = &rtems_wait_reasons[rtems_find_wait_reason(states)];
    assert_string_equal(reason->name, name);
    assert_int_equal(reason->state, state);
}

static void single_states(G_GNUC_UNUSED void **unused)
{
    check(0, "READY", THREAD_READY);
    check(0x1, "WAITING_FOR_MUTEX", THREAD_BLOCKED_ON_LOCK);
    check(0x1000, "WAITING_FOR_RWLOCK", THREAD_BLOCKED_ON_LOCK);
    /* Its raw value would read as dead. */
    check(0x40, "WAITING_FOR_FUTEX", THREAD_BLOCKED);
    check(0x80000000, "DORMANT", THREAD_WAITING_UNKNOWN);
    check(0x00100000, "UNKNOWN", THREAD_WAITING_UNKNOWN);
}

static void combined_states(G_GNUC_UNUSED void **unused)
{
    check(0x10000000, "READY", THREAD_READY);
    check(0x10000100, "WAITING_FOR_TIME", THREAD_BLOCKED);
    check(0x00008004, "WAITING_FOR_EVENT", THREAD_BLOCKED);
    check(0x40008001, "ZOMBIE", THREAD_DEAD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(single_states),
                                       cmocka_unit_test(combined_states)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
