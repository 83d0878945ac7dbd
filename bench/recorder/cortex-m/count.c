/*
 * Prints what recording costs on the example's Cortex-M4 board. Under QEMU's -icount shift=0 an
 * instruction takes a nanosecond, so a loop's time, less an empty loop's, counts them.
 */
#include "../../../examples/firmware/board.h"

#include <contrail/log.h>
#include <contrail/scheduler.h>

#define ROUNDS 20000
#define STACK_PAINT 0xa5a5a5a5
#define PAINTED_WORDS 200
#define SYSTEM_RESET (*(volatile uint32_t *)0xe000ed0c = 0x05fa0004)

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(channel), CONTRAIL_U32(value));

void contrail_retire_packets(void);

#define APART __attribute__((noinline, used)) static

APART void do_nothing(uint32_t a, uint32_t b)
{
    __asm__ volatile("" : : "r"(a), "r"(b));
}

APART void record_sample(uint32_t a, uint32_t b)
{
    contrail_record_sample(a, b);
}

APART void record_log(uint32_t a, uint32_t b)
{
    CONTRAIL_LOG("%d %d", (int)a, (int)b);
}

APART void record_switch(uint32_t a, uint32_t b)
{
    contrail_thread_switch(a, b, a, (int16_t)b, (int16_t)a);
}

APART void retire(uint32_t a, uint32_t b)
{
    contrail_retire_packets();
    do_nothing(a, b);
}

APART void retire_and_record(uint32_t a, uint32_t b)
{
    contrail_retire_packets();
    record_sample(a, b);
}

static uint32_t now_ns(void)
{
    return contrail_port_counter() * (1000000000 / (uint32_t)board_counter_hz);
}

APART uint32_t time_calls(void (*volatile function)(uint32_t, uint32_t))
{
    uint32_t start = now_ns();
    for (uint32_t i = 0; i < ROUNDS; i++)
        function(i, i);
    return now_ns() - start;
}

/* An event that is off is tested where it stands, with no call. */
#define TIME_IN_PLACE(name, statement)                                                             \
    APART uint32_t name(void)                                                                      \
    {                                                                                              \
        uint32_t start = now_ns();                                                                 \
        for (uint32_t i = 0; i < ROUNDS; i++) {                                                    \
            statement;                                                                             \
            do_nothing(i, i);                                                                      \
        }                                                                                          \
        return now_ns() - start;                                                                   \
    }

TIME_IN_PLACE(time_empty_loop, (void)0)
TIME_IN_PLACE(time_event_in_place, contrail_record_sample(i, i))

APART uint32_t measure_stack(void (*volatile function)(uint32_t, uint32_t))
{
    volatile uint32_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (int i = 1; i <= PAINTED_WORDS; i++)
        top[-i] = STACK_PAINT;
    function(1, 2);
    int depth = PAINTED_WORDS;
    while (depth > 0 && top[-depth] == STACK_PAINT)
        depth--;
    return (uint32_t)depth * 4;
}

static void print(const char *name, uint32_t value)
{
    for (; *name; name++)
        board_try_put((uint8_t)*name);
    board_try_put(' ');
    for (uint32_t unit = 1000000000; unit > 0; unit /= 10)
        board_try_put((uint8_t)('0' + value / unit % 10));
    board_try_put('\n');
}

int main(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(PACKET_SIZE, 2)];
    static struct contrail_config config = {.memory = memory,
                                            .packet_size = PACKET_SIZE,
                                            .packet_count = 2,
                                            .frequency_hz = 1,
                                            .mode = CONTRAIL_FLIGHT_RECORDER};
    print("rounds", ROUNDS);
    print("off", time_event_in_place() - time_empty_loop());
    contrail_start(&config);
    print("sample", time_calls(record_sample) - time_calls(do_nothing));
    print("log", time_calls(record_log) - time_calls(do_nothing));
    print("switch", time_calls(record_switch) - time_calls(do_nothing));
    print("change", time_calls(retire_and_record) - time_calls(retire));
    print("change_stack", measure_stack(retire_and_record));
    print("stack", measure_stack(record_sample));
    SYSTEM_RESET;
    return 0;
}

/* The board's vectors want these, but no interrupt is ever on. */
void kernel_tick(void)
{
}

void *kernel_switch(void *context)
{
    return context;
}

uint32_t kernel_current_thread(void)
{
    return CONTRAIL_IDLE_THREAD;
}

void application_fail(uint32_t cause)
{
    print("fault", cause);
    for (;;)
        SYSTEM_RESET;
}
