/* All that a test program needs of a C library. With TRACED, it also records and dumps. */
#include <contrail/transport.h>

enum {
    PACKET_SIZE = 2048,
    PACKET_COUNT = 256
};

uint32_t bare_cycles;

int main(void);

#ifdef __riscv
enum {
    CALL_WRITE = 64,
    CALL_EXIT = 93
};
#define SYSTEM_CALL "mv a0, %0\n mv a1, %1\n mv a2, %2\n mv a7, %3\n ecall"
#define CHANGED "a0", "a1", "a2", "a7"
#else
enum {
    CALL_WRITE = 4,
    CALL_EXIT = 1
};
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

void _start(void)
{
#ifdef __riscv
    __asm__ volatile(".option push\n.option norelax\nla gp, __global_pointer$\n.option pop" ::
                         : "memory");
#endif
    call_linux(CALL_EXIT, run(), NULL, 0);
}
