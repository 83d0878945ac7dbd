/* Calls with the FPU off, with it on, and with interrupts masked. It then dumps the trace. */
#include "board.h"

#include <contrail/transport.h>

#define APART __attribute__((noipa))

CONTRAIL_EVENT(result, "", CONTRAIL_I32(value));

int misdeclared(int x);

APART static int add(int a, short b)
{
    return a + b;
}
APART static double scale(double x, int by)
{
    return x * by;
}
APART static int use_fpu(void)
{
    return (int)scale(2.5, 4);
}

int main(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(256, 32)];
    static const struct contrail_config config = {
        .memory = memory, .packet_size = 256, .packet_count = 32, .frequency_hz = 1000000};
    board_init();
    contrail_start(&config);
    int sum = misdeclared(1);
    for (short i = 0; i < 20; i++)
        sum = add(sum, i);
    contrail_record_result(sum);
    contrail_record_result(board_is_masked());

    contrail_port_key key;
    contrail_port_enter(&key);
    add(0, 0);
    contrail_record_result(board_is_masked());
    contrail_port_leave(key);

    board_enable_fpu();
    contrail_record_result(use_fpu());
    contrail_dump(board_put);
    for (const char *at = "halted\n"; *at; at++)
        board_put(*at);
    for (;;)
        continue;
}
