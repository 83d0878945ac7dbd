/* The tracker's life, its observers, and what they may ask it. */
#include "analysis/tracking.h"

static void interrupt_destroy(struct interrupt *interrupt)
{
    g_free(interrupt->name);
    g_free(interrupt);
}

static void function_destroy(struct function *function)
{
    g_free(function->name);
    g_free(function);
}

static void object_destroy(struct object *object)
{
    g_free(object->name);
    g_free(object);
}

struct tracker *tracker_create(struct filter *filter, struct load_map *load_map)
{
    struct tracker *tracker = g_new(struct tracker, 1);
    *tracker = (struct tracker){
        .filter = filter,
        .is_filtering = !filter_is_empty(filter),
        .load_map = load_map,
        .damage = g_array_new(false, false, sizeof(struct damage)),
        .early_losses = g_array_new(false, false, sizeof(struct loss)),
        .meanings = g_ptr_array_new_with_free_func(g_free),
        .threads = g_ptr_array_new_with_free_func((GDestroyNotify)thread_destroy),
        .watched = g_ptr_array_new(),
        .cpus = g_ptr_array_new_with_free_func(g_free),
        .interrupts = g_ptr_array_new_with_free_func((GDestroyNotify)interrupt_destroy),
        .functions = g_ptr_array_new_with_free_func((GDestroyNotify)function_destroy),
        .objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_destroy),
    };
    return tracker;
}

void tracker_destroy(struct tracker *tracker)
{
    g_array_unref(tracker->damage);
    g_array_unref(tracker->early_losses);
    g_ptr_array_unref(tracker->meanings);
    g_ptr_array_unref(tracker->threads);
    g_ptr_array_unref(tracker->watched);
    g_ptr_array_unref(tracker->cpus);
    g_ptr_array_unref(tracker->interrupts);
    g_ptr_array_unref(tracker->functions);
    g_ptr_array_unref(tracker->objects);
    id_map_clear(&tracker->threads_by_id);
    id_map_clear(&tracker->cpus_by_id);
    id_map_clear(&tracker->interrupts_by_id);
    id_map_clear(&tracker->functions_by_id);
    id_map_clear(&tracker->objects_by_id);
    g_free(tracker);
}

bool tracker_needs_values(G_GNUC_UNUSED void *context, const struct event_plan *plan)
{
    struct meaning meaning;
    meaning_init(&meaning, plan);
    if (meaning.verb == VERB_STACK_ROOM)
        return meaning.parts[PART_NUMBER] != NULL;
    return meaning.parts[PART_VTID] ||
           (meaning.verb != VERB_NONE && meaning.verb != VERB_SYSTEM_CALL &&
            meaning.verb != VERB_SYSTEM_RETURN);
}

static enum verb verb_of(const struct event_plan *plan)
{
    struct meaning meaning;
    meaning_init(&meaning, plan);
    return meaning.verb;
}

bool tracker_finds_routine(const struct event_plan *plan)
{
    return verb_of(plan) < VERB_NONE;
}

bool tracker_retells(const struct event_plan *plan)
{
    return verb_of(plan) != VERB_NONE && verb_of(plan) != VERB_LOAD;
}

bool tracker_finds_counter(const struct event_plan *plan)
{
    return verb_of(plan) == VERB_COUNTER;
}

void tracker_add_observer(struct tracker *tracker, struct observer *observer)
{
    g_assert(tracker->observer_count < MAX_OBSERVERS);
    tracker->observers[tracker->observer_count++] = observer;
    tracker->wants_any_event |= observer->any_event != NULL;
}

void tracker_add_observer_of_locks(struct tracker *tracker, struct observer *observer)
{
    g_assert(!tracker->observer_of_locks);
    tracker->observer_of_locks = observer;
}

const GPtrArray *tracker_threads(const struct tracker *tracker)
{
    return tracker->threads;
}

const GPtrArray *tracker_cpus(const struct tracker *tracker)
{
    return tracker->cpus;
}

const GPtrArray *tracker_interrupts(const struct tracker *tracker)
{
    return tracker->interrupts;
}

unsigned tracker_evidence(const struct tracker *tracker)
{
    return tracker->evidence;
}

bool tracker_is_stock_rtems(const struct tracker *tracker)
{
    return tracker->is_stock_rtems;
}

int64_t tracker_now_ns(const struct tracker *tracker)
{
    return tracker->now_ns;
}

int64_t tracker_clear_ns(const struct tracker *tracker)
{
    return tracker->clear_ns;
}

void tracker_list_listeners(struct tracker *tracker)
{
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++) {
        struct observer **listener = tracker->listeners[topic];
        for (unsigned i = 0; i < tracker->observer_count && tracker->is_in_window; i++) {
            any_function function;
            memcpy(&function, (char *)tracker->observers[i] + topic * sizeof function,
                   sizeof function);
            if (function)
                *listener++ = tracker->observers[i];
        }
        *listener = NULL;
    }
}

void tracker_admit_observer_of_locks(struct tracker *tracker)
{
    tracker_add_observer(tracker, g_steal_pointer(&tracker->observer_of_locks));
    tracker_list_listeners(tracker);
}
