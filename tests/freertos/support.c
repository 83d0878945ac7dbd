#include "board.h"

void tell(const char *name, uint32_t value)
{
    char digits[sizeof " 4294967295\n"];
    char *first = digits + sizeof digits;
    *--first = 0;
    *--first = '\n';
    do
        *--first = (char)('0' + value % 10);
    while ((value /= 10) > 0);
    *--first = ' ';
    board_print(name);
    board_print(first);
}

void board_fail(const char *file, int line)
{
    board_print("failed ");
    tell(file, (uint32_t)line);
    board_exit();
}

size_t room_on_line(size_t size)
{
#ifdef BAUD
    enum {
        DRIVER_BUFFER = 512,
        BYTE_CYCLES = configCPU_CLOCK_HZ * 10ull / BAUD
    };
    static uint32_t idle_cycles;
    if ((int32_t)(idle_cycles - board_cycles()) < 0)
        idle_cycles = board_cycles();
    size_t waiting = (size_t)((int32_t)(idle_cycles - board_cycles()) / BYTE_CYCLES);
    size = size < DRIVER_BUFFER - waiting ? size : DRIVER_BUFFER - waiting;
    idle_cycles += (uint32_t)size * BYTE_CYCLES;
#endif
    return size;
}

uint32_t random_between(uint32_t *seed, uint32_t low, uint32_t high)
{
    *seed = *seed * 1664525 + 1013904223;
    return low + (*seed >> 8) % (high - low + 1);
}

/* The emulator takes 32 ns for each instruction, and a turn is two of them. */
void work(uint32_t microseconds)
{
    uint32_t turns = microseconds * 1000 / 64 + 1;
#ifdef __riscv
    __asm__ volatile("1: addiw %0, %0, -1\n\tbnez %0, 1b" : "+r"(turns));
#else
    __asm__ volatile("1: subs %0, #1\n\tbne 1b" : "+r"(turns) : : "cc");
#endif
}

void vApplicationIdleHook(void);

/* When it counts instructions, QEMU makes SysTick late after a wait for an interrupt. */
void vApplicationIdleHook(void)
{
#ifdef __riscv
    __asm__ volatile("wfi");
#endif
}
