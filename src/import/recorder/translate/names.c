#include "import/recorder/translate/names.h"

void names_init(struct names *names, const struct system *system)
{
    *names = (struct names){.system = system};
}

void names_deinit(struct names *names)
{
    id_map_free_values(&names->all);
}

/* Viewers hide negative ids, which a thread's address may well be. */
static int32_t to_tid(const struct system *system, uint32_t id)
{
    if (id == CONTRAIL_NO_THREAD)
        return TID_UNKNOWN;
    return system->is_idle(id) ? TID_IDLE : (int32_t)(id & INT32_MAX);
}

struct named *names_add(struct names *names, uint64_t key)
{
    struct named *named = g_new0(struct named, 1);
    bool is_thread = key >> 32 == CONTRAIL_NAME_THREAD;
    int32_t tid = is_thread ? to_tid(names->system, (uint32_t)key) : (int32_t)key;
    thread_label_set(&named->label, tid, is_thread && tid == TID_IDLE ? "idle" : "");
    id_map_set(&names->all, key, named);
    return named;
}

bool named_set(struct named *named, const char *text, uint64_t cycles)
{
    struct thread_label before = named->label;
    thread_label_set(&named->label, before.tid, text);
    named->since_cycles = cycles;
    named->is_known = true;
    return strcmp(before.name, named->label.name) != 0;
}
