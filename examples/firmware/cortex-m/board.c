/* Arm's MPS2 board with a Cortex-M4: qemu-system-arm -M mps2-an386. */
#include "../board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define INTERRUPT_CONTROL REGISTER(0xe000ed04)
#define SYSTEM_PRIORITIES REGISTER(0xe000ed20)

#define CLOCK_HZ 25000000
#define PEND_SWITCH (1u << 28)
#define THUMB_STATE (1u << 24)

const uint64_t board_counter_hz = CLOCK_HZ;
const uint32_t board_tick_interrupt = 15;

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

unsigned board_cpu(void)
{
    return 0;
}

bool board_try_put(uint8_t byte)
{
    if (UART_STATE & 1)
        return false;
    UART_DATA = byte;
    return true;
}

bool board_try_get(uint8_t *byte)
{
    if (!(UART_STATE & 2))
        return false;
    *byte = (uint8_t)UART_DATA;
    return true;
}

/* What switch_threads() pushes, and above it what the processor pushes. */
void *board_prepare_stack(void *top, void (*entry)(void))
{
    uint32_t *context = (uint32_t *)top - 18;
    context[9] = 0xfffffff9; /* Return to thread mode, on the main stack. */
    context[16] = (uint32_t)entry & ~1u;
    context[17] = THUMB_STATE;
    return context;
}

void board_request_switch(unsigned cpu)
{
    (void)cpu;
    INTERRUPT_CONTROL = PEND_SWITCH;
}

void board_wait_for_interrupt(void)
{
    __asm__ volatile("cpsie i\n\twfi");
}

void board_start(void)
{
    SYSTEM_PRIORITIES = 0x80ff0000; /* The switch comes last, and the tick may interrupt it. */
    SYSTICK_RELOAD = CLOCK_HZ / BOARD_TICK_HZ - 1;
    SYSTICK_CONTROL = 7;
    kernel_idle();
}

__attribute__((naked)) static void switch_threads(void)
{
    __asm__ volatile("push {r3-r11, lr}\n\t"
                     "mov r0, sp\n\t"
                     "bl kernel_switch\n\t"
                     "mov sp, r0\n\t"
                     "pop {r3-r11, pc}");
}

static void fault(void)
{
    application_fail(INTERRUPT_CONTROL & 0x1ff);
}

static void reset(void)
{
    __asm__ volatile("cpsid i");
    for (volatile uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? data_image[word - data_start] : 0;
    UART_DIVIDER = CLOCK_HZ / 115200;
    UART_CONTROL = 3;
    main();
}

__attribute__((used, section(".vectors"))) static const struct {
    void *stack;
    void (*handlers[15])(void);
} vectors = {stack_top, {reset, fault, fault, [13] = switch_threads, kernel_tick}};
