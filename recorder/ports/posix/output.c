/* The output file or directory, and the thread that drains into it. */
#define _GNU_SOURCE 1
#include "posix.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define IDLE_WAIT_NS 50000000
#define LOCK_WAIT_NS 100000
#define LOCK_PATIENCE_NS 5000000000
/* Between two such turns another thread can take over, to finish. */
#define TURN_BYTES (1u << 20)

static struct {
    char path[PATH_MAX];
    char own_path[PATH_MAX + 16]; /* With the process id, for all processes but the first. */
    pid_t process;
    bool is_directory;
    bool is_child;
    bool is_open;
    bool has_ended;
    struct contrail_capture_file capture;
    struct contrail_stream stream;
    struct contrail_file_directory files;
    struct stat metadata_status;

    /* Not a mutex, because a crash handler takes it. */
    bool is_locked;
    unsigned waiting_for_lock;
    bool is_drainer_asleep;
    sem_t wake;
    pthread_key_t main_key;
    bool has_main_ended;
} output;

void contrail_posix_complain(const char *what, const char *reason)
{
    const char *parts[] = {"contrail: ", what, ": ", reason, "\n"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
            return;
}

static void give_up(int error)
{
    contrail_posix_complain(output.is_child ? output.own_path : output.path,
                            error == EEXIST ? "it holds something else" : strerror(error));
    output.has_ended = true;
    contrail_pause();
}

static bool open_file(const char *path)
{
    contrail_stream_init(&output.stream, &(struct contrail_stream_config){
                                             .sink = &output.capture.sink, .is_reliable = true});
    return contrail_capture_file_init(&output.capture, path);
}

static int metadata_descriptor(void)
{
    return output.files.files[CONTRAIL_RING_COUNT].descriptor;
}

static bool open_directory(const char *path)
{
    return contrail_file_directory_init(&output.files, path) &&
           fstat(metadata_descriptor(), &output.metadata_status) == 0;
}

/* After a program has closed every descriptor, the numbers may be those of its own files. */
static bool has_lost_directory(void)
{
    return output.is_directory &&
           !contrail_posix_is_open_on(metadata_descriptor(), &output.metadata_status);
}

static void open_output(void)
{
    bool (*open_path)(const char *) = output.is_directory ? open_directory : open_file;
    if (!output.is_child) {
        output.is_open = open_path(output.path);
        output.is_child = !output.is_open && (errno == EWOULDBLOCK || errno == EEXIST);
        if (output.is_child && errno == EEXIST)
            contrail_posix_complain("CONTRAIL_OUTPUT cannot be replaced safely, so events go to",
                                    output.own_path);
    }
    if (output.is_child)
        output.is_open = open_path(output.own_path);
    if (!output.is_open)
        give_up(errno);
}

/* A child that records nothing leaves no file. */
static bool is_ready(void)
{
    if (!output.is_open && !output.has_ended &&
        CONTRAIL_LOAD(contrail_recorder.rings_in_use, RELAXED) > 0)
        open_output();
    if (output.is_open && !output.has_ended && has_lost_directory())
        give_up(EBADF);
    return output.is_open && !output.has_ended;
}

static bool drain(size_t bytes)
{
    struct contrail_budget budget = {.bytes = bytes};
    bool has_more = output.is_directory ? contrail_directory_drain(&output.files.directory, budget)
                                        : contrail_stream_drain(&output.stream, budget);
    if (output.is_directory ? output.files.directory.has_failed : output.capture.file.error != 0)
        give_up(output.is_directory ? errno : output.capture.file.error);
    return has_more && !output.has_ended;
}

static bool try_lock(void)
{
    return !__atomic_exchange_n(&output.is_locked, true, __ATOMIC_ACQUIRE);
}

static void unlock(void)
{
    CONTRAIL_STORE(output.is_locked, false, RELEASE);
}

/* It gives up in the end, because the holder may be the thread that crashed. */
static bool lock(void)
{
    __atomic_fetch_add(&output.waiting_for_lock, 1, __ATOMIC_RELAXED);
    uint64_t deadline_ns = contrail_posix_monotonic_ns() + LOCK_PATIENCE_NS;
    bool is_held;
    while (!(is_held = try_lock()) && contrail_posix_monotonic_ns() < deadline_ns)
        nanosleep(&(struct timespec){.tv_nsec = LOCK_WAIT_NS}, NULL);
    __atomic_fetch_sub(&output.waiting_for_lock, 1, __ATOMIC_RELAXED);
    return is_held;
}

static void write_out(bool is_last)
{
    /* A child of vfork() shares our memory, but the output is not its own. */
    if (output.process != getpid() || !lock())
        return;
    int saved_errno = errno;
    if (is_ready()) {
        if (output.is_directory) {
            (is_last ? contrail_directory_finish
                     : contrail_directory_flush)(&output.files.directory);
            drain(1);
        } else {
            (is_last ? contrail_stream_finish : contrail_stream_flush)(&output.stream);
            uint64_t until = contrail_port_counter();
            while (drain(TURN_BYTES) &&
                   (is_last || output.stream.chunk.header.begin_cycles <= until))
                continue;
        }
    }
    output.has_ended |= is_last;
    errno = saved_errno;
    unlock();
}

void contrail_flush(void)
{
    write_out(false);
}

void contrail_posix_finish(void)
{
    write_out(true);
}

/* Waking the drainer costs a system call, so it waits for a good batch. */
void contrail_posix_packet_closed(struct contrail_ring *ring)
{
    uint32_t waiting = ring->counts.opened - CONTRAIL_LOAD(ring->reader.consumed, RELAXED);
    if (waiting * 16 >= contrail_recorder.anchor.packet_count &&
        CONTRAIL_LOAD(output.is_drainer_asleep, RELAXED) &&
        __atomic_exchange_n(&output.is_drainer_asleep, false, __ATOMIC_RELAXED))
        sem_post(&output.wake);
}

static void wait_for_packets(void)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + IDLE_WAIT_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + IDLE_WAIT_NS) % 1000000000;
    CONTRAIL_STORE(output.is_drainer_asleep, true, RELAXED);
    sem_timedwait(&output.wake, &until);
    CONTRAIL_STORE(output.is_drainer_asleep, false, RELAXED);
}

/*
 * After pthread_exit() in main(), the process ends with its last thread, so we must not be that.
 * The directory has a link for each thread and two more; main() counts until the process ends.
 */
static bool is_last_thread(void)
{
    struct stat tasks;
    return CONTRAIL_LOAD(output.has_main_ended, RELAXED) && stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink <= 4;
}

static void note_end_of_main(void *unused)
{
    (void)unused;
    CONTRAIL_STORE(output.has_main_ended, true, RELAXED);
}

static void *run_drainer(void *unused)
{
    pthread_setname_np(pthread_self(), "contrail");
    for (bool has_ended = false; !has_ended && !is_last_thread();) {
        bool has_more = false;
        if (!CONTRAIL_LOAD(output.waiting_for_lock, RELAXED) && try_lock()) {
            has_more = is_ready() && drain(TURN_BYTES);
            has_ended = output.has_ended;
            unlock();
        }
        if (!has_more)
            wait_for_packets();
    }
    return unused;
}

static void start_drainer(void)
{
    output.process = getpid();
    snprintf(output.own_path, sizeof output.own_path, "%s.%d", output.path, (int)output.process);
    sem_init(&output.wake, 0, 0);
    if (contrail_recorder.overwrites & CONTRAIL_OVERWRITES_ALWAYS)
        return;

    output.has_main_ended = false;
    if (gettid() == output.process)
        pthread_setspecific(output.main_key, &output);

    /* The program's signals must not land on a thread that it does not know of. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t drainer;
    int error = pthread_create(&drainer, NULL, run_drainer, NULL);
    if (error)
        contrail_posix_complain("cannot start a thread, so events are written only at exit",
                                strerror(error));
    else
        pthread_detach(drainer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void contrail_posix_output_init(const char *path)
{
    /* Absolute, because the program may change its directory before a child opens its own. */
    char directory[PATH_MAX] = "";
    if (path[0] != '/' && !getcwd(directory, sizeof directory))
        directory[0] = '.';
    size_t length = (size_t)snprintf(output.path, sizeof output.path, "%s%s%s", directory,
                                     directory[0] ? "/" : "", path);
    if (length >= sizeof output.path) {
        give_up(ENAMETOOLONG);
        return;
    }
    for (; length > 1 && output.path[length - 1] == '/'; output.is_directory = true)
        output.path[--length] = '\0';
    struct stat status;
    output.is_directory |= stat(output.path, &status) == 0 && S_ISDIR(status.st_mode);

    pthread_key_create(&output.main_key, note_end_of_main);
    output.is_locked = true;
    start_drainer();
    open_output();
    unlock();
}

void contrail_posix_output_reset_after_fork(void)
{
    if (output.is_open && !output.is_directory)
        contrail_capture_file_deinit(&output.capture);
    else if (output.is_open && !has_lost_directory())
        contrail_file_directory_deinit(&output.files);
    output.is_child = true;
    output.is_open = output.is_locked = output.is_drainer_asleep = false;
    output.waiting_for_lock = 0;
    start_drainer();
}
