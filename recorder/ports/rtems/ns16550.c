/*
 * Two races in RTEMS's NS16550 driver. Any program that prints can meet them, and would lose its
 * trace along with its console. A serial output meets them soon.
 */
#include "port.h"

#include <libchip/ns16550.h>
#include <libchip/ns16550_p.h>

#include <stdlib.h>

WRAP(ns16550_polled_putchar);

static bool try_to_put(ns16550_context *uart, char character)
{
    rtems_interrupt_lock_context context;
    rtems_termios_device_lock_acquire(&uart->base, &context);
    bool has_room = uart->get_reg(uart->port, NS16550_LINE_STATUS) & SP_LSR_THOLD;
    if (has_room)
        uart->set_reg(uart->port, NS16550_TRANSMIT_BUFFER, (uint8_t)character);
    rtems_termios_device_lock_release(&uart->base, &context);
    return has_room;
}

/*
 * For printk(). The driver's saves and restores the interrupt enables without a lock. That can undo
 * the start of a transfer, which then never ends.
 */
void __wrap_ns16550_polled_putchar(rtems_termios_device_context *uart, char character)
{
    while (!try_to_put((ns16550_context *)uart, character))
        continue;
}

WRAP(rtems_termios_device_install);

#if defined(RTEMS_SMP) && __RTEMS_MAJOR__ == 6

/*
 * The interrupt handler takes no lock. If it sees the length of a transfer that another CPU is
 * still setting up, its count of remaining bytes wraps and it sends all of memory. It reads a
 * register between the length and the rest, so that is where we make it wait.
 */
RTEMS_INTERRUPT_LOCK_DEFINE(static, transfer_lock, "Contrail UART")

#pragma weak ns16550_handler_interrupt /* Most BSPs have no such UART. */

static struct reader {
    const ns16550_context *uart;
    ns16550_get_reg read;
    struct reader *next;
} * readers;

static void start_transfer(rtems_termios_device_context *uart, const char *bytes, size_t size)
{
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&transfer_lock, &context);
    ns16550_handler_interrupt.write(uart, bytes, size);
    rtems_interrupt_lock_release(&transfer_lock, &context);
}

static uint8_t wait_and_read(uintptr_t port, uint8_t number)
{
    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&transfer_lock, &context);
    const struct reader *reader = readers;
    while (reader->uart->port != port)
        reader = reader->next;
    rtems_interrupt_lock_release(&transfer_lock, &context);
    return reader->read(port, number);
}

static const rtems_termios_device_handler *guard(const rtems_termios_device_handler *handler,
                                                 rtems_termios_device_context *base)
{
    static rtems_termios_device_handler guarded;
    if (handler != &ns16550_handler_interrupt)
        return handler;
    /* A BSP may install more devices than it has found, or one under two names. */
    ns16550_context *uart = (ns16550_context *)base;
    if (uart->get_reg == wait_and_read)
        return &guarded;
    struct reader *reader = uart->get_reg ? malloc(sizeof *reader) : NULL;
    if (!reader)
        return handler;

    rtems_interrupt_lock_context context;
    rtems_interrupt_lock_acquire(&transfer_lock, &context);
    if (!readers) {
        guarded = *handler;
        guarded.write = start_transfer;
    }
    *reader = (struct reader){uart, uart->get_reg, readers};
    readers = reader;
    uart->get_reg = wait_and_read;
    rtems_interrupt_lock_release(&transfer_lock, &context);
    return &guarded;
}

#else

#define guard(handler, base) (handler)

#endif

rtems_status_code __wrap_rtems_termios_device_install(const char *path,
                                                      const rtems_termios_device_handler *handler,
                                                      const rtems_termios_device_flow *flow,
                                                      rtems_termios_device_context *base)
{
    return __real_rtems_termios_device_install(path, guard(handler, base), flow, base);
}
