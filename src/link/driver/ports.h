/* The recorder's ports, and building one with the user's compiler. */
#ifndef CONTRAIL_LINK_DRIVER_PORTS_H
#define CONTRAIL_LINK_DRIVER_PORTS_H

#include "link/driver/toolchain.h"

struct port {
    const char *name; /* Of its directory in recorder/ports. */
    const char
        *macro;     /* It is the default for a compiler that defines this. A regular expression. */
    bool has_files; /* There is a C library with a file system. */
    bool starts_itself;
    bool wraps_kernel;            /* It is linked whole, with the options in its link.flags. */
    const char *console_function; /* In place of the one that is asked for, or NULL. */
    /* Null-terminated, and all optional. */
    const char *const *compile_flags;
    const char *const *link_flags;
    const char *export_flag; /* Offers the recorder to shared libraries. */
};

/* The recorder as one link needs it. */
struct recorder_kit {
    struct port port;
    char *root;
    char *port_directory;
    GPtrArray *flags;                 /* To compile the recorder, or code that records. */
    const char *const *integer_flags; /* They keep code off the floating-point unit. Or NULL. */
};

/* `port` is a name, a directory with a contrail_port.h, or NULL to go by the compiler. */
struct recorder_kit *recorder_kit_create(struct toolchain *toolchain, const char *port,
                                         GError **error);
void recorder_kit_destroy(struct recorder_kit *kit);
DEFINE_AUTO(recorder_kit)

/* The set of the names that the recorder's headers declare. */
GHashTable *recorder_kit_list_names(const struct recorder_kit *kit);

/* Whether code that is compiled with the kit finds a contrail_config.h. */
bool recorder_kit_is_configured(const struct recorder_kit *kit, struct toolchain *toolchain);

/* Returns the path of an archive, or NULL. The user's cache directory saves building it twice. */
const char *recorder_kit_build(const struct recorder_kit *kit, struct toolchain *toolchain,
                               GError **error);

#endif
