/* Printer plugins. They come from the installation or from the user, never from a trace. */
#ifndef CONTRAIL_OUTPUT_PRINT_PLUGINS_H
#define CONTRAIL_OUTPUT_PRINT_PLUGINS_H

#include "base/report.h"
#include "output/print/print_plan.h"

struct plugins *plugins_create(struct report *report);
void plugins_destroy(struct plugins *plugins);

/* Loads a shared object, or each one in a directory. Of two printers of a name, the first wins. */
bool plugins_load(struct plugins *plugins, const char *path, GError **error);

/*
 * The first of the field's `printers` that is present and accepts its type, or NULL. Any thread may
 * ask. The installed plugins are loaded when first needed.
 */
struct field_printer *plugins_find_printer(struct plugins *plugins, const struct field *field);

#endif
