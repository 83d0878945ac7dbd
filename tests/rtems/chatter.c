/* Prints in every way while the trace streams to the same console. */
#define _GNU_SOURCE
#include "system.h"

#include <rtems/bspIo.h>

#include <termios.h>
#include <unistd.h>

#define LINE_COUNT 100
#define SAMPLE_COUNT 2000
#define FILLER "abcdefghijklmnopqrstuvwxyz-abcdefghijklmnopqrstuvwxyz-abcdefghijklmnopqrstuvwxyz"

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(number));

static void move_to_cpu(uint32_t cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((int)(cpu % rtems_scheduler_get_processor_maximum()), &set);
    CHECK(rtems_task_set_affinity(RTEMS_SELF, sizeof set, &set));
}

static void chatter(int (*print)(const char *format, ...))
{
    static uint32_t lines, samples;
    /* So that the trace has much to send meanwhile. */
    for (int i = 0; i < SAMPLE_COUNT; i++)
        contrail_record_sample(samples++);
    for (int i = 0; i < LINE_COUNT; i++) {
        print("test: line number=%" PRIu32 " text=" FILLER "\n", lines++);
        if (i % 2 == 0)
            rtems_task_wake_after(1);
    }
}

#ifdef NOISY

static _Atomic bool is_noisy = true;

static void print_and_rearm(rtems_id timer, void *unused)
{
    (void)unused;
    printk("*\n");
    if (is_noisy)
        CHECK(rtems_timer_reset(timer));
}

static void make_noise(rtems_task_argument cpu)
{
    move_to_cpu(cpu);
    while (is_noisy) {
        printk("************\n");
        rtems_task_wake_after(1);
    }
    rtems_task_exit();
}

/* From an interrupt, and from several CPUs at once. */
static void print_all(void)
{
    rtems_id timer;
    CHECK(rtems_timer_create(NAME("TICK"), &timer));
    CHECK(rtems_timer_fire_after(timer, 1, print_and_rearm, NULL));
    start_task("NOI2", 4, make_noise, 2);
    start_task("NOI3", 4, make_noise, 3);
    chatter(printf);
    is_noisy = false;
    rtems_task_wake_after(50);
}

#else

static void prompt(int (*print)(const char *format, ...))
{
    print("prompt> ");
    CHECK(fflush(stdout));
    assert(contrail_rtems_flush());
    print("\n");
    tcdrain(STDOUT_FILENO); /* Or printk() could overtake it. */
}

static void print_all(void)
{
    chatter(printf);
    prompt(printf);
    chatter(printk);
    prompt(printk);
}

#endif

static void run(void)
{
    CHECK(contrail_rtems_stream_serial("/dev/console", CONTRAIL_RTEMS_LOWEST_PRIORITY));
    move_to_cpu(1); /* Away from the UART's interrupt. */
    print_all();
    printf("test: done\n");
}
