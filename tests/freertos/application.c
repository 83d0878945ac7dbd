/*
 * A motor controller that runs for two seconds and streams its trace. Its interrupts come at
 * irregular times, and its work varies. Each job's own counts go to the console at the end.
 */
#include "board.h"
#include "tracing.h"

#include <queue.h>
#include <semphr.h>
#include <task.h>

#define RUN_MS 2000

static QueueHandle_t samples;
static SemaphoreHandle_t bus;
static TaskHandle_t command_task;
static volatile bool has_ended;
static struct {
    uint32_t interrupts, samples, controls, commands, frames, entries;
} counts;

void on_device(unsigned device)
{
    static uint32_t seeds[BOARD_DEVICE_COUNT] = {1, 2};
    traceISR_ENTER();
    BaseType_t has_woken = pdFALSE;
    if (device == 0) {
        uint32_t sample = random_between(&seeds[0], 1900, 2200);
        board_arm(0, random_between(&seeds[0], 1900 * CYCLES_PER_US, 2100 * CYCLES_PER_US));
        xQueueSendFromISR(samples, &sample, &has_woken);
    } else {
        board_arm(1, random_between(&seeds[1], 2000 * CYCLES_PER_US, 40000 * CYCLES_PER_US));
        vTaskNotifyGiveFromISR(command_task, &has_woken);
    }
    __atomic_fetch_add(&counts.interrupts, !has_ended, __ATOMIC_RELAXED);
    portYIELD_FROM_ISR(has_woken);
#if tskKERNEL_VERSION_MAJOR < 11
    traceISR_EXIT();
#endif
}

static void use_bus(uint32_t microseconds)
{
    xSemaphoreTake(bus, portMAX_DELAY);
    work(microseconds);
    xSemaphoreGive(bus);
}

static void filter(void *unused)
{
    (void)unused;
    board_arm(0, 2000 * CYCLES_PER_US);
    for (uint32_t seed = 3, sample;; counts.samples++) {
        xQueueReceive(samples, &sample, portMAX_DELAY);
        work(random_between(&seed, 60, 110));
    }
}

static void control(void *unused)
{
    (void)unused;
    TickType_t wake_tick = xTaskGetTickCount();
    for (uint32_t seed = 4;;) {
        vTaskDelayUntil(&wake_tick, 5);
        work(random_between(&seed, 300, 600));
        use_bus(random_between(&seed, 40, 80));
        trace_output(counts.controls++, random_between(&seed, 400, 1400));
    }
}

static void command(void *unused)
{
    (void)unused;
    board_arm(1, 10000 * CYCLES_PER_US);
    for (uint32_t seed = 5;; counts.commands++) {
        ulTaskNotifyTake(pdFALSE, portMAX_DELAY);
        work(random_between(&seed, 100, 900));
    }
}

static void telemetry(void *unused)
{
    (void)unused;
    TickType_t wake_tick = xTaskGetTickCount();
    for (uint32_t seed = 6;; counts.frames++) {
        vTaskDelayUntil(&wake_tick, 20);
        work(random_between(&seed, 1000, 2500));
    }
}

static void logger(void *unused)
{
    (void)unused;
    for (uint32_t seed = 7;; counts.entries++) {
        vTaskDelay(random_between(&seed, 10, 30));
        use_bus(random_between(&seed, 500, 1500));
    }
}

static void stop(void *unused)
{
    (void)unused;
    vTaskDelay(RUN_MS);
    vTaskSuspendAll();
    taskENTER_CRITICAL();
    has_ended = true;
    trace_stop();
    taskEXIT_CRITICAL();
    tell("interrupts", counts.interrupts);
    tell("ticks", xTaskGetTickCount());
    tell("samples", counts.samples);
    tell("controls", counts.controls);
    tell("commands", counts.commands);
    tell("frames", counts.frames);
    tell("entries", counts.entries);
    xTaskResumeAll();
    vTaskSuspend(NULL);
}

static void drain(void *unused)
{
    (void)unused;
    while (!has_ended) {
        trace_drain();
        vTaskDelay(DRAIN_TICKS);
    }
    trace_finish();
    board_exit();
}

int main(void)
{
    trace_start();
    samples = xQueueCreate(8, sizeof(uint32_t));
    bus = xSemaphoreCreateMutex();
    vQueueAddToRegistry(samples, "samples");
    vQueueAddToRegistry(bus, "bus");
    xTaskCreate(stop, "stop", 256, NULL, 7, NULL);
    xTaskCreate(filter, "filter", 256, NULL, 6, NULL);
    xTaskCreate(control, "control", 256, NULL, 5, NULL);
    xTaskCreate(command, "command", 256, NULL, 4, &command_task);
    xTaskCreate(telemetry, "telemetry", 256, NULL, 3, NULL);
    xTaskCreate(logger, "logger", 256, NULL, 2, NULL);
    xTaskCreate(drain, "drain", 512, NULL, 1, NULL);
    vTaskStartScheduler();
    return 0;
}
