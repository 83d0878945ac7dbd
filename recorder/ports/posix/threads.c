/* Handing rings to threads. A signal handler may be the first to record, so there are no locks. */
#define _GNU_SOURCE 1
#include "posix.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NO_RING (&contrail_posix_no_ring)
/* It counts the events of threads that found no ring. */
#define OVERFLOW_RING (CONTRAIL_RING_COUNT - 1)

struct contrail_ring contrail_posix_no_ring;
__thread struct contrail_posix_thread contrail_posix_thread = {.idle = {NO_RING, NO_RING, NO_RING}};
bool contrail_posix_has_second_ring;

static bool is_taken[CONTRAIL_RING_COUNT];
static pthread_key_t exit_key;

static size_t ring_bytes(void)
{
    return (size_t)contrail_recorder.anchor.packet_size * contrail_recorder.anchor.packet_count;
}

void contrail_posix_offer_spare_stack(void *memory)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = CONTRAIL_SPARE_STACK_SIZE}, NULL);
}

/* A ring's memory has room for one below the packets, which an overflow of it then misses. */
static uint8_t *spare_stack(const struct contrail_ring *ring)
{
    return ring->packets - CONTRAIL_SPARE_STACK_SIZE;
}

static void take_back_spare_stack(const struct contrail_ring *ring)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == spare_stack(ring))
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void show_to_reader(uint32_t index)
{
    uint32_t count = CONTRAIL_LOAD(contrail_recorder.rings_in_use, RELAXED);
    while (count <= index &&
           !__atomic_compare_exchange_n(&contrail_recorder.rings_in_use, &count, index + 1, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

static void name_ring(const struct contrail_ring *ring)
{
    char text[CONTRAIL_NAME_SIZE] = "";
    prctl(PR_GET_NAME, text);
    struct contrail_name_slot *slot = &contrail_recorder.names[ring - contrail_rings];
    if (slot->name.id == contrail_posix_thread.id && strcmp(slot->name.text, text) == 0)
        return;
    struct contrail_name name;
    contrail_name_init(&name, CONTRAIL_NAME_THREAD, contrail_posix_thread.id, text);
    contrail_name_store(slot, &name);
    if (contrail_hooks())
        contrail_hooks()->judge_thread(name.id);
}

static bool is_drained(struct contrail_ring *ring)
{
    return CONTRAIL_LOAD(ring->reader.consumed, RELAXED) ==
           CONTRAIL_LOAD(ring->counts.opened, RELAXED);
}

static struct contrail_ring *try_ring(uint32_t index)
{
    struct contrail_ring *ring = &contrail_rings[index];
    /* Pairs with give_back_rings(). */
    if (CONTRAIL_LOAD(is_taken[index], RELAXED) ||
        __atomic_exchange_n(&is_taken[index], true, __ATOMIC_ACQUIRE))
        return NULL;
    if (!ring->packets) {
        uint8_t *memory =
            mmap(NULL, CONTRAIL_SPARE_STACK_SIZE + ring_bytes(), PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED) {
            CONTRAIL_STORE(is_taken[index], false, RELEASE);
            return NULL;
        }
        ring->packets = memory + CONTRAIL_SPARE_STACK_SIZE;
    }
    if (index > 0)
        CONTRAIL_STORE(contrail_posix_has_second_ring, true, RELAXED);
    show_to_reader(index);
    return ring;
}

/* It prefers an empty ring, so that an ended thread's events and name get their time to leave. */
static struct contrail_ring *take_ring(void)
{
    struct contrail_ring *ring = NULL;
    for (int is_choosy = 1; is_choosy >= 0; is_choosy--)
        for (uint32_t i = 0; !ring && i < OVERFLOW_RING; i++)
            if (!is_choosy || is_drained(&contrail_rings[i]))
                ring = try_ring(i);
    if (ring) {
        contrail_posix_thread.id = (uint32_t)gettid();
        name_ring(ring);
        /* The maps must have their say on each new thread. */
        contrail_watch_ring(ring, contrail_hooks() != NULL);
        pthread_setspecific(exit_key, ring);
        contrail_posix_offer_spare_stack(spare_stack(ring));
        contrail_posix_repeat_objects(ring);
    }
    return ring;
}

static void give_back_rings(void *unused)
{
    (void)unused;
    struct contrail_posix_thread *thread = &contrail_posix_thread;
    for (unsigned level = 0; level < CONTRAIL_POSIX_LEVELS; level++) {
        contrail_port_key key;
        contrail_posix_enter(&key, level);
        struct contrail_ring *ring = thread->owned[level];
        if (!ring || ring == NO_RING)
            continue;
        name_ring(ring);
        contrail_ring_close(ring, contrail_port_counter());
        take_back_spare_stack(ring);
        CONTRAIL_STORE(is_taken[ring - contrail_rings], false, RELEASE);
        CONTRAIL_STORE(thread->owned[level], NULL, RELAXED);
    }
}

struct contrail_ring *contrail_port_enter_slowly(contrail_port_key *key)
{
    struct contrail_posix_thread *thread = &contrail_posix_thread;
    if (thread->is_muted)
        return NULL;
    for (unsigned level = 0; level < CONTRAIL_POSIX_LEVELS; level++) {
        if (contrail_posix_enter(key, level) != NO_RING)
            return key->ring;
        /* Owning NO_RING sends a handler that cuts in here on to the next level. */
        struct contrail_ring *none = NULL;
        if (!__atomic_compare_exchange_n(&thread->owned[level], &none, NO_RING, false,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
        int saved_errno = errno;
        key->ring = take_ring();
        errno = saved_errno;
        CONTRAIL_STORE(thread->owned[level], key->ring, RELAXED);
        if (key->ring)
            return key->ring;
        break;
    }
    __atomic_fetch_add(&contrail_rings[OVERFLOW_RING].counts.dropped_low, 1, __ATOMIC_RELEASE);
    show_to_reader(OVERFLOW_RING);
    return NULL;
}

/* The ring that is put aside takes the thread off the fast path. */
struct contrail_ring *contrail_mute(void)
{
    contrail_port_key key;
    contrail_posix_thread.is_muted = true;
    return contrail_port_enter(&key);
}

void contrail_unmute(struct contrail_ring *ring)
{
    contrail_port_leave((contrail_port_key){.ring = ring});
    contrail_posix_thread.is_muted = false;
}

void contrail_posix_threads_init(void)
{
    pthread_key_create(&exit_key, give_back_rings);
}

void contrail_posix_threads_reset_after_fork(void)
{
    uint32_t count = contrail_recorder.rings_in_use;
    /* The spare stacks stay, because this thread may still have one. */
    for (uint32_t i = 0; i < count; i++)
        if (contrail_rings[i].packets)
            munmap(contrail_rings[i].packets, ring_bytes());
    memset(contrail_rings, 0, count * sizeof *contrail_rings);
    memset(contrail_recorder.names, 0, count * sizeof *contrail_recorder.names);
    memset(is_taken, 0, sizeof is_taken);
    contrail_recorder.rings_in_use = 0;
    contrail_posix_thread = (struct contrail_posix_thread){.idle = {NO_RING, NO_RING, NO_RING}};
}
