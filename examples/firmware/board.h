/* What the kernel and the application need of a board. */
#ifndef BOARD_H
#define BOARD_H

#include <contrail/recorder.h>

#define BOARD_CPU_COUNT CONTRAIL_RING_COUNT
#define BOARD_TICK_HZ 1000

extern const uint64_t board_counter_hz;
extern const uint32_t board_tick_interrupt;
extern const uint8_t board_build_id[20]; /* From the linker script. */

unsigned board_cpu(void);

/* Returns false if the UART is busy. */
bool board_try_put(uint8_t byte);
/* Returns false if nothing has come. */
bool board_try_get(uint8_t *byte);

/* Returns the saved context of a thread that has yet to run. */
void *board_prepare_stack(void *top, void (*entry)(void));

/* Makes a CPU call kernel_switch() as soon as its interrupts are on. */
void board_request_switch(unsigned cpu);

/* Starts the tick and the other CPUs. Each caller of kernel_idle() becomes an idle thread. */
_Noreturn void board_start(void);

void board_wait_for_interrupt(void);

/* The board calls these. */
int main(void);
void kernel_tick(void);
void *kernel_switch(void *context);
_Noreturn void kernel_idle(void);
_Noreturn void application_fail(uint32_t cause);

#endif
