#include "import/recorder/translate/names.h"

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
    bool is_thread = key >> 32 == CONTRAIL_NAME_THREAD;
    int32_t tid = is_thread ? to_tid(names->system, (uint32_t)key) : (int32_t)key;
    thread_label_set(&named->label, tid, is_thread && tid == TID_IDLE ? "idle" : "");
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
