/* The tables as JSON. docs/timing.md lists the keys. */
#ifndef CONTRAIL_ANALYSIS_TABLES_JSON_H
#define CONTRAIL_ANALYSIS_TABLES_JSON_H

#include "analysis/tables/figures.h"
#include "base/json_writer.h"

/* Adds its members to an object that has been opened, with a line for each row. */
void figures_add_json(const struct figures *figures, struct output *output);

/* The same, of the given rows of each table. Threads' rows past a limit lack their causes. */
void figures_add_json_of(const struct figures *figures, GPtrArray *const *rows,
                         unsigned explained_threads, struct output *output);

/* Adds one row in full to an array that has been opened. */
void row_add_json(const struct figures *figures, const struct row *row, struct text_buffer *json);

/* Adds "spans" and "filter", which say what was judged. */
void figures_add_json_span(const struct figures *figures, struct text_buffer *json);

/* A statistic's key in a distribution's object, such as "max_ns". */
const char *statistic_key(const struct column *column, enum statistic statistic);

/* NO_VALUE and UNBOUNDED are null. */
void json_add_amount(struct text_buffer *json, const char *key, int64_t value, enum unit unit);

/* These add nothing for NULL. */
void json_add_thread(struct text_buffer *json, const char *key, const struct thread *thread);
void json_add_object_waited_for(struct text_buffer *json, const struct object *object);
void json_add_causes(struct text_buffer *json, const char *key, const GArray *causes);

#endif
