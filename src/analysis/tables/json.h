/* The tables as JSON. docs/timing.md lists the keys. */
#ifndef CONTRAIL_ANALYSIS_TABLES_JSON_H
#define CONTRAIL_ANALYSIS_TABLES_JSON_H

#include "analysis/tables/figures.h"
#include "base/json_writer.h"

/* Rises when saved JSON would pool wrongly with that of an earlier release. */
#define POOLING_VERSION 1

/*
 * Adds its members to an object that has been opened, with a line for each row. They hold all that
 * a pool needs of the run, whose name is `input`.
 */
void figures_add_json(const struct figures *figures, const char *input, struct output *output);

/* The same as one new text. */
char *figures_to_json(const struct figures *figures, const char *input);

/* Adds "spans" and "filter", which say what was judged. */
void figures_add_json_span(const struct figures *figures, struct text_buffer *json);

/* A statistic's key in a distribution's object, such as "max_ns". */
const char *statistic_key(const struct column *column, enum statistic statistic);

/* NO_VALUE and UNBOUNDED are null. */
void json_add_amount(struct text_buffer *json, const char *key, int64_t value, enum unit unit);

/* An object that is begun only if it gets a member. */
struct optional_object {
    struct text_buffer *json;
    const char *key;
    bool is_open;
};

struct text_buffer *optional_object_use(struct optional_object *object);
void optional_object_end(struct optional_object *object);

/* Adds nothing if the estimate is exact. */
void json_add_bounds(struct optional_object *bounds, const struct column *column,
                     enum statistic statistic, const struct estimate *estimate);

/* Adds a distribution's figures, and their "bounds". The estimates are by statistic. */
void json_add_statistics(struct text_buffer *json, const struct column *column,
                         const struct estimate *estimates);
void json_add_histogram(struct text_buffer *json, struct histogram histogram);

/* For a cell that is null, adds the bounds of what may have gone unseen, if anything may. */
void json_add_unseen(struct optional_object *unseen, const struct column *column,
                     const struct estimate *estimates);

/* These add nothing for NULL. */
void json_add_unknown(struct text_buffer *json, const struct subject *subject,
                      const struct column *column, const char *reason);
void json_add_thread(struct text_buffer *json, const char *key, const struct thread *thread);
void json_add_object_waited_for(struct text_buffer *json, const struct object *object);
void json_add_causes(struct text_buffer *json, const char *key, const GArray *causes);

#endif
