/* Prints fields as their hints ask: by a printer plugin, or else by a format string. */
#ifndef CONTRAIL_OUTPUT_PRINT_HINTS_H
#define CONTRAIL_OUTPUT_PRINT_HINTS_H

#include "base/report.h"
#include "output/print/print_style.h"

/* `plugin_paths` ends with NULL, or is NULL. Faulty formats go to the report. */
struct hinter *hinter_create(char *const *plugin_paths, struct report *report, GError **error);
void hinter_destroy(struct hinter *hinter);
DEFINE_AUTO(hinter)

/* Makes the style follow hints. The hinter must outlive the style's plans. */
void hinter_attach(struct hinter *hinter, struct print_style *style);

#endif
