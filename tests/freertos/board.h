/* What the test applications need of a board. */
#ifndef BOARD_H
#define BOARD_H

#include <FreeRTOS.h>

#include <stdbool.h>

#define BOARD_DEVICE_COUNT 2

/* The counter, which runs at configCPU_CLOCK_HZ. */
uint32_t board_cycles(void);

/* The trace has the first UART, and the console is the emulator's own. */
void board_send(uint8_t byte);
void board_print(const char *text);
_Noreturn void board_exit(void);

/* Calls on_device() from an interrupt, once, after a time. The second device is the more urgent. */
void board_arm(unsigned device, uint32_t cycles);

/* The application defines these. */
int main(void);
void on_device(unsigned device);

/* ---- support.c ---- */

#define CYCLES_PER_US (configCPU_CLOCK_HZ / 1000000)

/* Prints a line for the tests to hold the trace to. */
void tell(const char *name, uint32_t value);

/* How many of so many bytes the UART's driver takes now. It is slow only if BAUD is defined. */
size_t room_on_line(size_t size);

/* Seeded, and from `low` to `high`. */
uint32_t random_between(uint32_t *seed, uint32_t low, uint32_t high);

/* Uses about this much of the CPU's time. */
void work(uint32_t microseconds);

#endif
