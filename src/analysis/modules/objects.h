/* The rows of the kernel's locks and queues, and what gaps leave known of each. */
#ifndef CONTRAIL_ANALYSIS_MODULES_OBJECTS_H
#define CONTRAIL_ANALYSIS_MODULES_OBJECTS_H

#include "analysis/modules/subjects.h"

/* The first member of the module's part. An id has a row for each name that it has had. */
struct kernel_object {
    struct row *row;
    uint64_t id;
    char *name;       /* Empty if it is not known. */
    int64_t doubt_ns; /* What happened to it since then is not known. Or NO_TIME. */
    bool is_listed;
};

/* The first member of the module's state. */
struct kernel_objects {
    struct analysis analysis;
    /* A gap begins at that time. It may move `doubt_ns` back to the start of what it cuts short. */
    void (*forget)(struct kernel_objects *self, struct kernel_object *object, int64_t time_ns);

    /* The rest is private, and of the recording in hand. */
    struct id_map latest;
    GHashTable *by_id_and_name;
    GPtrArray *known; /* Those that the next gap has to visit. */
    int64_t first_gap_ns;
    unsigned first_row;
};

void objects_init(struct kernel_objects *self);
void objects_deinit(struct analysis *analysis);
void objects_deinit_part(struct analysis *analysis, void *part);

/* For the module's observer, also before --begin. */
void objects_begin_recording(struct observer *observer, const struct recording_span *span);
void objects_begin_gap(struct observer *observer, const struct gap *gap);

#define OBJECT_TOPICS (TOPIC_BIT(recording_found) | TOPIC_BIT(gap_begun) | TOPIC_BIT(kernel_event))

/* Returns the module's part. */
void *objects_find(struct kernel_objects *self, uint64_t id, const char *name, size_t length);
void *objects_find_in_event(struct kernel_objects *self, const struct kernel_event *event,
                            unsigned id_field, unsigned name_field);

/* An event has shown its state, which holds until the next gap. */
void objects_mark_known(struct kernel_objects *self, struct kernel_object *object);

/* Calls the function for each of the recording in hand. */
void objects_visit(struct kernel_objects *self,
                   void (*visit)(struct kernel_objects *self, struct kernel_object *object));

/* Allows for instances that lie between these times and were not seen. */
void objects_allow_unseen(const struct analysis *analysis, struct distribution **cell,
                          int64_t begin_ns, int64_t end_ns, const char *cause);

void objects_identify(struct row *row);

static inline int64_t objects_clear_ns(const struct recording_span *span)
{
    return span->gaps[ASPECT_OBJECTS].clear_ns;
}

#endif
