#include "symbols/symbols.h"

#include "base/error.h"
#include "base/heap.h"
#include "os/file.h"
#include "symbols/elf_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <libiberty/demangle.h>

/* Bounds memory when a damaged trace has an address a record. */
enum {
    REMEMBERED_LIMIT = 100000
};

/* Addresses that belong to a function symbol or to a compilation unit. */
struct code_range {
    uint64_t start;
    uint64_t end;
    const char *name;
    Dwarf_Die unit;
};

struct symbols {
    int fd;
    Elf *elf;
    Dwarf *dwarf;          /* Or NULL. */
    uint64_t address_mask; /* ARM and MIPS keep the instruction set in bit 0. */
    bool is_relocatable;
    uint64_t base_address;
    char *build_id;
    GArray *functions;
    GArray *units;
    pthread_mutex_t lock; /* For `remembered`, and for libdw, which reads lazily. */
    GHashTable *remembered;
};

static gint compare_extents(gconstpointer a, gconstpointer b)
{
    const struct code_range *left = a;
    const struct code_range *right = b;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return (left->end > right->end) - (left->end < right->end);
}

static struct code_range *find_extent(GArray *extents, uint64_t address)
{
    guint low = 0;
    for (guint high = extents->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(extents, struct code_range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct code_range *extent =
        low > 0 ? &g_array_index(extents, struct code_range, low - 1) : NULL;
    return extent && address < extent->end ? extent : NULL;
}

static void index_functions(struct symbols *symbols, GElf_Word table_type)
{
    size_t count;
    g_autofree struct elf_symbol *table = elf_read_symbols(
        symbols->elf, elf_find_section(symbols->elf, NULL, table_type, &(GElf_Shdr){0}), &count);
    for (size_t i = 0; i < count; i++) {
        struct code_range function = {.start = table[i].value & symbols->address_mask,
                                      .name = table[i].name};
        function.end = function.start + MAX(table[i].size, 1);
        if (table[i].type == STT_FUNC && table[i].section != SHN_UNDEF && *function.name)
            g_array_append_val(symbols->functions, function);
    }
}

/* The linker moves the ranges of code that it discarded to 0. */
static bool is_discarded(struct symbols *symbols, const struct code_range *range)
{
    return range->start == 0 && !find_extent(symbols->functions, 0);
}

/* Not from .debug_aranges, which Clang does not write. */
static void index_units(struct symbols *symbols)
{
    struct code_range range = {0};
    for (Dwarf_CU *unit = NULL;
         dwarf_get_units(symbols->dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;) {
            if (range.start < range.end && !is_discarded(symbols, &range))
                g_array_append_val(symbols->units, range);
        }
    }
    g_array_sort(symbols->units, compare_extents);
}

static void identify(struct symbols *symbols, const GElf_Ehdr *header)
{
    symbols->is_relocatable = header->e_type == ET_DYN;
    GElf_Phdr segment;
    for (int i = header->e_phnum; i-- > 0;) {
        if (gelf_getphdr(symbols->elf, i, &segment) && segment.p_type == PT_LOAD)
            symbols->base_address = segment.p_vaddr;
    }
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(symbols->elf, &id);
    if (size > 0)
        symbols->build_id = symbols_format_build_id(id, (size_t)size);
}

bool symbols_require(G_GNUC_UNUSED const char *feature, G_GNUC_UNUSED GError **error)
{
    return true;
}

struct symbols *symbols_create(const char *path, GError **error)
{
    int fd = file_open(path, NULL, error);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    AUTO(symbols) symbols = g_new(struct symbols, 1);
    *symbols = (struct symbols){
        .fd = fd,
        .elf = elf_begin(fd, ELF_C_READ, NULL),
        .functions = g_array_new(false, false, sizeof(struct code_range)),
        .units = g_array_new(false, false, sizeof(struct code_range)),
        .remembered = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
    };
    pthread_mutex_init(&symbols->lock, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(symbols->elf, &header)) {
        error_set(error, ERROR_INVALID, "%s is not an ELF file; give the linked executable", path);
        return NULL;
    }
    bool has_mode_bit = header.e_machine == EM_ARM || header.e_machine == EM_MIPS;
    symbols->address_mask = ~(uint64_t)has_mode_bit;
    identify(symbols, &header);
    index_functions(symbols, SHT_DYNSYM);
    index_functions(symbols, SHT_SYMTAB);
    g_array_sort(symbols->functions, compare_extents);
    symbols->dwarf = dwarf_begin_elf(symbols->elf, DWARF_C_READ, NULL);
    if (symbols->dwarf)
        index_units(symbols);
    return g_steal_pointer(&symbols);
}

void symbols_destroy(struct symbols *symbols)
{
    pthread_mutex_destroy(&symbols->lock);
    g_hash_table_unref(symbols->remembered);
    g_array_unref(symbols->units);
    g_array_unref(symbols->functions);
    dwarf_end(symbols->dwarf);
    elf_end(symbols->elf);
    file_close(symbols->fd);
    g_free(symbols->build_id);
    g_free(symbols);
}

struct Elf *symbols_elf(const struct symbols *symbols)
{
    return symbols->elf;
}

bool symbols_is_relocatable(const struct symbols *symbols)
{
    return symbols->is_relocatable;
}

uint64_t symbols_base_address(const struct symbols *symbols)
{
    return symbols->base_address;
}

const char *symbols_build_id(const struct symbols *symbols)
{
    return symbols->build_id;
}

static const char *attribute_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The line table gives lines of the innermost inlined function, so the name has to be its too. */
static const char *inlined_function_name(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);
    const char *name = NULL;
    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        name = attribute_text(&scopes[i], DW_AT_linkage_name);
        if (!name)
            name = attribute_text(&scopes[i], DW_AT_name);
    }
    free(scopes);
    return name;
}

static void append_demangled(GString *text, const char *name)
{
    char *demangled = cplus_demangle_v3(name, DMGL_PARAMS | DMGL_ANSI);
    g_string_append(text, demangled ? demangled : name);
    free(demangled);
}

/* Of several rows for an address, the first is the function's own line at its entry. */
static Dwarf_Line *find_line(Dwarf_Die *unit, uint64_t address, bool is_entry)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    Dwarf_Lines *lines;
    size_t count;
    if (!line || !is_entry || dwarf_getsrclines(unit, &lines, &count) != 0)
        return line;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr row_address;
        bool ends_sequence;
        if (dwarf_lineaddr(row, &row_address) == 0 && row_address == address &&
            dwarf_lineendsequence(row, &ends_sequence) == 0 && !ends_sequence)
            return row;
    }
    return line;
}

static char *describe(struct symbols *symbols, uint64_t address)
{
    const struct code_range *function = find_extent(symbols->functions, address);
    struct code_range *range = find_extent(symbols->units, address);
    /* A function's address stands for that function, whatever is inlined at its start. */
    bool is_entry = function && function->start == address;
    const char *name = range && !is_entry ? inlined_function_name(&range->unit, address) : NULL;
    if (!name && function)
        name = function->name;

    GString *text = g_string_new(NULL);
    if (name)
        append_demangled(text, name);
    Dwarf_Line *line = range ? find_line(&range->unit, address, is_entry) : NULL;
    const char *path = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number;
    if (path && dwarf_lineno(line, &number) == 0) {
        g_autofree char *file = g_path_get_basename(path);
        g_string_append_printf(text, "%s%s:%d", name ? " at " : "", file, number);
    }
    return g_string_free(text, text->len == 0);
}

bool symbols_cover(const struct symbols *symbols, uint64_t address)
{
    address &= symbols->address_mask;
    return find_extent(symbols->functions, address) || find_extent(symbols->units, address);
}

static const char *recall(struct symbols *symbols, uint64_t address)
{
    address &= symbols->address_mask;
    gpointer text;
    if (g_hash_table_lookup_extended(symbols->remembered, &address, NULL, &text))
        return text;
    if (g_hash_table_size(symbols->remembered) >= REMEMBERED_LIMIT)
        g_hash_table_remove_all(symbols->remembered);
    text = describe(symbols, address);
    g_hash_table_insert(symbols->remembered, heap_copy(&address, sizeof address), text);
    return text;
}

const char *symbols_describe(struct symbols *symbols, uint64_t address)
{
    static GPrivate answer = G_PRIVATE_INIT(g_free);
    pthread_mutex_lock(&symbols->lock);
    char *text = g_strdup(recall(symbols, address));
    pthread_mutex_unlock(&symbols->lock);
    g_private_replace(&answer, text);
    return text;
}
