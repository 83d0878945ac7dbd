/* The options and configuration files of rtems-tld, turned into ours. */
#ifndef CONTRAIL_LINK_TLD_TLD_H
#define CONTRAIL_LINK_TLD_TLD_H

#include "link/relink.h"

/* The configuration's own options take precedence, as they do there. */
struct tld_options {
    char *configuration;
    char **search_paths;
    char *wrapper_base;
    char *compiler;
    char *linker;
    char *tool_prefix;
    char *rtems_path;
    char *bsp;
    gboolean keeps_files;
    gboolean warns;
};

void tld_options_deinit(struct tld_options *options);

/* What the options gen-enables and gen-triggers say. */
enum tld_bitmap {
    TLD_AS_LISTED,
    TLD_DISABLED,
    TLD_ALL_ON,
};

struct tld_setup {
    /* The printk and printf generators heed neither enables nor triggers. */
    bool uses_trace_buffer;
    GPtrArray *enables; /* Names of functions, which need not be traced. */
    GPtrArray *triggers;
    enum tld_bitmap enable_bitmap;
    enum tld_bitmap trigger_bitmap;

    bool names_no_function;

    GString *preamble;
    GHashTable *prototypes;
};

/*
 * Adds to `options`, which then borrow from the result. rtems-tld's link arguments start with no
 * compiler, so this puts one before `*command`.
 */
struct tld_setup *tld_setup_create(struct tld_options *tld, struct relink_options *options,
                                   char ***command, GError **error);
void tld_setup_destroy(struct tld_setup *setup);
DEFINE_AUTO(tld_setup)

#endif
