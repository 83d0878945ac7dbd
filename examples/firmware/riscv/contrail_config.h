#define CONTRAIL_RING_COUNT 4

uint32_t kernel_current_thread(void);
#define CONTRAIL_CURRENT_THREAD() kernel_current_thread()
