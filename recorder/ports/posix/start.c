/* The life of a traced process: starting before main(), forking, exiting and crashing. */
#define _GNU_SOURCE 1
#include "posix.h"

#include "../../maps/maps.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PACKET_KB 64
#define DEFAULT_BUFFER_KB 16384
#define MAX_BUFFER_KB (1ul << 20)
#define CALIBRATION_NS 2000000

/* A program that defines it records from the start, and has no output but its own. */
extern const bool contrail_drains_itself __attribute__((weak));

static struct contrail_name_slot names[CONTRAIL_RING_COUNT];

static uint64_t read_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

uint64_t contrail_posix_monotonic_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

#ifdef CONTRAIL_POSIX_COUNTS_NS

static uint64_t measure_frequency(void)
{
    return 1000000000;
}

#else

struct reading {
    uint64_t cycles;
    uint64_t ns;
};

/* The quickest of several tries is the one that nothing interrupted. */
static struct reading read_both_clocks(void)
{
    struct reading best = {0};
    uint64_t least_cycles = UINT64_MAX;
    for (int i = 0; i < 32; i++) {
        uint64_t before = contrail_port_counter();
        uint64_t ns = contrail_posix_monotonic_ns();
        uint64_t cycles = contrail_port_counter() - before;
        if (cycles < least_cycles) {
            least_cycles = cycles;
            best = (struct reading){before + cycles / 2, ns};
        }
    }
    return best;
}

static uint64_t measure_frequency(void)
{
    struct reading first = read_both_clocks();
    while (contrail_posix_monotonic_ns() - first.ns < CALIBRATION_NS)
        nanosleep(&(struct timespec){.tv_nsec = CALIBRATION_NS}, NULL);
    struct reading last = read_both_clocks();
    return (uint64_t)((double)(last.cycles - first.cycles) * 1e9 / (double)(last.ns - first.ns));
}

#endif

static uint32_t choose_packet_count(void)
{
    const char *text = secure_getenv("CONTRAIL_BUFFER_KB");
    char *end = NULL;
    unsigned long size_kb = text ? strtoul(text, &end, 10) : DEFAULT_BUFFER_KB;
    if (text && (*end || size_kb == 0 || size_kb > MAX_BUFFER_KB)) {
        contrail_posix_complain("CONTRAIL_BUFFER_KB", "expected 1 to 1048576; using the default");
        size_kb = DEFAULT_BUFFER_KB;
    }
    uint32_t count = 2;
    while (count * PACKET_KB < size_kb)
        count *= 2;
    return count;
}

static enum contrail_mode choose_mode(void)
{
    const char *text = secure_getenv("CONTRAIL_MODE");
    if (text && strcasecmp(text, "flight") == 0)
        return CONTRAIL_FLIGHT_RECORDER;
    if (text && strcasecmp(text, "stream") != 0)
        contrail_posix_complain("CONTRAIL_MODE", "expected stream or flight; using stream");
    return CONTRAIL_STREAM;
}

void contrail_posix_die(int number)
{
    /* Otherwise the program has a handler of its own, which passes the signal on to the earlier. */
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL)
        return;
    contrail_posix_finish();
    /* The action is the default again, and takes place as soon as this returns. */
    raise(number);
}

/* Only where the process would die anyway. A handler that the program sets replaces ours. */
static void catch_deaths(void)
{
    static const int deadly[] = {SIGSEGV, SIGBUS,  SIGILL,  SIGFPE,  SIGABRT, SIGTRAP,
                                 SIGSYS,  SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGTERM,
                                 SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
    static char spare_stack[CONTRAIL_SPARE_STACK_SIZE];
    contrail_posix_offer_spare_stack(spare_stack);

    struct sigaction action = {.sa_handler = contrail_posix_die,
                               .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof deadly / sizeof *deadly; i++) {
        struct sigaction before;
        if (sigaction(deadly[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(deadly[i], &action, NULL);
    }
}

static void restart_in_child(void)
{
    int saved_errno = errno;
    struct contrail_anchor *anchor = &contrail_recorder.anchor;
    anchor->identity.process = (uint32_t)getpid();
    anchor->crc = contrail_crc(0, anchor, offsetof(struct contrail_anchor, crc));
    contrail_recorder.boot_id ^= anchor->crc;
    contrail_recorder.frame_sequence = 0;
    contrail_posix_threads_reset_after_fork();
    contrail_posix_objects_reset_after_fork();
    contrail_maps_reset_after_fork();
    contrail_posix_output_reset_after_fork();
    errno = saved_errno;
}

/* The thread has no ring until its first event, so it borrows one. */
static void measure_cost(void)
{
    struct contrail_ring ring = {0};
    struct contrail_ring *own = contrail_posix_thread.idle[0];
    contrail_posix_thread.idle[0] = &ring;
    contrail_measure_cost(&ring);
    contrail_measure_cost(&ring); /* The first has warmed the caches. */
    contrail_posix_thread.idle[0] = own;
}

static bool start(void)
{
    const char *path = secure_getenv("CONTRAIL_OUTPUT");
    if (!&contrail_drains_itself && (!path || !path[0]))
        return false;
    struct contrail_config config = {
        .packet_size = CONTRAIL_MAX_PACKET_SIZE,
        .packet_count = choose_packet_count(),
        .frequency_hz = measure_frequency(),
        .mode = choose_mode(),
        .names = names,
        .name_count = CONTRAIL_RING_COUNT,
        .boot_id = (uint32_t)read_ns(CLOCK_REALTIME),
        .system = "posix",
        .process = (uint32_t)getpid(),
    };
    contrail_posix_find_build_id(&config);
    contrail_posix_threads_init();
    if (!contrail_start(&config))
        return false;
    contrail_clock_set_unix_time((int64_t)read_ns(CLOCK_REALTIME));
    measure_cost();
    if (&contrail_drains_itself)
        return true;
    contrail_posix_output_init(path);
    catch_deaths();
    at_quick_exit(contrail_posix_finish);
    pthread_atfork(NULL, NULL, restart_in_child);
    return true;
}

static void start_maps(void)
{
    if (contrail_on_start)
        contrail_on_start();
    const char *text = secure_getenv("CONTRAIL_MAPS");
    struct contrail_maps_error error;
    if (!text || contrail_maps_apply(text, &error))
        return;
    char line[CONTRAIL_LINE_SIZE];
    contrail_describe_error(&error, line);
    contrail_posix_complain("CONTRAIL_MAPS is left out", line);
}

/* The dynamic loader runs one constructor at a time. */
void contrail_posix_load(const struct contrail_event *begin, const struct contrail_event *end)
{
    static bool has_tried;
    static bool is_recording;
    int saved_errno = errno;
    bool is_first = !has_tried;
    bool is_new = is_first;
    if (is_first)
        is_recording = start();
    has_tried = true;

    if (is_recording && begin != end && contrail_event_id(begin) == 0) {
        struct contrail_table *table = malloc(sizeof *table);
        is_new = table && contrail_register(table, begin, (size_t)(end - begin));
        if (!is_new) {
            free(table);
            contrail_posix_complain("a library's events are left out", "too many events");
        }
    }
    if (is_recording && is_new)
        contrail_posix_record_objects();
    if (is_recording && is_first)
        start_maps();
    errno = saved_errno;
}

/* After the program's exit handlers and destructors, which may record, whatever their priority. */
static void (*const finish_at_exit)(void)
    __attribute__((used, section(".fini_array.00001"))) = contrail_posix_finish;
