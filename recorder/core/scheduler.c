/* The scheduler's events. */
#include <contrail/scheduler.h>

#include "core.h"

CONTRAIL_DEFINE(thread_switch);
CONTRAIL_DEFINE(thread_wake);
CONTRAIL_DEFINE(thread_priority);
CONTRAIL_DEFINE(thread_migrate);
CONTRAIL_DEFINE(thread_stack);
CONTRAIL_DEFINE(lock_wait);
CONTRAIL_DEFINE(period_release);
CONTRAIL_DEFINE(period_miss);
CONTRAIL_DEFINE(interrupt_entry);
CONTRAIL_DEFINE(interrupt_exit);
CONTRAIL_DEFINE(object_load);
CONTRAIL_DEFINE(object_unload);
CONTRAIL_DEFINE(fatal_error);

#define PRIVATE_EVENT(name, ...)                                                                   \
    CONTRAIL_LOCAL_(name, record_##name, #name, CONTRAIL_KIND_SYSTEM, 0, "", __VA_ARGS__)

PRIVATE_EVENT(thread_create, CONTRAIL_U32(thread), CONTRAIL_I16(priority), CONTRAIL_STRING(name));
PRIVATE_EVENT(thread_name, CONTRAIL_U32(thread), CONTRAIL_I16(priority), CONTRAIL_STRING(name));
PRIVATE_EVENT(thread_end, CONTRAIL_U32(thread));
PRIVATE_EVENT(lock_name, CONTRAIL_U32(lock), CONTRAIL_STRING(name));
PRIVATE_EVENT(interrupt_name, CONTRAIL_U32(number), CONTRAIL_STRING(name));

/* The slot that has this name, else an unused one, else that of the oldest ended thread. */
static struct contrail_name_slot *find_slot(enum contrail_name_kind kind, uint32_t id)
{
    struct contrail_name_slot *ended = NULL;
    if (contrail_has_recovered()) /* The names are the last boot's. */
        return NULL;
    for (uint32_t i = 0; i < contrail_recorder.anchor.name_count; i++) {
        struct contrail_name_slot *slot = &contrail_recorder.names[i];
        const struct contrail_name *name = &slot->name;
        if (name->kind == CONTRAIL_NAME_UNUSED || (name->kind == kind && name->id == id))
            return slot;
        if (name->kind == CONTRAIL_NAME_ENDED_THREAD &&
            (!ended || name->since_cycles < ended->name.since_cycles))
            ended = slot;
    }
    return ended;
}

static void remember(enum contrail_name_kind kind, uint32_t id, int16_t priority, const char *text)
{
    struct contrail_name_slot *slot = find_slot(kind, id);
    if (!slot)
        return;
    struct contrail_name name;
    contrail_name_init(&name, kind, id, text);
    name.priority = priority;
    contrail_name_store(slot, &name);
}

static void remember_thread(uint32_t thread, int16_t priority, const char *name)
{
    remember(CONTRAIL_NAME_THREAD, thread, priority, name);
    if (contrail_hooks())
        contrail_hooks()->judge_thread(thread);
}

void contrail_thread_create(uint32_t thread, int16_t priority, const char *name)
{
    record_thread_create(thread, priority, name);
    remember_thread(thread, priority, name);
}

void contrail_thread_name(uint32_t thread, int16_t priority, const char *name)
{
    record_thread_name(thread, priority, name);
    remember_thread(thread, priority, name);
}

void contrail_thread_end(uint32_t thread)
{
    record_thread_end(thread);
    struct contrail_name_slot *slot = find_slot(CONTRAIL_NAME_THREAD, thread);
    if (!slot || slot->name.kind != CONTRAIL_NAME_THREAD)
        return;
    struct contrail_name name;
    contrail_copy(&name, &slot->name, sizeof name);
    name.kind = CONTRAIL_NAME_ENDED_THREAD;
    contrail_name_store(slot, &name);
}

void contrail_lock_name(uint32_t lock, const char *name)
{
    record_lock_name(lock, name);
    remember(CONTRAIL_NAME_LOCK, lock, 0, name);
}

void contrail_interrupt_name(uint32_t interrupt, const char *name)
{
    record_interrupt_name(interrupt, name);
    remember(CONTRAIL_NAME_INTERRUPT, interrupt, 0, name);
}
