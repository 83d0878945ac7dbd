/* Counts until a host switches its event off, over TCP or else a second UART. */
#define CONFIGURE_MAXIMUM_PROCESSORS 1 /* The legacy network stack is not made for SMP. */
#include "system.h"

CONTRAIL_EVENT(count, "", CONTRAIL_U32(number));

#ifdef TCP

#include <errno.h>

void start_network(void);

static void start_output(void)
{
    start_network();
    assert(contrail_rtems_serve_tcp("localhost", 1234, 0) == RTEMS_IO_ERROR && errno == EINVAL);
#ifdef ALLOWS_CONTROL
    contrail_rtems_allow_tcp_control();
#endif
    CHECK(contrail_rtems_serve_tcp("10.0.2.15", 1234, CONTRAIL_RTEMS_LOWEST_PRIORITY));
}

#else

#include <bsp/irq.h>
#include <dev/serial/arm-pl011.h>

static void start_output(void)
{
    static arm_pl011_context uart = {.regs = (volatile arm_pl011_uart *)0x1000a000,
                                     .irq = RVPBXA9_IRQ_UART_1,
                                     .initial_baud = 115200,
                                     .clock = 24000000};
    rtems_termios_device_context_initialize(&uart.base, "UART 1");
    CHECK(rtems_termios_device_install("/dev/ttyS1", &arm_pl011_fns, NULL, &uart.base));
    CHECK(contrail_rtems_stream_serial("/dev/ttyS1", CONTRAIL_RTEMS_LOWEST_PRIORITY));
}

#endif

static void sleep_for_ever(rtems_task_argument unused)
{
    (void)unused;
    rtems_task_suspend(RTEMS_SELF);
}

static void run(void)
{
    start_task("EARL", 9, sleep_for_ever, 0);
    start_output();
    printf("test: listening\n");
    uint32_t number = 0;
    for (; contrail_event_get(&contrail_event_count) != CONTRAIL_OFF; number++) {
        contrail_record_count(number);
        rtems_task_wake_after(10);
    }
    printf("test: counted total=%" PRIu32 "\n", number);
}
