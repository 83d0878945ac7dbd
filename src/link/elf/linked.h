/* The symbols of what a link has made. */
#ifndef CONTRAIL_LINK_ELF_LINKED_H
#define CONTRAIL_LINK_ELF_LINKED_H

#include "link/elf/object.h"

struct linked {
    struct elf_object *object;
    struct elf_object *dynamic_object;
    GHashTable *defined;   /* Arrays of symbols, by name. A global one comes last. */
    GHashTable *undefined; /* Names. */
    GHashTable *dynamic;   /* The names that the dynamic loader sees. */
};

struct linked *linked_create(const char *path, GError **error);
void linked_destroy(struct linked *linked);
DEFINE_AUTO(linked)

/* The global symbol if there is one. NULL if there is none at all. */
const struct elf_symbol *linked_find(const struct linked *linked, const char *name);

/* Whether it defines the name, or expects another file to. */
bool linked_mentions(const struct linked *linked, const char *name);

#endif
