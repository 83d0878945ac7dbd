/*
 * What real Cortex-M boards do, on QEMU's MPS2. A macro chooses: FAULT, WATCHDOG, SLEEP or URGENT.
 * With two rings, the second core of the AN521 records too.
 */
#include <contrail/fault.h>
#include <contrail/transport.h>

#define REGISTER CONTRAIL_SYSTEM_WORD
#define TICK_CYCLES 25000
#define TIMER ((volatile uint32_t *)0x40000000)
#define TIMER_INTERRUPT 8
#define WATCHDOG_TIMER ((volatile uint32_t *)0x40008000)

#ifndef CONTRAIL_NOINIT
#define CONTRAIL_NOINIT
#endif

CONTRAIL_EVENT(step, "", CONTRAIL_U32(boot), CONTRAIL_U32(number));
CONTRAIL_EVENT(unwanted, "");
CONTRAIL_EVENT(note, "", CONTRAIL_STRING(text));

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];
volatile uint32_t stopped_cycles;

static uint64_t memory[CONTRAIL_MEMORY_WORDS(256, 32)] CONTRAIL_NOINIT;
static struct contrail_name_slot names[4] CONTRAIL_NOINIT;
static const struct contrail_config config = {.memory = memory,
                                              .packet_size = 256,
                                              .packet_count = 32,
                                              .frequency_hz = 25000000,
                                              .mode = CONTRAIL_FLIGHT_RECORDER,
                                              .names = names,
                                              .name_count = 4};
static volatile uint32_t ticks, urgent_count;

static void put(char character)
{
    while (REGISTER(UART + 4) & 1)
        continue;
    REGISTER(UART) = (uint8_t)character;
}

static void finish(void)
{
    contrail_dump(put);
    for (const char *text = "halted\n"; *text; text++)
        put(*text);
    for (;;)
        __asm__ volatile("cpsid i\n\twfi");
}

CONTRAIL_FAULT_HANDLER(fault, finish)

static void tick(void)
{
    contrail_clock_poll();
    contrail_clock_poll(); /* As a kernel's hook and the application's both may. */
    ticks++;
}

static void urgent(void)
{
    TIMER[3] = 1;
    urgent_count++;
}

static void record_steps(uint32_t boot, uint32_t count)
{
    for (uint32_t number = 0; number < count; number++)
        contrail_record_step(boot, number);
}

#if defined(FAULT)

/* The string lies in no memory, so the fault comes from within the recorder. */
static void run(void)
{
    contrail_start(&config);
    record_steps(0, 30);
    if (FAULT)
        contrail_record_note((const char *)0x70000000);
    __builtin_trap();
}

#elif defined(WATCHDOG)

static void run(void)
{
    bool is_second_boot = contrail_recover(&config);
    if (is_second_boot) {
        contrail_thread_create(1, 1, "too early");
        contrail_dump(put);
    }
    contrail_start(&config);
    contrail_thread_create(1, 1, is_second_boot ? "second" : "first");
    contrail_thread_switch(CONTRAIL_IDLE_THREAD, 1, CONTRAIL_THREAD_READY, 0, 1);
    contrail_event_set(&contrail_event_unwanted, is_second_boot ? CONTRAIL_ON : CONTRAIL_OFF);
    record_steps(is_second_boot, 100);
    if (is_second_boot)
        finish();
    WATCHDOG_TIMER[0] = WATCHDOG;
    WATCHDOG_TIMER[2] = 3;
    for (uint32_t number = 100; WATCHDOG % 2; number++) /* The watchdog cuts into some event. */
        contrail_record_step(0, number);
    for (;;)
        continue;
}

#elif defined(SLEEP)

static void run(void)
{
    contrail_start(&config);
    REGISTER(0xe000e014) = TICK_CYCLES - 1;
    REGISTER(0xe000e010) = 7;
    for (uint32_t number = 0; number < 50; number++) {
        contrail_record_step(0, number);
        uint32_t seen = ticks;
        for (volatile uint32_t work = number * 7919 % 3000; work > 0; work--)
            continue;
        __asm__ volatile("cpsid i");
        uint32_t before = REGISTER(COUNTER);
        if (ticks == seen)
            __asm__ volatile("wfi");
        stopped_cycles += SLEEP ? REGISTER(COUNTER) - before : 0;
        __asm__ volatile("cpsie i");
    }
    finish();
}

#elif defined(URGENT)

/* Both timers fire while the recorder's mask is up. */
static void run(void)
{
    contrail_start(&config);
    REGISTER(0xe000ed20) = 0x80000000;
    REGISTER(0xe000e014) = TICK_CYCLES - 1;
    REGISTER(0xe000e010) = 7;
    REGISTER(0xe000e100) = 1 << TIMER_INTERRUPT;
    TIMER[2] = TICK_CYCLES;
    TIMER[0] = 9;
    contrail_port_key key;
    contrail_port_enter(&key);
    for (uint32_t begin = REGISTER(COUNTER); REGISTER(COUNTER) - begin < 5 * TICK_CYCLES + 1000;)
        continue;
    contrail_record_step(ticks, urgent_count);
    contrail_port_leave(key);
    __asm__ volatile("isb");
    contrail_record_step(ticks, 0);
    finish();
}

#else

static volatile bool has_started, has_finished;
static uint64_t second_stack[256];

static void run_second_core(void)
{
    while (!has_started)
        continue;
    record_steps(1, 300);
    has_finished = true;
    for (;;)
        __asm__ volatile("wfi");
}

static void run(void)
{
    __attribute__((aligned(128))) static const struct {
        void *stack;
        void (*reset)(void);
    } vectors = {second_stack + 256, run_second_core};
    REGISTER(0x50021114) = (uint32_t)&vectors; /* INITSVTOR1 */
    REGISTER(0x50021118) = 0;                  /* CPUWAIT */
    has_started = contrail_start(&config);
    record_steps(0, 300);
    while (!has_finished)
        continue;
    finish();
}

#endif

static void reset(void)
{
    for (volatile uint32_t *word = data_start; word != bss_end; word++)
        *word = (uintptr_t)word < (uintptr_t)data_end ? data_image[word - data_start] : 0;
    REGISTER(UART + 16) = 16;
    REGISTER(UART + 8) = 1;
    run();
}

/* The watchdog's first warning is an NMI. */
static void await_reset(void)
{
    for (;;)
        continue;
}

__attribute__((used, section(".vectors"))) static const struct {
    void *stack;
    void (*handlers[24])(void);
} vectors = {stack_top, {reset, await_reset, fault, [14] = tick, [15 + TIMER_INTERRUPT] = urgent}};
