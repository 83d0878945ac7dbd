/* Figures, names and causes in words. All results are new strings, with names not yet escaped. */
#ifndef CONTRAIL_ANALYSIS_TABLES_WORDING_H
#define CONTRAIL_ANALYSIS_TABLES_WORDING_H

#include "analysis/tables/figures.h"

/* With three significant digits, or with all. NO_VALUE gives "-". */
char *describe_value(int64_t value, enum unit unit);
char *describe_exactly(int64_t value, enum unit unit);

/* The value, or else its bounds: ">= 208 B", "1.20 .. 88.9 ms". */
char *describe_estimate(const struct estimate *estimate, enum unit unit, enum statistic statistic);
char *describe_range(int64_t low, int64_t high, enum unit unit, bool is_exact);

/* In seconds, as --begin takes them. The second says which recording, if there are several. */
char *describe_seconds(const struct figures *figures, const struct recording_span *span,
                       int64_t time_ns);
char *describe_time(const struct figures *figures, const struct recording_span *span,
                    int64_t time_ns);

/* The machine and the boot, as far as there are several. NULL if there is only one. */
char *describe_origin(const struct figures *figures, const struct traced_machine *machine,
                      const struct recording_span *span);

/* The chosen times and any filter, as a sentence. */
char *describe_span(const struct figures *figures);

/* Why the estimate is not exact, and what would decide it. The row may be NULL. */
char *describe_doubt(const struct figures *figures, const struct row *row,
                     const struct column *column, const struct estimate *estimate);

/* Linux's ids read best in decimal, and addresses and RTEMS's ids in hexadecimal. */
char *describe_id(uint64_t id);

/* Each gives its name, or else its id. */
char *describe_thread(const struct thread *thread);
char *describe_interrupt(const struct interrupt *interrupt);
char *describe_function(const struct function *function);
char *describe_object(const struct object *object);
char *describe_wait(const char *reason, const struct object *object);

/* `whose` is the thread whose time this is, or NULL. */
char *describe_cause(const struct cause *cause, const struct thread *whose);

/* Adds a line for each of the larger causes. */
void describe_causes(GPtrArray *lines, const struct figures *figures,
                     const struct instance *instance);

#endif
