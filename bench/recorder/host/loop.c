/* loop BURSTS EVENTS: prints the nanoseconds that record() takes, in the median burst. */
#include "loop.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define BURST_LIMIT 1000

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    static double times_ns[BURST_LIMIT];
    size_t bursts = argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
    if (bursts == 0 || bursts > BURST_LIMIT)
        return EXIT_FAILURE;
    uint32_t events = (uint32_t)strtoul(argv[2], NULL, 10);
    for (size_t burst = 0; burst < bursts; burst++) {
        double start_ns = now_ns();
        for (uint32_t i = 0; i < events; i++)
            record(i & 7, i);
        times_ns[burst] = (now_ns() - start_ns) / events;
    }
    qsort(times_ns, bursts, sizeof *times_ns, compare);
    printf("%f\n", times_ns[bursts / 2]);
    return EXIT_SUCCESS;
}
