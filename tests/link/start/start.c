/* All that a test program needs of a C library. With TRACED, it also records and dumps. */
#include <contrail/transport.h>

enum {
    PACKET_SIZE = 2048,
    PACKET_COUNT = 256
};

uint32_t bare_cycles;

int main(void);

#if defined(__x86_64__)
enum {
    CALL_WRITE = 1,
    CALL_EXIT = 60
};
#elif defined(__riscv) || defined(__aarch64__)
enum {
    CALL_WRITE = 64,
    CALL_EXIT = 93
};
#else
enum {
    CALL_WRITE = 4,
    CALL_EXIT = 1
};
#endif

#if defined(__x86_64__)
#define SYSTEM_CALL "mov %0, %%rdi\n mov %1, %%rsi\n mov %2, %%rdx\n mov %3, %%rax\n syscall"
#define CHANGED "rax", "rcx", "rdx", "rsi", "rdi", "r11"
#elif defined(__riscv)
#define SYSTEM_CALL "mv a0, %0\n mv a1, %1\n mv a2, %2\n mv a7, %3\n ecall"
#define CHANGED "a0", "a1", "a2", "a7"
#elif defined(__aarch64__)
#define SYSTEM_CALL "mov x0, %0\n mov x1, %1\n mov x2, %2\n mov x8, %3\n svc 0"
#define CHANGED "x0", "x1", "x2", "x8"
#elif defined(__powerpc__)
#define SYSTEM_CALL "mr 3, %0\n mr 4, %1\n mr 5, %2\n mr 0, %3\n sc"
#define CHANGED "r0", "r3", "r4", "r5", "cc"
#elif defined(__sparc__)
#define SYSTEM_CALL "mov %0, %%o0\n mov %1, %%o1\n mov %2, %%o2\n mov %3, %%g1\n ta 0x10"
#define CHANGED "o0", "o1", "o2", "g1", "cc"
#else
#define SYSTEM_CALL                                                                                \
    "mov r0, %0\n mov r1, %1\n mov r2, %2\n push {r7}\n mov r7, %3\n svc 0\n pop {r7}"
#define CHANGED "r0", "r1", "r2"
#endif

static void call_linux(long number, long first, const void *second, size_t third)
{
    __asm__ volatile(SYSTEM_CALL
                     :
                     : "r"(first), "r"(second), "r"(third), "r"(number)
                     : CHANGED, "memory");
}

int putchar(int character)
{
    char byte = (char)character;
    call_linux(CALL_WRITE, 1, &byte, 1);
    return character;
}

void *memcpy(void *to, const void *from, size_t size)
{
    while (size-- > 0)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int value, size_t size)
{
    while (size-- > 0)
        ((volatile char *)to)[size] = (char)value;
    return to;
}

#ifdef TRACED
static void put(char character)
{
    putchar(character);
}

static int run(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, PACKET_COUNT)];
    static const struct contrail_config config = {.memory = memory,
                                                  .packet_size = PACKET_SIZE,
                                                  .packet_count = PACKET_COUNT,
                                                  .frequency_hz = 1000000};
    contrail_start(&config);
    int status = main();
    contrail_dump(put);
    return status;
}
#else
#define run main
#endif

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void)
{
#ifdef __riscv
    __asm__ volatile(".option push\n.option norelax\nla gp, __global_pointer$\n.option pop" ::
                         : "memory");
#endif
    call_linux(CALL_EXIT, run(), NULL, 0);
}
