#ifdef __sparc__
/* QEMU's LEON3 has no up-counter, so this is its first timer. */
#define CONTRAIL_READ_COUNTER() (~*(volatile uint32_t *)0x80000310)
#endif
