#include "analysis/tables/patterns.h"

#include "base/id_map.h"
#include "os/glob.h"

struct pattern {
    const char *text;
    void *value;
    const struct pattern *next_of_prefix;
    const struct pattern *next_of_id;
};

/* Patterns are listed under a hash of all that comes before their first wildcard. */
struct patterns {
    GPtrArray *all;
    struct id_map by_prefix;
    struct id_map by_id;
};

static inline uint64_t extend_hash(uint64_t hash, char character)
{
    return (hash + (uint8_t)character + 1) * UINT64_C(0x100000001b3);
}

struct patterns *patterns_create(void)
{
    struct patterns *patterns = g_new0(struct patterns, 1);
    patterns->all = g_ptr_array_new_with_free_func(g_free);
    return patterns;
}

void patterns_destroy(struct patterns *patterns)
{
    g_ptr_array_unref(patterns->all);
    id_map_clear(&patterns->by_prefix);
    id_map_clear(&patterns->by_id);
    g_free(patterns);
}

void patterns_add(struct patterns *patterns, const char *text, void *value)
{
    uint64_t hash = 0;
    for (const char *at = text; !strchr("*?[\\", *at); at++)
        hash = extend_hash(hash, *at);
    struct pattern *pattern = g_new(struct pattern, 1);
    *pattern = (struct pattern){text, value, id_map_find(&patterns->by_prefix, hash), NULL};
    g_ptr_array_add(patterns->all, pattern);
    id_map_set(&patterns->by_prefix, hash, pattern);

    char *end;
    uint64_t id = g_ascii_strtoull(text, &end, g_ascii_strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (g_ascii_isdigit(*text) && !*end) {
        pattern->next_of_id = id_map_find(&patterns->by_id, id);
        id_map_set(&patterns->by_id, id, pattern);
    }
}

void patterns_find_name(const struct patterns *patterns, const char *name, GPtrArray *found)
{
    uint64_t hash = 0;
    for (const char *at = name;; hash = extend_hash(hash, *at++)) {
        for (const struct pattern *pattern = id_map_find(&patterns->by_prefix, hash); pattern;
             pattern = pattern->next_of_prefix) {
            if (glob_matches(pattern->text, name))
                g_ptr_array_add(found, pattern->value);
        }
        if (!*at)
            return;
    }
}

void patterns_find_id(const struct patterns *patterns, uint64_t id, GPtrArray *found)
{
    for (const struct pattern *pattern = id_map_find(&patterns->by_id, id); pattern;
         pattern = pattern->next_of_id)
        g_ptr_array_add(found, pattern->value);
}
