/* The names of threads, locks and interrupts, as they are at the time being translated. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_NAMES_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_NAMES_H

#include "base/id_map.h"
#include "import/recorder/translate/systems.h"
#include "vocab/writer.h"

#include <contrail/wire.h>

struct named {
    uint64_t since_cycles;
    struct thread_label label;
    bool is_known; /* From the target, and of a thread that has not ended. */
};

struct names {
    const struct system *system;
    struct id_map all; /* By the kind, above the id. */
};

void names_init(struct names *names, const struct system *system);
void names_deinit(struct names *names);

struct named *names_add(struct names *names, uint64_t key);

/* Makes a nameless entry if there is none. It lasts as long as `names`. */
static inline struct named *names_find(struct names *names, enum contrail_name_kind kind,
                                       uint32_t id)
{
    uint64_t key = (uint64_t)kind << 32 | id;
    struct named *named = id_map_find(&names->all, key);
    return G_LIKELY(named) ? named : names_add(names, key);
}

static inline const struct thread_label *names_thread(struct names *names, uint32_t id)
{
    return &names_find(names, CONTRAIL_NAME_THREAD, id)->label;
}

/* Returns whether the name differs from the one before. */
bool named_set(struct named *named, const char *text, uint64_t cycles);

#endif
