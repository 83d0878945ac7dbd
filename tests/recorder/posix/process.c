/* process SCENE [ARGUMENT]: the things that processes do, traced through the POSIX port. */
#define _GNU_SOURCE
#include "events.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

CONTRAIL_DEFINE(number);
CONTRAIL_DEFINE_SPAN(phase);
CONTRAIL_EVENT(signalled, "", CONTRAIL_U32(count));
CONTRAIL_SPAN(erase, "{{addr}} is {addr:#x}", CONTRAIL_U32(addr));

static const char *argument;
static uint32_t count;
static uint32_t ball;
static volatile uint32_t signal_count;

static void record_numbers(uint32_t first, uint32_t end)
{
    for (uint32_t value = first; value < end; value++)
        contrail_record_number(value, ~value);
}

static void numbers(void)
{
    errno = EDOM;
    record_numbers(0, count);
    if (errno != EDOM)
        abort();
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    numbers();
    return unused;
}

static void threads(void)
{
    for (int round = 0; round < 10; round++) {
        pthread_t workers[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&workers[i], NULL, work, NULL);
        for (int i = 0; i < 4; i++)
            pthread_join(workers[i], NULL);
    }
}

static void *play(void *first)
{
    for (uint32_t value = (uint32_t)(uintptr_t)first; value < count; value += 2) {
        for (int spin = 0; __atomic_load_n(&ball, __ATOMIC_ACQUIRE) != value; spin++)
            if (spin > 1000)
                sched_yield();
        contrail_record_number(value, ~value);
        __atomic_store_n(&ball, value + 1, __ATOMIC_RELEASE);
    }
    return NULL;
}

static void ping_pong(void)
{
    pthread_t other;
    pthread_create(&other, NULL, play, (void *)1);
    play(NULL);
    pthread_join(other, NULL);
}

static void on_alarm(int number)
{
    (void)number;
    contrail_record_signalled(signal_count++);
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 25}, {0, 25}}, NULL);
    numbers();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%u\n", signal_count);
}

static void forks(void)
{
    record_numbers(0, 3);
    pid_t child = fork();
    if (child == 0) {
        record_numbers(100, 105);
        _exit(0);
    }
    if (fork() == 0)
        _exit(0);
    while (wait(NULL) > 0)
        continue;
    record_numbers(3, 6);
    printf("%d\n", (int)child);
}

static void spawns(void)
{
    record_numbers(0, 3);
    if (fork() == 0)
        _exit(execl("/proc/self/exe", "process", "numbers", "2", NULL));
    wait(NULL);
    record_numbers(3, 6);
}

static void replaces(void)
{
    numbers();
    contrail_flush();
    execlp("true", "true", NULL);
}

static void dies(void)
{
    record_numbers(0, 1000);
    raise((int)count);
}

static void overflows(void)
{
    record_numbers(0, 1000);
    for (;;)
        *(volatile char *)__builtin_alloca(1024) = 0;
}

static void *overflow(void *unused)
{
    overflows();
    return unused;
}

static void overflows_in_thread(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, overflow, NULL);
    pthread_join(worker, NULL);
}

static void exits_quickly(void)
{
    numbers();
    quick_exit(7);
}

/* Every descriptor that the recorder may have had goes to the program's own file. */
static void reuses_descriptors(void)
{
    record_numbers(0, 3);
    contrail_flush();
    closefrom(3);
    int own = open(argument, O_WRONLY | O_CREAT, 0666);
    for (int descriptor = own + 1; descriptor < 256; descriptor++)
        dup2(own, descriptor);
    record_numbers(3, 6);
}

static void waits(void)
{
    record_numbers(0, 3);
    getchar();
}

static void languages(void)
{
    contrail_begin_phase();
    record_numbers(0, 1);
    record_in_cxx();
}

static void erases(void)
{
    contrail_begin_erase(0x800);
    contrail_end_erase();
}

static void loads(void)
{
    void *plugin = dlopen(argument, RTLD_NOW);
    if (!plugin)
        abort();
    dlclose(plugin);
    record_numbers(0, 1);
}

static void record_at_exit(void)
{
    record_numbers(0, 2);
}

static void exits(void)
{
    atexit(record_at_exit);
    exit(7);
}

static void outlives_main(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    pthread_exit(NULL);
}

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(numbers),       SCENE(threads),
                  SCENE(ping_pong),     SCENE(signals),
                  SCENE(forks),         SCENE(spawns),
                  SCENE(replaces),      SCENE(dies),
                  SCENE(overflows),     SCENE(waits),
                  SCENE(loads),         SCENE(exits),
                  SCENE(languages),     SCENE(outlives_main),
                  SCENE(erases),        SCENE(overflows_in_thread),
                  SCENE(exits_quickly), SCENE(reuses_descriptors)};
    argument = argc > 2 ? argv[2] : "0";
    count = (uint32_t)strtoul(argument, NULL, 10);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
