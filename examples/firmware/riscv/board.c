/* QEMU's generic RISC-V board: qemu-system-riscv64 -M virt -smp 4 -bios none. */
#include "../board.h"

#define UART ((volatile uint8_t *)0x10000000)
#define UART_LINE_STATUS 5
#define UART_HAS_RECEIVED 0x01
#define UART_CAN_SEND 0x20
#define SOFTWARE_INTERRUPTS ((volatile uint32_t *)0x2000000)
#define TIMER_COMPARE (*(volatile uint64_t *)0x2004000)

#define CLOCK_HZ 10000000
#define SOFTWARE_INTERRUPT 3
#define TIMER_INTERRUPT 7
#define IS_INTERRUPT (1ul << 63)

const uint64_t board_counter_hz = CLOCK_HZ;
const uint32_t board_tick_interrupt = TIMER_INTERRUPT;

/* start.S calls these. */
void *board_trap(void *context, uintptr_t cause);
_Noreturn void board_join(void);

/* In .data, because the other harts read it while the first is clearing .bss. */
static uint32_t is_booting = 1;

unsigned board_cpu(void)
{
    uintptr_t hart;
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
    return (unsigned)hart;
}

bool board_try_put(uint8_t byte)
{
    if (!(UART[UART_LINE_STATUS] & UART_CAN_SEND))
        return false;
    UART[0] = byte;
    return true;
}

bool board_try_get(uint8_t *byte)
{
    if (!(UART[UART_LINE_STATUS] & UART_HAS_RECEIVED))
        return false;
    *byte = UART[0];
    return true;
}

/* The 32 registers, with the program counter in place of x0. */
void *board_prepare_stack(void *top, void (*entry)(void))
{
    uintptr_t *context = (uintptr_t *)top - 32;
    context[0] = (uintptr_t)entry;
    return context;
}

void board_request_switch(unsigned cpu)
{
    SOFTWARE_INTERRUPTS[cpu] = 1;
}

void board_wait_for_interrupt(void)
{
    __asm__ volatile("csrsi mstatus, 8\n\twfi");
}

static void arm_timer(void)
{
    TIMER_COMPARE = contrail_port_counter() + CLOCK_HZ / BOARD_TICK_HZ;
}

void *board_trap(void *context, uintptr_t cause)
{
    if (cause == (IS_INTERRUPT | TIMER_INTERRUPT)) {
        arm_timer();
        kernel_tick();
        return context;
    }
    if (cause != (IS_INTERRUPT | SOFTWARE_INTERRUPT))
        application_fail((uint32_t)cause);
    SOFTWARE_INTERRUPTS[board_cpu()] = 0;
    return kernel_switch(context);
}

void board_join(void)
{
    while (__atomic_load_n(&is_booting, __ATOMIC_ACQUIRE))
        continue;
    __asm__ volatile("csrs mie, %0" : : "r"(1 << SOFTWARE_INTERRUPT));
    kernel_idle();
}

void board_start(void)
{
    arm_timer();
    __asm__ volatile("csrs mie, %0" : : "r"(1 << TIMER_INTERRUPT));
    __atomic_store_n(&is_booting, 0, __ATOMIC_RELEASE);
    board_join();
}
