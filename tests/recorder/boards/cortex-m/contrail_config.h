#if defined(CONTRAIL_RING_COUNT) && CONTRAIL_RING_COUNT > 1
#define UART 0x40200000
#define COUNTER 0x40302018
#define CONTRAIL_CURRENT_CPU() (*(volatile uint32_t *)0x4001f000)
#else
#define UART 0x40004000
#define COUNTER 0x40028018
#endif

/* QEMU has no DWT. This stands in for one that may stop in sleep. */
extern volatile uint32_t stopped_cycles;
#define CONTRAIL_READ_COUNTER() (*(volatile uint32_t *)COUNTER - stopped_cycles)
#define CONTRAIL_COUNTS_CORE_CYCLES 1

#ifdef WATCHDOG
#define CONTRAIL_NOINIT __attribute__((section(".noinit")))
#endif

#ifdef URGENT
#define CONTRAIL_BASEPRI 0x40
#endif
