/* The files that a link loads, as the linker itself lists them. */
#ifndef CONTRAIL_LINK_DRIVER_INPUTS_H
#define CONTRAIL_LINK_DRIVER_INPUTS_H

#include "link/driver/command.h"
#include "link/elf/archive.h"
#include "link/elf/debug_info.h"
#include "link/elf/object_edit.h"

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
    const char *copy; /* Its path, or NULL. */
};

enum unit_kind {
    UNIT_OBJECT,
    UNIT_SHARED,
    UNIT_LTO,
};

/* A file that is not an archive, or a member that was loaded. */
struct input_unit {
    enum unit_kind kind;
    struct input_file *file;
    struct archive_member *member; /* Or NULL. */
    char *label;                   /* main.o, or libcontrol.a(filter.o) */
    struct elf_object *object;     /* NULL for Clang's bitcode. */
    const char *source;            /* The name of its source file, or "". */
    bool is_recorder;
    struct object_edit *edit;      /* Of an object. */
    struct debug_info *debug_info; /* NULL until it is asked for. */
};

struct inputs {
    GPtrArray *files;
    GPtrArray *units; /* In the order of loading. */
    GHashTable *files_by_path;
    GHashTable *thin_archives; /* By the canonical paths of their members. */
    bool has_script;
};

/* The option that makes a linker print its list. */
#define LIST_INPUTS "-Wl,-t,-t"

/* `linked` has the names of the output's symbols, to tell members of the same name apart. */
struct inputs *inputs_create(const struct link_command *command, const char *list,
                             GHashTable *linked, GError **error);
void inputs_destroy(struct inputs *inputs);
DEFINE_AUTO(inputs)

/* Splits a line of the list in place. Returns false if it names no file. */
bool inputs_split_line(char *line, const char **path, const char **member);

/* For a unit that has an object. */
struct debug_info *unit_debug_info(struct input_unit *unit);

#endif
