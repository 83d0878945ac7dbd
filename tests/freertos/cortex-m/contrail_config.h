/* QEMU has no DWT, so the time is the MPS2 board's FPGA counter. */
#define CONTRAIL_READ_COUNTER() (*(volatile uint32_t *)0x40028018)
