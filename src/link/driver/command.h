/* The user's GCC, Clang or ld command, taken apart far enough to vary it. */
#ifndef CONTRAIL_LINK_DRIVER_COMMAND_H
#define CONTRAIL_LINK_DRIVER_COMMAND_H

#include "base/auto.h"
#include "base/error.h"

enum word_role {
    ROLE_OPTION,
    ROLE_TARGET_OPTION, /* It says what code is compiled for, so ours needs it too. */
    ROLE_LIBRARY,       /* -lNAME */
    ROLE_LINKER,        /* One word of -Wl or -Xlinker. */
    ROLE_SOURCE,
    ROLE_FILE,
};

struct command_word {
    char *text;
    enum word_role role;
    char *language; /* Of a source, if -x gave it. */
};

struct link_command {
    GPtrArray *driver; /* The compiler, after any launcher such as ccache. */
    GArray *words;     /* With response files expanded, and without -o and -x. */
    char *output;
    GHashTable *wrapped; /* Names. */
    bool is_link;
    bool is_partial;     /* -r */
    bool is_bare_linker; /* All its words but -l are then ROLE_LINKER. */
};

struct link_command *link_command_create(char **argv, GError **error);
void link_command_destroy(struct link_command *command);
DEFINE_AUTO(link_command)

bool link_command_has(const struct link_command *command, const char *option);

/* Whether --wrap applies to a symbol. */
bool link_command_wraps(const struct link_command *command, const char *name);

bool link_command_writes_map(const struct link_command *command);

/* Whether the command gives this file by its path, or as -lNAME. */
bool link_command_names(const struct link_command *command, const char *path);

/* Adds the words of one role to an array of strings that owns them. */
void link_command_select(const struct link_command *command, enum word_role role, GPtrArray *to);

/* Whether an option removes symbols or debugging information. */
bool link_command_strips(const char *option, bool is_for_linker);

/*
 * Adds all the words. `copies` maps canonical paths to the files that stand in for them. Without
 * `may_strip`, options that remove symbols or debugging information are left out.
 */
void link_command_spell(const struct link_command *command, GHashTable *copies, bool may_strip,
                        GPtrArray *to);

#endif
