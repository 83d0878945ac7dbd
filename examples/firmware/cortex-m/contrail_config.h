/* QEMU has no DWT, so the time is the MPS2 board's FPGA counter. */
#define CONTRAIL_READ_COUNTER() (*(volatile uint32_t *)0x40028018)

uint32_t kernel_current_thread(void);
#define CONTRAIL_CURRENT_THREAD() kernel_current_thread()
