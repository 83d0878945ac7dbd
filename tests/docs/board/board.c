/* The rest of the firmware for docs/firmware.md's trace.c, on QEMU's MPS2 board. */
#include <contrail/recorder.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)

CONTRAIL_EVENT(sample, "read {value}", CONTRAIL_U32(value));

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

bool uart_try_put(uint8_t byte);
void trace_start(void);
void trace_drain(void);

bool uart_try_put(uint8_t byte)
{
    if (UART_STATE & 1)
        return false;
    UART_DATA = byte;
    return true;
}

static void reset(void)
{
    for (volatile uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? data_image[word - data_start] : 0;
    UART_DIVIDER = 16;
    UART_CONTROL = 1;
    trace_start();
    for (uint32_t value = 0; value < 100; value++)
        contrail_record_sample(value);
    for (;;)
        trace_drain();
}

__attribute__((used, section(".vectors"))) static const struct {
    void *stack;
    void (*reset)(void);
} vectors = {stack_top, reset};
