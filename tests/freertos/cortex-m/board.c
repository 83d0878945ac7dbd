/* Arm's MPS2 board with a Cortex-M3: qemu-system-arm -M mps2-an385 -semihosting. */
#include "../board.h"

#include <task.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define UART_DATA REGISTER(0x40004000)
#define UART_STATE REGISTER(0x40004004)
#define UART_CONTROL REGISTER(0x40004008)
#define UART_DIVIDER REGISTER(0x40004010)
#define COUNTER REGISTER(0x40028018)
#define TIMERS ((volatile struct timer *)0x40000000)
#define INTERRUPT_ENABLES REGISTER(0xe000e100)
#define INTERRUPT_PRIORITIES ((volatile uint8_t *)0xe000e400)
#define FIRST_TIMER_INTERRUPT 8
#define TIMER_RUNS_AND_INTERRUPTS 9

struct timer {
    uint32_t control, value, reload, interrupt, unused[1020];
};

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

void vPortSVCHandler(void);
void xPortPendSVHandler(void);
void xPortSysTickHandler(void);

uint32_t board_cycles(void)
{
    return COUNTER;
}

void board_send(uint8_t byte)
{
    while (UART_STATE & 1)
        continue;
    UART_DATA = byte;
}

static void call_emulator(uint32_t operation, uintptr_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text)
{
    call_emulator(4, (uintptr_t)text);
}

void board_exit(void)
{
    for (;;)
        call_emulator(0x18, 0x20026);
}

void board_arm(unsigned device, uint32_t cycles)
{
    INTERRUPT_PRIORITIES[FIRST_TIMER_INTERRUPT + device] = device ? 0x60 : 0x80;
    INTERRUPT_ENABLES = 1u << (FIRST_TIMER_INTERRUPT + device);
    TIMERS[device].reload = cycles;
    TIMERS[device].control = TIMER_RUNS_AND_INTERRUPTS;
}

static void serve(unsigned device)
{
    TIMERS[device].control = 0;
    TIMERS[device].interrupt = 1;
    on_device(device);
}

static void serve_first(void)
{
    serve(0);
}

static void serve_second(void)
{
    serve(1);
}

/* The kernel marks its own handler from version 11 on. */
static void tick(void)
{
#if tskKERNEL_VERSION_MAJOR < 11
    traceISR_ENTER();
    xPortSysTickHandler();
    traceISR_EXIT();
#else
    xPortSysTickHandler();
#endif
}

static void fault(void)
{
    board_fail("fault", 0);
}

static void reset(void)
{
    for (volatile uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? data_image[word - data_start] : 0;
    UART_DIVIDER = 16;
    UART_CONTROL = 1;
    main();
    board_fail("main", 0);
}

__attribute__((used, section(".vectors"))) static const struct {
    void *stack;
    void (*handlers[25])(void);
} vectors = {stack_top,
             {reset, fault, fault, [10] = vPortSVCHandler, [13] = xPortPendSVHandler,
              tick, [23] = serve_first, serve_second}};
