/* rtems-tld's dialect of INI: keys repeat, values may be <<<TAG blocks, and files include others.
 */
#ifndef CONTRAIL_LINK_TLD_INI_H
#define CONTRAIL_LINK_TLD_INI_H

#include "base/auto.h"
#include "base/error.h"

struct ini_record {
    char *key;
    char *value;
    char *place; /* file:line */
};

struct ini_section {
    char *name;
    GArray *records;
};

/* `directories` are searched for files. `optional_files` may be missing. Both are borrowed. */
struct ini *ini_create(const char *const *directories, const char *const *optional_files);
void ini_destroy(struct ini *ini);
DEFINE_AUTO(ini)

/* Of two sections with one name in different files, the first to be loaded counts. */
bool ini_load(struct ini *ini, const char *name, GError **error);

/* Loads the files of the section's `include` records. */
bool ini_include(struct ini *ini, const struct ini_section *section, GError **error);

/* NULL if there is none. */
const struct ini_section *ini_section(const struct ini *ini, const char *name);

/* A value's items, which commas outside of quotes and parentheses divide. */
char **ini_split(const char *value);

/* Adds the sections that a key's records name. */
bool ini_follow(const struct ini *ini, const struct ini_section *section, const char *key,
                GPtrArray *sections, GError **error);

/*
 * Adds the items of `key`, which it then owns, from the section and from those that `plural_key`
 * leads to at any depth. Quotes around an item are removed.
 */
bool ini_collect(const struct ini *ini, const struct ini_section *section, const char *plural_key,
                 const char *key, GPtrArray *items, GError **error);

#endif
