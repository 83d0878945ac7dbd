/* QEMU's sifive_e, which has no time register. It records, and then takes a fault. */
#include <contrail/fault.h>
#include <contrail/transport.h>

CONTRAIL_EVENT(step, "", CONTRAIL_U32(number));

extern uint32_t data_image[], data_start[], data_end[], bss_end[];

static void put(char character)
{
    *(volatile uint32_t *)0x10013000 = (uint8_t)character;
}

__attribute__((aligned(4))) static void trap(void)
{
    contrail_record_fault();
    contrail_dump(put);
    for (const char *text = "halted\n"; *text; text++)
        put(*text);
    for (;;)
        __asm__ volatile("wfi");
}

__attribute__((used)) static void run(void)
{
    static uint64_t memory[CONTRAIL_MEMORY_WORDS(256, 8)];
    static const struct contrail_config config = {
        .memory = memory, .packet_size = 256, .packet_count = 8, .frequency_hz = 32768};
    for (volatile uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? data_image[word - data_start] : 0;
    __asm__ volatile("csrw mtvec, %0" : : "r"(trap));
    contrail_start(&config);
    for (uint32_t number = 0; number < 40; number++)
        contrail_record_step(number);
    __asm__ volatile("unimp");
}

__attribute__((naked, used, section(".vectors"))) static void reset(void)
{
    __asm__ volatile("la sp, stack_top\n\tj run");
}
