/* Reads the rows of a saved `stats --json`. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SAVED_ROWS_H
#define CONTRAIL_ANALYSIS_TABLES_SAVED_ROWS_H

#include <glib.h>
#include <inttypes.h>
#include <json-c/json.h>

/* NULL if there is none, or no object. */
static inline struct json_object *saved_member(const struct json_object *object, const char *key)
{
    struct json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

/* Ids and addresses move from build to build, so they serve only for want of a name. */
static inline char *saved_row_name(const struct json_object *row)
{
    const char *name = json_object_get_string(saved_member(row, "name"));
    struct json_object *id = saved_member(row, saved_member(row, "address") ? "address" : "id");
    return name ? g_strdup(name) : g_strdup_printf("0x%" PRIx64, json_object_get_uint64(id));
}

#endif
