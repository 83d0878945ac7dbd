/* One scene for each thing that the port reports. What the kernel itself says goes to the console.
 */
#include "board.h"
#include "tracing.h"

#include <event_groups.h>
#include <queue.h>
#include <semphr.h>
#include <task.h>

static SemaphoreHandle_t bus;
static QueueHandle_t frames;
static EventGroupHandle_t flags;

void on_device(unsigned device)
{
    (void)device;
    BaseType_t has_woken = pdFALSE;
    xQueueSendFromISR(frames, &(uint32_t){0}, &has_woken);
    portYIELD_FROM_ISR(has_woken);
}

static void holder(void *unused)
{
    (void)unused;
    xSemaphoreTake(bus, portMAX_DELAY);
    work(5000);
    tell("inherited", (uint32_t)uxTaskPriorityGet(NULL));
    xSemaphoreGive(bus);
    vTaskDelete(NULL);
}

static void urgent(void *unused)
{
    (void)unused;
    vTaskDelay(1);
    tell("timed_out", !xSemaphoreTake(bus, 1));
    uint32_t begin = board_cycles();
    xSemaphoreTake(bus, portMAX_DELAY);
    uint32_t cycles = board_cycles() - begin;
    xSemaphoreGive(bus);
    tell("waited_us", cycles / CYCLES_PER_US);
    vTaskDelete(NULL);
}

/* Its eleventh job takes over two periods, which makes the next one late too. */
static void periodic(void *unused)
{
    (void)unused;
    TickType_t wake_tick = xTaskGetTickCount();
    uint32_t misses = 0;
    for (uint32_t job = 0; job < 20; job++) {
        misses += job > 0 && (TickType_t)(xTaskGetTickCount() - wake_tick) >= 4;
        vTaskDelayUntil(&wake_tick, 4);
        work(job == 10 ? 9000 : 500);
        if (job == 5)
            vTaskDelay(2); /* In mid-job. */
    }
    contrail_freertos_cancel_period();
    tell("misses", misses);
    vTaskSuspend(NULL);
}

static void reader(void *unused)
{
    (void)unused;
    volatile uint8_t deep[500];
    for (size_t i = 0; i < sizeof deep; i++)
        deep[i] = 0;
    uint32_t frame;
    xEventGroupWaitBits(flags, 1, pdTRUE, pdTRUE, portMAX_DELAY);
    for (;;)
        xQueueReceive(frames, &frame, portMAX_DELAY);
}

static void spinner(void *unused)
{
    (void)unused;
    for (;;)
        work(100);
}

static TaskHandle_t start(TaskFunction_t function, const char *name, UBaseType_t priority)
{
    TaskHandle_t task;
    xTaskCreate(function, name, 256, NULL, priority, &task);
    return task;
}

static void wait(TickType_t ticks)
{
    for (; ticks >= 10; ticks -= 10) {
        vTaskDelay(10);
        trace_drain();
    }
}

static void director(void *unused)
{
    (void)unused;
    start(holder, "holder", 1);
    start(urgent, "urgent", 5);
    wait(20);

    start(periodic, "periodic", 7);
    wait(100);

    TaskHandle_t reading = start(reader, "reader", 3);
    uint32_t sent = 0;
    for (uint32_t frame = 0; frame < 7; frame++)
        sent += xQueueSend(frames, &frame, 0) == pdPASS;
    tell("sent", sent);
    wait(10);
    xEventGroupSetBits(flags, 1);
    board_arm(0, 3000 * CYCLES_PER_US);
    wait(10);

    TaskHandle_t spinning = start(spinner, "spinner", 2);
    vTaskDelay(3);
    vTaskSuspend(spinning);
    wait(20);
    vTaskPrioritySet(spinning, 4);
    vTaskResume(spinning);
    vTaskDelay(2);
    vTaskDelete(spinning);
    wait(10);

    vPortFree(pvPortMalloc(20000));
    tell("failed_allocations", !pvPortMalloc(configTOTAL_HEAP_SIZE));
    contrail_freertos_finish();
    tell("heap_least_free", (uint32_t)xPortGetMinimumEverFreeHeapSize());
    tell("stack_free", (uint32_t)(uxTaskGetStackHighWaterMark(reading) * sizeof(StackType_t)));
    trace_finish();
    board_exit();
}

int main(void)
{
    trace_start();
    bus = xSemaphoreCreateMutex();
    frames = xQueueCreate(5, sizeof(uint32_t));
    flags = xEventGroupCreate();
    vQueueAddToRegistry(bus, "bus");
    vQueueAddToRegistry(frames, "frames");
    xTaskCreate(director, "director", 512, NULL, 6, NULL);
    vTaskStartScheduler();
    return 0;
}
