/* A message that an interrupt sends ever closer to the moment that its receiver begins to wait. */
#define CONFIGURE_MAXIMUM_PROCESSORS 1
#include "system.h"

static rtems_id queue;

static void send(rtems_id timer, void *unused)
{
    (void)timer;
    (void)unused;
    CHECK(rtems_message_queue_send(queue, "x", 1));
}

static void run(void)
{
    rtems_id timer;
    CHECK(rtems_timer_create(NAME("SEND"), &timer));
    CHECK(rtems_message_queue_create(NAME("RACE"), 1, 1, RTEMS_FIFO, &queue));
    for (uint32_t delay_ns = 940000; delay_ns < 1000000; delay_ns += 500) {
        CHECK(rtems_task_wake_after(1));
        CHECK(rtems_timer_fire_after(timer, 1, send, NULL));
        rtems_counter_delay_nanoseconds(delay_ns);
        char message;
        size_t size;
        CHECK(rtems_message_queue_receive(queue, &message, &size, RTEMS_WAIT, 0));
    }
}
