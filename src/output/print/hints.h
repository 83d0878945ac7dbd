/* Prints fields as their hints ask: by a printer plugin, or else by a format string. */
#ifndef CONTRAIL_OUTPUT_PRINT_HINTS_H
#define CONTRAIL_OUTPUT_PRINT_HINTS_H

#include "base/report.h"
#include "output/print/print_plan.h"

/* `plugin_paths` ends with NULL, or is NULL. Faulty formats go to the report. */
struct hinter *hinter_create(char *const *plugin_paths, struct report *report, GError **error);
void hinter_destroy(struct hinter *hinter);
DEFINE_AUTO(hinter)

/* Makes the style follow hints. The hinter must outlive the style's plans. */
void hinter_attach(struct hinter *hinter, struct print_style *style);

/* For format strings. */

/* The `printer_context` of a style. */
struct hint_scope {
    struct hinter *hinter;
    const struct field *unhinted; /* Gets its usual text. */
    uint64_t repeats;             /* How often the formats around it may print a field. */
};

/* Warns once for each format, however many threads and classes have it. */
void hinter_warn(struct hinter *hinter, const struct event_plan *event, const char *format,
                 const char *problem);

#endif
