/* Stands in for the files that read ELF. No `struct symbols` can be made, so none is asked. */
#include "symbols/symbols.h"

#include "base/error.h"
#include "control/elf_catalogue.h"
#include "symbols/segments.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

bool symbols_require(const char *feature, GError **error)
{
    return error_set(error, ERROR_UNSUPPORTED,
                     "%s needs elfutils, and this Contrail was built without it", feature);
}

struct symbols *symbols_create(const char *path, GError **error)
{
    symbols_require("reading an executable (-e)", error);
    return NULL;
}

bool segments_read_core(const uint8_t *bytes, size_t size, GArray *segments, GError **error)
{
    bool is_elf = size >= 4 && memcmp(bytes, "\177ELF", 4) == 0;
    return !is_elf || symbols_require("reading a core file", error);
}

#define NEVER_CALLED(declaration)                                                                  \
    declaration                                                                                    \
    {                                                                                              \
        g_assert_not_reached();                                                                    \
    }

NEVER_CALLED(void symbols_destroy(struct symbols *symbols))
NEVER_CALLED(const char *symbols_describe(struct symbols *symbols, uint64_t address))
NEVER_CALLED(bool symbols_cover(const struct symbols *symbols, uint64_t address))
NEVER_CALLED(bool symbols_is_relocatable(const struct symbols *symbols))
NEVER_CALLED(uint64_t symbols_base_address(const struct symbols *symbols))
NEVER_CALLED(const char *symbols_build_id(const struct symbols *symbols))
NEVER_CALLED(void symbols_add_sections(const struct symbols *symbols, GArray *segments))
NEVER_CALLED(struct segment symbols_find_section(const struct symbols *symbols, const char *name))
NEVER_CALLED(bool symbols_find_variable(const struct symbols *symbols, const char *name,
                                        uint64_t *address))
NEVER_CALLED(GBytes *segments_write_core(const GArray *segments))
NEVER_CALLED(struct elf_catalogue *elf_catalogue_create(struct symbols *symbols, GError **error))
NEVER_CALLED(void elf_catalogue_destroy(struct elf_catalogue *catalogue))

/* NOLINTEND(misc-unused-parameters) */
