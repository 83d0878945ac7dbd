/* Touching floating-point registers and memory only where that cannot fault. */
#ifndef CONTRAIL_LINK_MACHINE_H
#define CONTRAIL_LINK_MACHINE_H

#include "runtime.h"

/* The first returns false if the code is for a processor that has no such registers. */
CONTRAIL_HIDDEN bool contrail_save_floats(void *area);
CONTRAIL_HIDDEN void contrail_restore_floats(const void *area);

/* While it is off, its registers hold nothing of this thread's, and touching them would trap. */
static inline bool contrail_is_fpu_on(void)
{
#if !defined(CONTRAIL_PORT_IS_PRIVILEGED) && !defined(__rtems__)
    return true;
#else
    uintptr_t state = 0;
#if defined(__aarch64__)
    __asm__ volatile("mrs %0, CurrentEL" : "=r"(state));
    if (state != 4)
        return true;
    __asm__ volatile("mrs %0, cpacr_el1" : "=r"(state));
    return state & 1 << 20;
#elif __ARM_ARCH_PROFILE == 'M'
    __asm__ volatile("mrs %0, control" : "=r"(state));
#if __ARM_ARCH_ISA_THUMB == 2
    /* FPCA says that this context has used the unit, unless FPCCR.ASPEN is clear. */
    if (*(volatile uint32_t *)0xe000ed88 & 0xf00000 && !(*(volatile uint32_t *)0xe000ef34 >> 31))
        return true;
#endif
    return state & 4;
#elif defined(__arm__) && __ARM_ARCH >= 7
    __asm__ volatile("mrc p15, 0, %0, c1, c0, 2" : "=r"(state)); /* CPACR */
    if (state & 0xf00000)
        __asm__ volatile("mrc p10, 7, %0, c8, c0, 0" : "=r"(state)); /* FPEXC */
    return state >> 30 == 1;
#elif defined(__riscv)
    __asm__ volatile(".insn i 0x73, 2, %0, x0, 0x300" : "=r"(state)); /* csrr mstatus */
    return state & 3 << 13;
#elif defined(__sparc__)
    __asm__ volatile("rd %%psr, %0" : "=r"(state));
    return state & 1 << 12;
#elif defined(__powerpc__)
    __asm__ volatile("mfmsr %0" : "=r"(state));
    return state & 1 << 13;
#else
    return !state;
#endif
#endif
}

#ifdef CONTRAIL_POSIX_LEVELS

#include <errno.h>
#include <sys/syscall.h>

#define CONTRAIL_PAGE_SIZE 4096
#define CONTRAIL_STACK_REACH (1 << 20)

long syscall(long number, ...);

/* The kernel reads the set of signals before it finds that the request is invalid. */
CONTRAIL_RARE bool contrail_is_mapped(uintptr_t page)
{
    int saved_errno = errno;
    bool is_mapped = page && syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) && errno != EFAULT;
    errno = saved_errno;
    return is_mapped;
}

/* How many of `size` bytes can be read. The page that has the saved registers needs no asking. */
static inline size_t contrail_readable(const struct contrail_call_frame *frame, uintptr_t start,
                                       size_t size)
{
    uintptr_t own = (uintptr_t)frame->integers & -CONTRAIL_PAGE_SIZE;
    for (size_t good = 0; good < size;) {
        uintptr_t page = (start + good) & -CONTRAIL_PAGE_SIZE;
        if (page != own && !contrail_is_mapped(page))
            return good;
        good = page + CONTRAIL_PAGE_SIZE - start;
    }
    return size;
}

#else

#define CONTRAIL_STACK_REACH 16384
#define contrail_readable(frame, start, size) ((start) ? (size) : 0)

#endif

#ifdef __x86_64__

/* Unlike the instructions of the x87 unit, this one does not mind if its stack is empty. */
CONTRAIL_RARE void contrail_read_x87(uint8_t *to)
{
    uint8_t area[512] __attribute__((aligned(16)));
    __asm__ volatile("fxsave %0" : "=m"(area));
    for (size_t i = 0; i < 32; i++)
        ((volatile uint8_t *)to)[i] = area[32 + i];
}

/* The slow path may reach the C library, which uses the wider vector registers. */
static inline void contrail_emit_apart(const struct contrail_event *event,
                                       const struct contrail_piece *pieces, size_t count)
{
    enum {
        AVX_AND_AVX512 = 0xe4,
        HEADER_WORD = 64,
        AREA_WORDS = 336
    };
    if (!__builtin_cpu_supports("avx")) {
        contrail_emit(event, pieces, count);
        return;
    }
    volatile uint64_t area[AREA_WORDS] __attribute__((aligned(64)));
    for (size_t i = 0; i < 8; i++)
        area[HEADER_WORD + i] = 0;
    __asm__ volatile("xsave %0" : "+m"(area) : "a"(AVX_AND_AVX512), "d"(0) : "memory");
    contrail_emit(event, pieces, count);
    __asm__ volatile("xrstor %0" : : "m"(area), "a"(AVX_AND_AVX512), "d"(0) : "memory");
}

#else
#define contrail_emit_apart contrail_emit
#endif

#endif
