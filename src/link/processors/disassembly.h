/* Going through the instructions of an object or a linked file. */
#ifndef CONTRAIL_LINK_PROCESSORS_DISASSEMBLY_H
#define CONTRAIL_LINK_PROCESSORS_DISASSEMBLY_H

#include "link/processors/processor.h"

/* NULL if calls cannot be traced on it. */
const struct processor *processor_find(const struct elf_object *object);

struct disassembly *disassembly_create(const struct elf_object *object,
                                       const struct processor *processor);
void disassembly_destroy(struct disassembly *disassembly);
DEFINE_AUTO(disassembly)

struct section_code disassembly_code(struct disassembly *disassembly, uint32_t section);

/* An instruction that has a relocation is given with no target. Offsets are within the section. */
typedef void instruction_visitor(void *context, uint64_t at, const struct instruction *instruction);
void disassembly_scan(struct disassembly *disassembly, uint32_t section,
                      instruction_visitor *visitor, void *context);

/* Whether a function does more with its return address than to save it and return there. */
bool disassembly_reads_return_address(struct disassembly *disassembly,
                                      const struct elf_symbol *function, uint64_t end);

#endif
