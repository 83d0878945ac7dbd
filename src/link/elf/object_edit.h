/* A copy of an object, with other symbols and relocations. The original's bytes stay as they are.
 */
#ifndef CONTRAIL_LINK_ELF_OBJECT_EDIT_H
#define CONTRAIL_LINK_ELF_OBJECT_EDIT_H

#include "link/elf/object.h"

/* The index of a relocation that the original lacks. */
#define NEW_RELOCATION UINT32_MAX

struct relocation_edit {
    struct relocation relocation;
    unsigned size; /* Of what replaces the bytes that it applies to. */
    uint8_t bytes[8];
};

/* It borrows the object. */
struct object_edit *object_edit_create(const struct elf_object *object);
void object_edit_destroy(struct object_edit *edit);
DEFINE_AUTO(object_edit)

/* Gives a symbol a second name that other objects can use. */
void object_edit_export(struct object_edit *edit, const struct elf_symbol *symbol,
                        const char *name);

/* Gives a symbol the place of another. */
void object_edit_move(struct object_edit *edit, const struct elf_symbol *symbol,
                      const struct elf_symbol *place);

/* Points a relocation at a symbol of another object. */
void object_edit_redirect(struct object_edit *edit, struct relocation_edit change,
                          const char *name);

/* The struct relocation of a section, with the changes. Returns a new reference. */
GArray *object_edit_relocations(const struct object_edit *edit, uint32_t section);

/* NULL if there are no changes. */
GBytes *object_edit_write(const struct object_edit *edit);

#endif
