/*
 * Which object lies where, in each address space, by LTTng's load and unload events. It knows the
 * moment of the last event that it was given.
 */
#ifndef CONTRAIL_SYMBOLS_LOAD_MAP_H
#define CONTRAIL_SYMBOLS_LOAD_MAP_H

#include "base/report.h"
#include "ctf/decode/event.h"
#include "symbols/symbols.h"

/* All is borrowed. */
struct load_map_options {
    /* Stands for the object of the same file name, and for addresses in no object. Optional. */
    struct symbols *executable;
    const char *executable_path;
    bool opens_objects;  /* Read the other files that the events name, */
    const char *sysroot; /* below this directory, if it is not NULL. */
};

struct load_map *load_map_create(const struct load_map_options *options, struct report *report);
void load_map_destroy(struct load_map *map);
DEFINE_AUTO(load_map)

/* Whether the map needs to see every event from the start of the trace. */
bool load_map_follows_events(const struct load_map *map);

/* Whether a trace of this schema may tell of loaded objects. */
bool load_map_is_declared_in(const struct schema *schema);

bool load_map_is_changed_by(struct load_map *map, const struct event *event);
void load_map_apply(struct load_map *map, const struct event *event);

/* As symbols_describe(), in the address space of the event. */
const char *load_map_describe(struct load_map *map, const struct event *event, uint64_t address);

struct address_space {
    const struct boot *boot;
    int64_t process;
};

static inline bool address_space_equals(const struct address_space *left,
                                        const struct address_space *right)
{
    return left->boot == right->boot && left->process == right->process;
}

/* Where the events of a class name their process. */
struct process_source {
    const struct field *field; /* Or NULL, if it is always */
    int64_t process;           /* this one. */
};

struct process_source process_source_of(const struct event_plan *plan);

static inline struct address_space address_space_of(const struct event *event,
                                                    const struct process_source *source)
{
    return (struct address_space){event->packet->origin->boot,
                                  source->field ? event_value(event, source->field)->i
                                                : source->process};
}

/* Between calls to load_map_apply(), any thread may call these two at any time. */
const char *load_map_describe_in(struct load_map *map, struct address_space space,
                                 uint64_t address);
/* It rises with each change, and is 0 while no address can be described. */
uint64_t load_map_revision(const struct load_map *map);

#endif
