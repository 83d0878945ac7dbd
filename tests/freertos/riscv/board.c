/* qemu-system-riscv64 -M virt -smp 2 -bios none -semihosting, with the example's start.S. */
#include "../board.h"

#include <task.h>

#define UART ((volatile uint8_t *)0x10000000)
#define SOFTWARE_INTERRUPTS ((volatile uint32_t *)0x2000000)
#define TIMER_COMPARES ((volatile uint64_t *)0x2004000)
#define TIME (*(volatile uint64_t *)0x200bff8)
#define TICK_CYCLES (configCPU_CLOCK_HZ / configTICK_RATE_HZ)
#define MSTATUS_MIE 8
#define SOFTWARE_INTERRUPT 3
#define TIMER_INTERRUPT 7
#define FIRST_DEVICE 16
#define NEVER UINT64_MAX

extern void **volatile pxCurrentTCBs[];

void *board_trap(void *context, uintptr_t cause);
_Noreturn void board_join(void);
uint32_t board_interrupt_number(void);

static uint32_t is_booting = 1; /* In .data, since the other hart reads it while .bss is cleared. */
static uint32_t interrupt_numbers[configNUMBER_OF_CORES];
static volatile uint64_t device_times[BOARD_DEVICE_COUNT] = {NEVER, NEVER};
static struct {
    uint32_t owner; /* Plus one. */
    uint32_t depth;
} locks[2];

BaseType_t port_core(void)
{
    BaseType_t hart;
    __asm__ volatile("csrr %0, mhartid" : "=r"(hart));
    return hart;
}

UBaseType_t port_mask(void)
{
    UBaseType_t status;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(status) : "i"(MSTATUS_MIE) : "memory");
    return status & MSTATUS_MIE;
}

void port_unmask(UBaseType_t status)
{
    __asm__ volatile("csrs mstatus, %0" : : "r"(status) : "memory");
}

void port_yield(BaseType_t core)
{
    UBaseType_t status = port_mask();
    SOFTWARE_INTERRUPTS[core < 0 ? port_core() : core] = 1;
    port_unmask(status);
}

void port_lock(unsigned which)
{
    uint32_t self = (uint32_t)port_core() + 1;
    for (uint32_t owner = 0; !__atomic_compare_exchange_n(&locks[which].owner, &owner, self, false,
                                                          __ATOMIC_ACQUIRE, __ATOMIC_RELAXED) &&
                             owner != self;)
        owner = 0;
    locks[which].depth++;
}

void port_unlock(unsigned which)
{
    if (--locks[which].depth == 0)
        __atomic_store_n(&locks[which].owner, 0, __ATOMIC_RELEASE);
}

/* The 32 registers, with the program counter in place of x0. */
StackType_t *pxPortInitialiseStack(StackType_t *top, TaskFunction_t entry, void *parameter)
{
    StackType_t *context = top - 32;
    context[0] = (uintptr_t)entry;
    context[10] = (uintptr_t)parameter;
    return context;
}

uint32_t board_interrupt_number(void)
{
    return interrupt_numbers[port_core()];
}

/* The first hart's timer is the tick, and the second's serves the devices. */
static void serve_timer(BaseType_t core)
{
    if (core == 0) {
        interrupt_numbers[core] = TIMER_INTERRUPT;
        TIMER_COMPARES[0] = TIME + TICK_CYCLES;
        traceISR_ENTER();
        UBaseType_t status = taskENTER_CRITICAL_FROM_ISR();
        BaseType_t has_woken = xTaskIncrementTick();
        taskEXIT_CRITICAL_FROM_ISR(status);
        portYIELD_FROM_ISR(has_woken);
        return;
    }
    TIMER_COMPARES[1] = TIME + TICK_CYCLES / 4;
    for (unsigned device = 0; device < BOARD_DEVICE_COUNT; device++) {
        if (device_times[device] > TIME)
            continue;
        device_times[device] = NEVER;
        interrupt_numbers[core] = FIRST_DEVICE + device;
        on_device(device);
    }
}

__attribute__((used)) static void *serve(void *context, uintptr_t cause)
{
    static bool has_task[configNUMBER_OF_CORES];
    BaseType_t core = port_core();
    if ((intptr_t)cause >= 0)
        board_fail("fault", (int)cause);
    if ((uint8_t)cause == TIMER_INTERRUPT) {
        serve_timer(core);
        return context;
    }
    SOFTWARE_INTERRUPTS[core] = 0;
    if (has_task[core])
        *pxCurrentTCBs[core] = context;
    has_task[core] = true;
    vTaskSwitchContext(core);
    return *pxCurrentTCBs[core];
}

/* On the hart's own stack, since another hart may take the task before this has returned. */
__asm__(".global board_trap\nboard_trap:\n\tcsrr t0, mhartid\n\tslli t0, t0, 12\n\t"
        "la sp, stack_top - 16\n\tsub sp, sp, t0\n\tmv s0, ra\n\tcall serve\n\tjr s0");

void board_join(void)
{
    while (__atomic_load_n(&is_booting, __ATOMIC_ACQUIRE))
        continue;
    TIMER_COMPARES[port_core()] = TIME + TICK_CYCLES;
    port_yield(-1);
    __asm__ volatile("csrs mie, %0" : : "r"(1 << SOFTWARE_INTERRUPT | 1 << TIMER_INTERRUPT));
    for (;;)
        port_unmask(MSTATUS_MIE);
}

BaseType_t xPortStartScheduler(void)
{
    __atomic_store_n(&is_booting, 0, __ATOMIC_RELEASE);
    board_join();
}

void vPortEndScheduler(void)
{
}

uint32_t board_cycles(void)
{
    return (uint32_t)TIME;
}

void board_send(uint8_t byte)
{
    while (!(UART[5] & 0x20))
        continue;
    UART[0] = byte;
}

void board_print(const char *text)
{
    register uintptr_t operation __asm__("a0") = 4;
    register const char *argument __asm__("a1") = text;
    __asm__ volatile(".balign 16\n\t.option push\n\t.option norvc\n\t"
                     "slli x0, x0, 31\n\tebreak\n\tsrai x0, x0, 7\n\t.option pop"
                     : "+r"(operation)
                     : "r"(argument)
                     : "memory");
}

void board_exit(void)
{
    for (;;)
        *(volatile uint32_t *)0x100000 = 0x5555;
}

void board_arm(unsigned device, uint32_t cycles)
{
    device_times[device] = TIME + cycles;
}
