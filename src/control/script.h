/* Statements for the maps, from options and files, each with where it came from. */
#ifndef CONTRAIL_CONTROL_SCRIPT_H
#define CONTRAIL_CONTROL_SCRIPT_H

#include "base/auto.h"

#include <glib.h>
#include <maps/syntax/syntax.h>

struct script_statement {
    char *text;
    char *origin; /* Such as "maps.txt: line 3", or NULL for the command line. */
    struct contrail_statement parsed;
};

struct script {
    GPtrArray *statements;
};

struct script *script_create(void);
void script_destroy(struct script *script);
DEFINE_AUTO(script)

/* These check the syntax. `origin` may be NULL. The path "-" is standard input. */
bool script_add_text(struct script *script, const char *text, const char *origin, GError **error);
bool script_add_file(struct script *script, const char *path, GError **error);

/* Checks it as a target would that starts with it. */
bool script_check(const struct script *script, const struct contrail_catalogue *catalogue,
                  const struct contrail_limits *limits, GError **error);

/* Reports what is wrong with a statement, and returns false. */
bool script_refuse(const struct script_statement *statement,
                   const struct contrail_syntax_error *cause, GError **error);

/* Appends a name, in quotes if it is no plain word. */
void script_append_name(GString *text, const char *name, size_t size, bool must_quote);

#endif
