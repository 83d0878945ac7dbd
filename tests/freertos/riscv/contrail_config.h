#include <stdint.h>

uint32_t board_interrupt_number(void);
#define CONTRAIL_INTERRUPT_NUMBER() board_interrupt_number()
