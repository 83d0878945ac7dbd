#include "link/verify/checks.h"

#include "base/heap.h"

struct verifier {
    const struct functions *functions;
    const struct linked *output;
    const struct linked *twin;
    GHashTable *name_counts; /* Of the inputs' functions. */
    GHashTable *recorder_names;
};

static const char *section_of(const struct linked *linked, const char *name)
{
    const GPtrArray *symbols = g_hash_table_lookup(linked->defined, name);
    const struct elf_symbol *symbol = symbols && symbols->len == 1 ? symbols->pdata[0] : NULL;
    return symbol && symbol->section != SECTION_NONE
               ? linked->object->sections[symbol->section].name
               : NULL;
}

bool verify_placement(const struct linked *untraced, const struct linked *output,
                      const struct functions *functions, GError **error)
{
    for (size_t i = 0; i < functions->all->len; i++) {
        const struct link_function *function = functions->all->pdata[i];
        if (function->origin != FUNCTION_IN_OBJECT || !function->unit->file->copy)
            continue;
        const char *before = section_of(untraced, function->symbol->name);
        const char *after = section_of(output, function->symbol->name);
        if (before && after && !g_str_equal(before, after))
            return error_set(
                error, ERROR_UNSUPPORTED,
                "%s would move from %s to %s, as the linker script names %s by its full "
                "path; give a relative one, or start the pattern with *",
                function->symbol->name, before, after, function->unit->label);
    }
    return true;
}

struct verifier *verifier_create(const struct functions *functions, const struct linked *output,
                                 const struct linked *twin)
{
    struct verifier *verifier = g_new(struct verifier, 1);
    *verifier =
        (struct verifier){functions, output, twin, g_hash_table_new(g_str_hash, g_str_equal),
                          g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < functions->all->len; i++) {
        const struct link_function *function = functions->all->pdata[i];
        char *name = function->origin == FUNCTION_IN_OBJECT ? (char *)function->symbol->name : "";
        unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(verifier->name_counts, name));
        g_hash_table_insert(verifier->name_counts, name, GUINT_TO_POINTER(count + 1));
        for (size_t j = 0; function->is_recorder && j < function->names->len; j++)
            g_hash_table_add(verifier->recorder_names, function->names->pdata[j]);
    }
    return verifier;
}

void verifier_destroy(struct verifier *verifier)
{
    g_hash_table_unref(verifier->name_counts);
    g_hash_table_unref(verifier->recorder_names);
    g_free(verifier);
}

/* ---- The code of each input ---- */

enum byte_role {
    BYTE_FIXED,
    BYTE_RELOCATED,
    BYTE_REMOVABLE, /* By a linker that relaxes. */
};

static uint8_t *find_roles(const struct verifier *verifier, const struct input_unit *unit,
                           uint32_t section, const struct section_code *code)
{
    uint8_t *roles = g_malloc0(code->size + 1);
    g_autoptr(GArray) relocations = object_edit_relocations(unit->edit, section);
    for (size_t i = 0; i < relocations->len; i++) {
        const struct relocation *relocation = &g_array_index(relocations, struct relocation, i);
        if (relocation->offset >= code->size)
            continue;
        struct relocation_meaning meaning =
            verifier->functions->processor->interpret(relocation, code);
        uint64_t start = relocation->offset - MIN(meaning.lead, relocation->offset);
        for (uint64_t at = start; at < MIN(start + meaning.size, code->size); at++)
            roles[at] = MAX(roles[at], meaning.may_shrink ? BYTE_REMOVABLE : BYTE_RELOCATED);
    }
    return roles;
}

/* Bit n of `gaps` says that the bytes so far match if `removed` + n of them have gone. */
static bool matches(const struct section_code *code, const uint8_t *roles, uint64_t begin,
                    const uint8_t *linked, uint64_t linked_size)
{
    uint64_t removed = 0;
    uint64_t gaps = 1;
    for (uint64_t at = begin; at < code->size && gaps; at++) {
        gaps |= roles[at] == BYTE_REMOVABLE ? gaps << 1 : 0;
        for (unsigned n = 0; roles[at] == BYTE_FIXED && n < 64 && gaps >> n; n++) {
            uint64_t place = at - begin - removed - n;
            if (place >= linked_size || linked[place] != code->bytes[at])
                gaps &= ~(1ULL << n);
        }
        for (; gaps && !(gaps & 1); gaps >>= 1)
            removed++;
    }
    return gaps;
}

/* Stripping renumbers sections, but leaves their names. */
static const uint8_t *output_bytes(const struct verifier *verifier, const struct elf_symbol *symbol,
                                   uint64_t back, uint64_t *size)
{
    const struct elf_object *twin = verifier->twin->object;
    const struct elf_object *output = verifier->output->object;
    uint64_t offset = object_symbol_offset(twin, symbol) - back;
    for (size_t i = 0; object_holds_code(twin, symbol->section) && i < output->section_count; i++) {
        size_t section = (symbol->section + i) % output->section_count;
        const struct elf_section *found = &output->sections[section];
        if (g_str_equal(found->name, twin->sections[symbol->section].name) &&
            object_holds_code(output, section) && offset <= found->header.sh_size) {
            *size = found->header.sh_size - offset;
            return object_section_bytes(output, section) + offset;
        }
    }
    return NULL;
}

static void compare_section(const struct verifier *verifier, const struct link_function *first,
                            struct code_comparison *comparison)
{
    const struct input_unit *unit = first->unit;
    uint32_t section = first->symbol->section;
    const struct unit_code *unit_code = g_hash_table_lookup(verifier->functions->code, unit);
    struct section_code code = disassembly_code(unit_code->disassembly, section);
    g_autofree uint8_t *roles = find_roles(verifier, unit, section, &code);
    uint64_t begin = memchr(roles, BYTE_REMOVABLE, first->begin) ? first->begin : 0;
    const GPtrArray *places = g_hash_table_lookup(verifier->twin->defined, first->symbol->name);
    for (size_t i = 0; places && i < places->len; i++) {
        uint64_t size;
        const uint8_t *bytes =
            output_bytes(verifier, places->pdata[i], first->begin - begin, &size);
        if (!bytes || !matches(&code, roles, begin, bytes, size))
            continue;
        comparison->unlocated += begin;
        for (uint64_t at = begin; at < code.size; at++)
            *(roles[at] == BYTE_FIXED ? &comparison->unchanged : &comparison->relocated) += 1;
        return;
    }
    if (!places || places->len < GPOINTER_TO_UINT(g_hash_table_lookup(verifier->name_counts,
                                                                      first->symbol->name)))
        comparison->discarded += code.size;
    else
        comparison->changed_section =
            comparison->changed_section ?: unit->object->sections[section].name;
}

struct code_comparison verifier_compare_code(const struct verifier *verifier,
                                             const struct input_unit *unit)
{
    const struct unit_code *code = g_hash_table_lookup(verifier->functions->code, unit);
    struct code_comparison comparison = {0};
    size_t next = 0;
    for (uint32_t i = 0; i < unit->object->section_count; i++) {
        const struct link_function *first = NULL;
        for (const struct link_function *at;
             next < code->by_place->len && (at = code->by_place->pdata[next])->symbol->section == i;
             next++)
            first = first ?: at;
        if (!object_holds_code(unit->object, i))
            continue;
        if (g_hash_table_contains(code->discarded, GUINT_TO_POINTER(i)))
            comparison.discarded += unit->object->sections[i].header.sh_size;
        else if (first)
            compare_section(verifier, first, &comparison);
        else
            comparison.unlocated += unit->object->sections[i].header.sh_size;
    }
    return comparison;
}

/* ---- References that miss a wrapper ---- */

/* Sections of a partial link all start at 0, so a place is a section and an offset. */
#define PLACE(section, offset) ((uint64_t)(section) << 40 | ((offset) & ((1ULL << 40) - 1)))

#define MAX_PADDING 64

struct direct_search {
    const struct verifier *verifier;
    GHashTable *traced; /* By place. */
    GPtrArray *symbols; /* With a size, in order of place. */
    GArray *found;
    uint32_t section;
};

static uint64_t place_of(const struct elf_object *object, const struct elf_symbol *symbol)
{
    return PLACE(symbol->section, object_symbol_offset(object, symbol));
}

static int compare_places(const void *left, const void *right, void *object)
{
    uint64_t a = place_of(object, *(void *const *)left);
    uint64_t b = place_of(object, *(void *const *)right);
    return (a > b) - (a < b);
}

static const struct elf_symbol *symbol_around(const struct direct_search *search, uint64_t place)
{
    const struct elf_object *object = search->verifier->twin->object;
    size_t low = 0;
    for (size_t high = search->symbols->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (place_of(object, search->symbols->pdata[middle]) <= place)
            low = middle + 1;
        else
            high = middle;
    }
    const struct elf_symbol *symbol = low > 0 ? search->symbols->pdata[low - 1] : NULL;
    return symbol && place - place_of(object, symbol) < symbol->size ? symbol : NULL;
}

static void note_use(struct direct_search *search, uint64_t at, uint64_t target, bool is_local_jump)
{
    const struct elf_object *object = search->verifier->twin->object;
    const struct traced *traced = g_hash_table_lookup(search->traced, &target);
    const struct elf_symbol *from =
        traced ? symbol_around(search, PLACE(search->section, at)) : NULL;
    if (!traced || (from && strstr(from->name, ".traced.")))
        return;
    if (from && is_local_jump && (place_of(object, from) == target || strstr(from->name, ".cold")))
        return; /* It is a loop. */
    if (!from && is_local_jump && target - PLACE(search->section, at) <= MAX_PADDING)
        return; /* A linker may jump over its padding. */
    struct direct_reference reference = {
        .to = traced,
        .from = from ? from->name : object->sections[search->section].name,
        .address = object->sections[search->section].header.sh_addr + at,
        /* The wrappers' own code is not among the inputs. */
        .is_by_recorder =
            from && (g_hash_table_contains(search->verifier->recorder_names, from->name) ||
                     (g_str_has_prefix(from->name, "contrail_") &&
                      !g_hash_table_contains(search->verifier->name_counts, from->name))),
    };
    g_array_append_val(search->found, reference);
}

static void note_instruction(void *context, uint64_t at, const struct instruction *instruction)
{
    struct direct_search *search = context;
    if (instruction->use)
        note_use(search, at, PLACE(search->section, instruction->target),
                 instruction->use == USE_JUMP || instruction->use == USE_SHORT_JUMP);
}

static void note_relocation(struct direct_search *search, const struct section_code *code,
                            const struct relocation *relocation)
{
    const struct elf_object *object = search->verifier->twin->object;
    const struct elf_symbol *symbol = &object->symbols[relocation->symbol];
    struct relocation_meaning meaning =
        search->verifier->functions->processor->interpret(relocation, code);
    /* Where the addend was in the word, the linker has added the symbol to it. */
    if (meaning.is_in_the_word && object->header.e_type != ET_REL && meaning.distance != 0)
        meaning.distance = (uint32_t)meaning.distance - (int64_t)symbol->value;
    uint64_t target = place_of(object, symbol) + (uint64_t)meaning.distance;
    const struct traced *traced = g_hash_table_lookup(search->traced, &target);
    /* A function that the linker has folded into a traced one is still another function. */
    bool is_other =
        traced && g_hash_table_contains(search->verifier->name_counts, symbol->name) &&
        *symbol->name &&
        !g_ptr_array_find_with_equal_func(traced->function->names, symbol->name, g_str_equal, NULL);
    if (meaning.use && !is_other && !g_str_has_prefix(symbol->name, ".L"))
        note_use(search, relocation->offset, target,
                 !relocation->is_by_name && meaning.use == USE_JUMP);
}

static void search_sections(struct direct_search *search)
{
    const struct elf_object *object = search->verifier->twin->object;
    AUTO(disassembly)
    disassembly = disassembly_create(object, search->verifier->functions->processor);
    for (search->section = 0; search->section < object->section_count; search->section++) {
        if (!object_is_program_section(object, search->section))
            continue;
        struct section_code code = disassembly_code(disassembly, search->section);
        struct relocation relocation;
        for (uint32_t i = 0; object_read_relocation(object, search->section, i, &relocation); i++)
            if (relocation.offset < code.size)
                note_relocation(search, &code, &relocation);
        disassembly_scan(disassembly, search->section, note_instruction, search);
    }
}

GArray *verifier_find_direct(const struct verifier *verifier, const GPtrArray *all)
{
    const struct elf_object *object = verifier->twin->object;
    g_autoptr(GHashTable) by_place =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (size_t i = 0; i < all->len; i++) {
        struct traced *traced = all->pdata[i];
        const char *name = traced->real && g_str_has_prefix(traced->real, "__real_")
                               ? traced->function->symbol->name
                               : traced->real;
        const struct elf_symbol *symbol = name ? linked_find(verifier->twin, name) : NULL;
        if (symbol)
            g_hash_table_insert(by_place,
                                heap_copy(&(uint64_t){place_of(object, symbol)}, sizeof(uint64_t)),
                                traced);
    }
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (size_t i = 0; i < object->symbol_count; i++)
        if (object->symbols[i].size > 0 && object->symbols[i].type != STT_TLS)
            g_ptr_array_add(symbols, &object->symbols[i]);
    g_ptr_array_sort_with_data(symbols, compare_places, (void *)object);
    struct direct_search search = {verifier, by_place, symbols,
                                   g_array_new(false, false, sizeof(struct direct_reference)), 0};
    search_sections(&search);
    return search.found;
}
