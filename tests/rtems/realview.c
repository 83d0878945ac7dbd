/*
 * QEMU starts all CPUs of this board at once, and in RTEMS 6.2 the others turn their MMUs on
 * without waiting for the first to fill in the translation table. This holds them back.
 */
#include <bsp/start.h>
#include <rtems/score/smp.h>

void __real_bsp_start_hook_0(void);

BSP_START_TEXT_SECTION void __wrap_bsp_start_hook_0(void)
{
#ifdef RTEMS_SMP
    while (_SMP_Get_current_processor() != 0 && _SMP_Get_processor_maximum() == 0)
        RTEMS_COMPILER_MEMORY_BARRIER();
#endif
    __real_bsp_start_hook_0();
}
