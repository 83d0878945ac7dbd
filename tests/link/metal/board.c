/* Just enough of each emulated board: a start, a console, the FPU's switch, and a clock. */
#include "board.h"

#include <contrail/recorder.h>

__attribute__((aligned(16))) char stack[65536];

#if defined(__aarch64__)

__asm__(".globl _start\n_start: ldr x0, =stack + 65536\n mov sp, x0\n b main");

void board_put(char character)
{
    *(volatile char *)0x09000000 = character;
}
void board_init(void)
{
    __asm__ volatile("msr daifclr, 2");
}
void board_enable_fpu(void)
{
    __asm__ volatile("msr cpacr_el1, %0\n isb" : : "r"(3UL << 20));
}

#elif defined(__arm__)

__asm__(".globl _start\n.type _start, %function\n_start: ldr r0, =stack + 65536\n mov sp, r0\n b "
        "main\n.ltorg");

void board_put(char character)
{
    *(volatile char *)0x16000000 = character;
}

void board_init(void)
{
    contrail_enable_cycle_counter();
    __asm__ volatile("cpsie i");
}

void board_enable_fpu(void)
{
    __asm__ volatile("mcr p15, 0, %0, c1, c0, 2\n isb\n vmsr fpexc, %1"
                     :
                     : "r"(0xf00000), "r"(1 << 30));
}

#elif defined(__powerpc__)

__asm__(".globl _start\n_start: lis 1, stack + 65520@ha\n la 1, stack + 65520@l(1)\n b main");

static void set_state(unsigned bits)
{
    unsigned state;
    __asm__ volatile("mfmsr %0\n or %0, %0, %1\n mtmsr %0\n isync" : "=&r"(state) : "r"(bits));
}

void board_put(char character)
{
    *(volatile char *)0x800003f8 = character;
}

void board_init(void)
{
    *(volatile uint8_t *)0x80000021 = 0xff; /* The interrupt controller's mask. */
    __asm__ volatile("mtdec %0" : : "r"(0x7fffffff));
    set_state(CONTRAIL_MSR_EE);
}

void board_enable_fpu(void)
{
    set_state(0x2000);
}

#elif defined(__sparc__)

__asm__(".globl _start\n_start: wr 0, %wim\n set stack + 65536 - 96, %sp\n ba main\n nop");

void board_put(char character)
{
    *(volatile uint32_t *)0x80000100 = (uint8_t)character;
}

void board_init(void)
{
    *(volatile uint32_t *)0x80000108 = 3;          /* The UART's control. */
    *(volatile uint32_t *)0x80000314 = UINT32_MAX; /* The timer's reload value, and control. */
    *(volatile uint32_t *)0x80000318 = 7;
    contrail_set_interrupt_level(0);
}

void board_enable_fpu(void)
{
    __asm__ volatile("rd %%psr, %%g1\n or %%g1, %0, %%g1\n wr %%g1, %%psr\n nop\n nop\n nop"
                     :
                     : "r"(1 << 12)
                     : "g1");
}

#endif

bool board_is_masked(void)
{
    contrail_port_key key;
    contrail_port_enter(&key);
    contrail_port_leave(key);
    return contrail_port_in_interrupt(key);
}
