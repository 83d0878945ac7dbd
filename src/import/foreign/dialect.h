/* Another tracer's CTF that takes more than a spelling (vocab/binding.c) to be understood. */
#ifndef CONTRAIL_IMPORT_FOREIGN_DIALECT_H
#define CONTRAIL_IMPORT_FOREIGN_DIALECT_H

#include "ctf/decode/event.h"
#include "vocab/writer.h"

struct foreign_dialect {
    bool (*recognises)(const struct schema *schema);
    /* Optional: whether the analysis can do without the translation. */
    bool (*is_readable_as_is)(const struct schema *schema);

    /* Fills in the target's `env` and `wait_reasons`, and returns the state. */
    void *(*create)(const struct schema *schema, struct vocab_target *target);
    void (*destroy)(void *state);
    /* Works out what a class means. The result is for g_free(). */
    void *(*bind)(const struct event_plan *plan);
    /* Returns false to have the event kept as it is, too. */
    bool (*translate)(void *state, const void *meaning, const struct event *event,
                      struct moment moment);

    void (*forget)(void *state); /* At a gap. Optional. */
    /* Optional: whether the target must have booted again. It is asked before each translation. */
    bool (*shows_restart)(void *state, const void *meaning, const struct event *event);

    /* Names of payload fields that stand in for the headers', where a class has them. Or NULL. */
    const char *cpu_field;
    const char *time_field;
};

extern const struct foreign_dialect perf_dialect;
extern const struct foreign_dialect zephyr_dialect;

/* A label with the text that it was made from, so that an unchanged name costs one comparison. */
struct cached_label {
    struct thread_label label;
    uint64_t length;
    char text[THREAD_NAME_SIZE];
};

/* Returns whether it changed. */
static inline bool cached_label_update(struct cached_label *cached, int32_t id, const char *text,
                                       uint64_t length)
{
    length = MIN(length, sizeof cached->text - 1);
    if (G_LIKELY(cached->label.name_size && cached->label.tid == id && cached->length == length &&
                 memcmp(cached->text, text, length) == 0))
        return false;
    memcpy(cached->text, text, length);
    cached->text[length] = '\0';
    cached->length = length;
    thread_label_set(&cached->label, id, cached->text);
    return true;
}

#endif
