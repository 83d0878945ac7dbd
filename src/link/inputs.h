/* The files that a link loads, as the linker itself lists them, and copies to link instead. */
#ifndef CONTRAIL_LINK_INPUTS_H
#define CONTRAIL_LINK_INPUTS_H

#include "link/archive.h"
#include "link/object.h"
#include "link/workshop.h"

/* An object, archive or shared library. */
struct input_file {
    char *path; /* As the linker has it. */
    char *canonical;
    GBytes *bytes;
    struct archive *archive; /* Or NULL. */
    GHashTable *members;     /* By name, a GSList of those not yet loaded. */
    bool is_named;           /* By the command, not by the driver or a script. */
    bool is_fixed;           /* The linker will not take a copy instead. */
    bool holds_recorder;
    bool is_copied;
    const char *copy; /* Its path, or NULL. */
};

enum unit_kind {
    UNIT_OBJECT,
    UNIT_SHARED,
    UNIT_LTO,
};

/* A file that is not an archive, or a member that was loaded. */
struct unit {
    enum unit_kind kind;
    struct input_file *file;
    struct archive_member *member; /* Or NULL. */
    char *label;                   /* main.o, or libcontrol.a(filter.o) */
    struct object *object;         /* NULL for Clang's bitcode. */
    const char *source;            /* The name of its source file, or "". */
    bool is_recorder;
};

struct inputs {
    GPtrArray *files;
    GPtrArray *units; /* In the order of loading. */
    GHashTable *files_by_path;
    GHashTable *thin_archives; /* By the canonical paths of their members. */
};

/* The option that makes a linker print its list. */
#define LIST_INPUTS "-Wl,-t,-t"

/* `linked` has the names of the output's symbols, to tell members of the same name apart. */
struct inputs *inputs_create(const struct link_command *command, const char *list,
                             GHashTable *linked, GError **error);
void inputs_destroy(struct inputs *inputs);
DEFINE_AUTO(inputs)

/*
 * Writes a copy of each file whose objects have changes, and adds the words of a command that uses
 * them. `*needs_check` says whether the linker must find some by searching.
 */
bool inputs_substitute(struct inputs *inputs, struct workshop *workshop, GPtrArray *words,
                       bool *needs_check, GError **error);

/* Given the list from a link with the copies, marks the originals in it. Returns how many. */
size_t inputs_mark_fixed(struct inputs *inputs, const char *list);

#endif
