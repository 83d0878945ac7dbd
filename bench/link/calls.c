/* Calls a function of another object and one of its own. Hosted, it prints the time of each. */
enum {
    BURSTS = 121,
    BURST_CALLS = 4000,
    BARE_CALLS = 100
};

int between(int left, int right);
int within(int left, int right);

static volatile int sink;

__attribute__((noinline)) int within(int left, int right)
{
    return left + right + sink;
}

#ifdef BARE

int main(void)
{
    for (int i = 0; i < BARE_CALLS; i++)
        sink = between(i, sink) + within(i, sink);
    return 0;
}

#else

#include <stdio.h>
#include <time.h>

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void)
{
    for (int burst = 0; burst < BURSTS; burst++) {
        double start = now_ns();
        for (int i = 0; i < BURST_CALLS; i++)
            sink = between(i, burst);
        double middle = now_ns();
        for (int i = 0; i < BURST_CALLS; i++)
            sink = within(i, burst) & 1;
        printf("%f %f\n", (middle - start) / BURST_CALLS, (now_ns() - middle) / BURST_CALLS);
        /* Either tracer gets time to write, so that neither drops events. */
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    }
    return 0;
}

#endif
