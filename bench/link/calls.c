/* Calls a function of another object and one of its own. Hosted, it prints the time of each. */
enum {
    BURSTS = 121,
    BURST_CALLS = 4000,
    BARE_CALLS = 100,
    PAINTED_BYTES = 8192,
    PAINT = 0xa5
};

int between(int left, int right);
int within(int left, int right);

static volatile int sink;

__attribute__((noinline)) int within(int left, int right)
{
    return left + right + sink;
}

#ifdef BARE

int putchar(int character);

static void put_number(unsigned number)
{
    if (number >= 10)
        put_number(number / 10);
    putchar((int)('0' + number % 10));
}

/* Its frame is where those of the calls go. Returns how much of it is no longer painted. */
__attribute__((noinline)) static unsigned repaint(void)
{
    volatile unsigned char area[PAINTED_BYTES];
    __asm__ volatile("" : "=m"(area));
    unsigned clean = 0;
    while (clean < PAINTED_BYTES && area[clean] == PAINT)
        clean++;
    for (unsigned i = 0; i < PAINTED_BYTES; i++)
        area[i] = PAINT;
    return PAINTED_BYTES - clean;
}

int main(void)
{
    repaint();
    for (int i = 0; i < BARE_CALLS; i++)
        sink = between(i, sink) + within(i, sink);
    unsigned used = repaint();
    for (const char *at = "stack "; *at; at++)
        putchar(*at);
    put_number(used);
    putchar('\n');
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
