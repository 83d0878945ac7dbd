#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>

/* It leaves interrupts unmasked, and the FPU off. */
void board_init(void);
void board_enable_fpu(void);
void board_put(char character);
bool board_is_masked(void);

#endif
