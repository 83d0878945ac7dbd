#include "import/recorder/names.h"

void names_init(struct names *names, const struct system *system)
{
    *names = (struct names){
        .system = system,
        .all = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
    };
}

void names_deinit(struct names *names)
{
    g_hash_table_unref(names->all);
}

/* Viewers hide negative ids, which a thread's address may well be. */
static int32_t to_tid(const struct system *system, uint32_t id)
{
    if (id == CONTRAIL_NO_THREAD)
        return TID_UNKNOWN;
    return system->is_idle(id) ? TID_IDLE : (int32_t)(id & INT32_MAX);
}

struct named *names_find_slowly(struct names *names, uint64_t key)
{
    struct named *named = g_hash_table_lookup(names->all, &key);
    if (named)
        return named;
    named = g_new0(struct named, 1);
    named->key = key;
    int32_t tid = to_tid(names->system, (uint32_t)key);
    bool is_idle = key >> 32 == CONTRAIL_NAME_THREAD && tid == TID_IDLE;
    thread_label_set(&named->label, tid, is_idle ? "idle" : "");
    g_hash_table_insert(names->all, &named->key, named);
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
