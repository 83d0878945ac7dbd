#include "analysis/tables/snapshot.h"

#include "analysis/tables/saved_rows.h"
#include "base/error.h"
#include "os/file.h"
#include "os/text_file.h"

#define MAX_FILE_SIZE (256 << 20)
#define SNIFFED_SIZE 64

bool snapshot_is_saved_at(const char *path)
{
    if (g_str_has_suffix(path, ".json"))
        return true;
    char start[SNIFFED_SIZE];
    size_t size = file_peek(path, start, sizeof start);
    for (size_t i = 0; i < size; i++) {
        char byte = start[i];
        if (!strchr(" \t\r\n\xef\xbb\xbf\xfe\xff", byte)) /* A zero byte is skipped too. */
            return byte == '{';
    }
    return false;
}

/* Has no root unless the text is one JSON value. Sets `*end` to where reading stopped. */
static struct snapshot *parse(const char *text, const char **end)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    struct json_tokener *tokener = json_tokener_new();
    snapshot->root = json_tokener_parse_ex(tokener, text, -1);
    *end = text + json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);
    if (**end)
        g_clear_pointer(&snapshot->root, json_object_put);
    return snapshot;
}

struct snapshot *snapshot_create(const char *json)
{
    return parse(json, &(const char *){NULL});
}

struct snapshot *snapshot_create_from_file(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MAX_FILE_SIZE, error);
    if (!text)
        return NULL;
    const char *end;
    AUTO(snapshot) snapshot = parse(text, &end);
    if (*end) {
        unsigned line = 1;
        for (const char *at = text; at < end; at++)
            line += *at == '\n';
        error_set(error, ERROR_INVALID,
                  "%s:%u: expected the output of one 'contrail stats --json', and nothing else",
                  path, line);
        return NULL;
    }
    if (!json_object_is_type(saved_member(snapshot->root, "unknown"), json_type_array)) {
        error_set(error, ERROR_INVALID, "%s is not the whole output of 'contrail stats --json'",
                  path);
        return NULL;
    }
    return g_steal_pointer(&snapshot);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    json_object_put(snapshot->root);
    g_free(snapshot);
}
