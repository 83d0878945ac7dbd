/* The names of semaphores, queues and other objects, of every API. */
#include "port.h"

#include <rtems/score/apimutex.h>
#include <rtems/score/threadqimpl.h>

/* Objects never give their name slots back, so they get only a share of them. */
#define KNOWN_OBJECT_COUNT MAX(CONTRAIL_RTEMS_NAME_COUNT / 2, 1)
#define MAX_PROBES 8

WRAP(_Objects_Allocate);
WRAP(_RTEMS_Unlock_allocator);

/* The same event as contrail_lock_name() records, for an object that gets no slot. */
CONTRAIL_LOCAL_(lock_name, record_lock_name, "lock_name", CONTRAIL_KIND_SYSTEM, 0, "",
                CONTRAIL_U32(lock), CONTRAIL_STRING(name));

struct object {
    uint32_t id; /* Or the address, if it has none. */
    Objects_Name name;
    bool has_string_name;
};

static struct known_object {
    uint32_t id;
    uint32_t name_hash;
} known_objects[KNOWN_OBJECT_COUNT];

struct thread_hint contrail_rtems_next_name;

static struct object object_of(const Objects_Control *object)
{
    return (struct object){object->id, object->name,
                           _Objects_Get_API(object->id) == OBJECTS_POSIX_API};
}

/* 0 for no name. */
static uint32_t hash_name(const struct object *object)
{
    if (!object->has_string_name)
        return object->name.name_u32;
    uint32_t hash = 0;
    for (const char *text = object->name.name_p; text && *text; text++)
        hash = hash * 31 + (uint8_t)*text;
    return hash;
}

/* The object's entry, else a free one, else NULL. */
static struct known_object *find_entry(uint32_t id)
{
    uint32_t first = id * 0x9e3779b1u >> 16;
    for (uint32_t i = 0; i < MAX_PROBES; i++) {
        struct known_object *entry = &known_objects[(first + i) % KNOWN_OBJECT_COUNT];
        uint32_t owner = CONTRAIL_LOAD(entry->id, RELAXED);
        if (owner == id || owner == 0)
            return entry;
    }
    return NULL;
}

/* `alias`, unless it is NULL, stands for the object's own name until that changes. */
static __attribute__((noinline)) void record_name(struct object object, const char *alias)
{
    char own[CONTRAIL_NAME_SIZE];
    _Objects_Name_to_string(object.name, object.has_string_name, own, sizeof own);
    rtems_interrupt_lock_context context;
    contrail_rtems_lock_names(&context);
    struct known_object *entry = find_entry(object.id);
    if (entry) {
        CONTRAIL_STORE(entry->name_hash, hash_name(&object), RELAXED);
        CONTRAIL_STORE(entry->id, object.id, RELAXED);
        contrail_lock_name(object.id, alias ? alias : own);
    } else {
        record_lock_name(object.id, alias ? alias : own);
    }
    contrail_rtems_unlock_names(&context);
}

uint32_t contrail_rtems_identify(const Thread_queue_Queue *queue)
{
    struct object object = {(uint32_t)(uintptr_t)queue, {.name_p = queue->name}, true};
    if (queue->name == _Thread_queue_Object_name)
        object = object_of(&THREAD_QUEUE_QUEUE_TO_OBJECT(queue)->Object);
    const struct known_object *entry = find_entry(object.id);
    bool is_known = entry && CONTRAIL_LOAD(entry->id, RELAXED) == object.id;
    if (hash_name(&object) != (is_known ? CONTRAIL_LOAD(entry->name_hash, RELAXED) : 0))
        record_name(object, NULL);
    return object.id;
}

/* ---- Creation: the allocator is locked from before an object has a name until after ---- */

static struct {
    const Objects_Information *information; /* NULL unless one is being created. */
    Objects_Id id;
} created;

Objects_Control *__wrap__Objects_Allocate(Objects_Information *information)
{
    Objects_Control *object = __real__Objects_Allocate(information);
    if (object && _Objects_Get_API(object->id) == OBJECTS_CLASSIC_API &&
        information != _Thread_Get_objects_information_by_id(object->id)) {
        created.information = information;
        created.id = object->id;
    }
    return object;
}

static __attribute__((noinline)) void name_created(void)
{
    const Objects_Control *object = _Objects_Get_no_protection(created.id, created.information);
    if (!object)
        return;
    created.information = NULL;
    record_name(object_of(object), contrail_rtems_hint_get(&contrail_rtems_next_name));
    contrail_rtems_record_first_hold(object);
}

void __wrap__RTEMS_Unlock_allocator(void)
{
    if (created.information)
        name_created();
    __real__RTEMS_Unlock_allocator();
}
