/* Reads the rows of a saved `stats --json`. */
#ifndef CONTRAIL_ANALYSIS_TABLES_SAVED_ROWS_H
#define CONTRAIL_ANALYSIS_TABLES_SAVED_ROWS_H

#include "analysis/tables/table.h"

#include <inttypes.h>
#include <json.h>
#include <math.h>

/* NULL if there is none, or no object. */
static inline struct json_object *saved_member(const struct json_object *object, const char *key)
{
    struct json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

/* 0 if it is no array. */
static inline size_t saved_length(const struct json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* NULL if there is none. */
static inline struct json_object *saved_element(const struct json_object *array, size_t index)
{
    return index < saved_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

/* NULL if there is none, or it is no string. */
static inline const char *saved_text(const struct json_object *object, const char *key)
{
    struct json_object *value = saved_member(object, key);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

/* Never negative. */
static inline int64_t saved_count(const struct json_object *object, const char *key)
{
    return MAX(json_object_get_int64(saved_member(object, key)), 0);
}

/* Null gives NO_VALUE. */
static inline int64_t saved_amount(const struct json_object *value, enum unit unit)
{
    if (!value || unit != UNIT_SHARE)
        return value ? json_object_get_int64(value) : NO_VALUE;
    double share = json_object_get_double(value) * WHOLE_SHARE / 100;
    return fabs(share) < 0x1p62 ? llround(share) : NO_VALUE;
}

/* Ids and addresses move from build to build, so they serve only for want of a name. */
static inline char *saved_row_name(const struct json_object *row)
{
    const char *name = json_object_get_string(saved_member(row, "name"));
    struct json_object *id = saved_member(row, saved_member(row, "address") ? "address" : "id");
    return name ? g_strdup(name) : g_strdup_printf("0x%" PRIx64, json_object_get_uint64(id));
}

/* The name by which baselines and pools know the row. */
static inline char *saved_row_label(const struct subject *subject, const struct json_object *row)
{
    return subject->name_saved_row ? subject->name_saved_row(row) : saved_row_name(row);
}

#endif
