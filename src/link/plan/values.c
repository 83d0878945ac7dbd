#include "link/plan/values.h"

#include "link/elf/dwarf_types.h"

#include <dwarf.h>

/* The recorder's steps have offsets of 16 bits. */
#define MAX_STACK_BYTES 60000

static const struct ctype pointers[] = {
    {.kind = CTYPE_POINTER, .size = 4, .alignment = 4, .member_alignment = 4},
    {.kind = CTYPE_POINTER, .size = 8, .alignment = 8, .member_alignment = 8},
};

/* What the compiler may have done to the function's signature. */
struct compilation {
    bool has_locations; /* At the entry. Without optimisation they hold only after the prologue. */
    bool may_drop_arguments;
    bool may_change_signature;
};

/* ---- By the convention ---- */

static void add_parameter(struct traced *traced, GHashTable *taken, const char *name,
                          const struct ctype *type)
{
    g_autoptr(GString) field = g_string_new(name);
    g_strcanon(field->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    while (g_hash_table_contains(taken, field->str))
        g_string_append_c(field, '_');
    struct call_value value = {
        .name = g_strdup(name), .field_name = g_strdup(field->str), .type = type};
    g_hash_table_add(taken, value.field_name);
    g_array_append_val(traced->parameters, value);
}

static void name_values(struct traced *traced, const struct value_source *source)
{
    const struct signature *signature = source->signature;
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(taken, "addr");
    g_hash_table_add(taken, "result");
    traced->result.type = signature->result;
    if (signature->result->kind != CTYPE_VOID && !signature->result->is_indirect) {
        traced->result.name = g_strdup("result");
        traced->result.field_name = g_strdup("result");
    }
    for (size_t i = 0; i < signature->parameters->len; i++) {
        const struct parameter *parameter =
            &g_array_index(signature->parameters, struct parameter, i);
        g_autofree char *numbered = g_strdup_printf("arg%zu", i + 1);
        add_parameter(traced, taken, parameter->name ?: numbered,
                      parameter->type->is_indirect ? &pointers[source->layout.word == 8]
                                                   : parameter->type);
    }
}

/* The attribute leaves no trace in DWARF, and matters where unions are passed by address. */
static bool may_be_transparent(const struct ctype *type)
{
    return type->kind == CTYPE_UNION && type->members->len > 0 &&
           g_array_index(type->members, struct ctype_member, 0).type->kind == CTYPE_POINTER;
}

static void place_by_convention(struct traced *traced, const struct value_source *source,
                                struct call_layout layout)
{
    const struct ctype *result = traced->result.type;
    layout.is_in_doubt = result->is_unusual && !result->is_indirect;
    struct ctype in_memory = *result;
    in_memory.is_indirect = true;
    if (layout.returns_in_memory && result->members)
        result = &in_memory;
    if (result->kind != CTYPE_VOID && !layout.is_in_doubt)
        source->processor->place_result(&layout, result, &traced->result.place);
    if (layout.is_in_doubt)
        traced->result.place.count = 0;
    for (size_t i = 0; i < traced->parameters->len; i++) {
        struct call_value *value = traced_parameter(traced, i);
        layout.is_in_doubt |= value->type->is_unusual;
        if (!layout.is_in_doubt)
            source->processor->place_parameter(&layout, value->type, &value->place);
        layout.is_in_doubt |= layout.stack > MAX_STACK_BYTES;
        if (layout.is_in_doubt || (value->place.is_indirect && may_be_transparent(value->type)))
            value->place = (struct value_place){0};
    }
}

/* ---- By DWARF's locations ---- */

/* An instance of a function refers to the parameters of its abstract origin. */
static bool find_instance(Dwarf_Die *definition, const Dwarf_Die *parameter, Dwarf_Die *instance)
{
    FOR_EACH_CHILD(child, definition)
    {
        Dwarf_Die origin;
        *instance = child;
        if (child.addr == parameter->addr ||
            (die_follow(&child, DW_AT_abstract_origin, &origin) &&
             origin.addr == parameter->addr) ||
            (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack &&
             find_instance(&child, parameter, instance)))
            return true;
    }
    return false;
}

/* GCC may give an empty range first, for a parameter that the first statement changes. */
static size_t find_entry_location(Dwarf_Attribute *location, uint64_t address,
                                  Dwarf_Op **operations)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    size_t count;
    for (ptrdiff_t at = 0;
         (at = dwarf_getlocations(location, at, &base, &start, &end, operations, &count)) > 0;)
        if (start == address || (start < address && address < end))
            return count;
    return 0;
}

static unsigned register_of(const Dwarf_Op *operation)
{
    if (operation->atom >= DW_OP_reg0 && operation->atom <= DW_OP_reg31)
        return operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx ? (unsigned)operation->number : UINT16_MAX;
}

/* Returns false unless the location is made of argument registers, with or without gaps. */
static bool read_registers(const struct value_source *source, const Dwarf_Op *operations,
                           size_t count, uint64_t size, struct value_place *place)
{
    for (size_t i = 0; i < count; i++) {
        if (operations[i].atom == DW_OP_piece) {
            place->size += operations[i].number;
            continue;
        }
        unsigned number = register_of(&operations[i]);
        bool is_piece = i + 1 < count && operations[i + 1].atom == DW_OP_piece;
        uint64_t part = is_piece ? operations[++i].number : size;
        if ((!is_piece && count > 1) || part > 16 ||
            !source->processor->place_register(&source->layout, number, (unsigned)part, place))
            return false;
    }
    return place->count > 0;
}

static bool covers(const struct value_place *place, const struct ctype *type)
{
    if (type->size > 64 || (place->is_double && type->kind != CTYPE_FLOAT))
        return false;
    g_autoptr(GArray) scalars = ctype_flatten(type);
    for (size_t i = 0; i < scalars->len; i++) {
        const struct scalar *scalar = &g_array_index(scalars, struct scalar, i);
        if (!place_part_at(place, scalar->offset) ||
            !place_part_at(place, scalar->offset + scalar->size - 1))
            return false;
    }
    return true;
}

/* Whether each piece is in the register that the convention gives it. */
static bool agrees(const struct value_place *located, const struct value_place *expected)
{
    for (const struct value_part *part = located->parts; part < located->parts + located->count;
         part++) {
        const struct value_part *other = place_part_at(expected, part->offset);
        if (expected->is_indirect || !other || other->source != part->source ||
            (other->at + part->offset - other->offset) / 4 != part->at / 4)
            return false;
    }
    return true;
}

/* Returns the number of operations, which is 0 if the parameter is nowhere at the entry. */
static size_t find_location(const struct value_source *source, size_t index, Dwarf_Op **operations)
{
    const struct parameter *parameter =
        &g_array_index(source->signature->parameters, struct parameter, index);
    Dwarf_Die instance;
    Dwarf_Attribute location;
    if (!find_instance(source->definition, &parameter->die, &instance) ||
        !dwarf_attr(&instance, DW_AT_location, &location))
        return 0;
    return find_entry_location(&location, source->address, operations);
}

static struct value_place locate(const struct value_source *source, size_t index,
                                 const struct ctype *type)
{
    Dwarf_Op *operations = NULL;
    size_t count = find_location(source, index, &operations);
    /* Clang lists the halves of a number from the lower, whatever the byte order. */
    bool is_misordered = source->layout.is_clang && source->layout.is_big_endian && count > 1;
    struct value_place place = {0};
    if (is_misordered || !read_registers(source, operations, count, type->size, &place))
        return (struct value_place){0};
    return place;
}

static bool is_slot_shared(const struct value_source *source, size_t index, const Dwarf_Op *slot)
{
    for (size_t i = 0; i < source->signature->parameters->len; i++) {
        Dwarf_Op *other = NULL;
        if (i != index && find_location(source, i, &other) > 0 && other->atom == slot->atom &&
            other->number == slot->number)
            return true;
    }
    return false;
}

/*
 * For a parameter that DWARF does not simply put in registers: whether the function uses what was
 * passed. A later location proves nothing, as it may be that of a value assigned since.
 */
static bool is_received(const struct value_source *source, size_t index,
                        const struct value_place *expected)
{
    Dwarf_Op *operations = NULL;
    size_t count = find_location(source, index, &operations);
    if (count == 0 || expected->count == 0)
        return false;
    if (expected->parts->source == CONTRAIL_FROM_STACK)
        return count == 1 && operations->atom == DW_OP_fbreg &&
               !is_slot_shared(source, index, operations);
    unsigned base = operations->atom - (unsigned)DW_OP_breg0;
    struct value_place first = {0};
    return source->processor->place_register(&source->layout,
                                             base < 32 ? base : register_of(operations),
                                             (unsigned)expected->parts->size, &first) &&
           agrees(&first, expected);
}

/* A parameter that has been assigned another seems to be in that one's register. */
static bool is_shared(const struct value_place *places, size_t count, size_t index)
{
    const struct value_part *own = places[index].parts;
    for (size_t i = 0; i < count; i++)
        if (i != index && places[i].count > 0 && places[i].parts->source == own->source &&
            places[i].parts->at == own->at)
            return true;
    return false;
}

/* Two that have been exchanged seem to have taken their registers in the wrong order. */
static bool is_exchanged(const struct value_place *places, size_t count, size_t index)
{
    const struct value_part *own = places[index].parts;
    for (size_t i = 0; i < count; i++) {
        const struct value_part *other = places[i].parts;
        if (places[i].count > 0 && other->source == own->source && other->size == own->size &&
            (i < index ? other->at > own->at : other->at < own->at))
            return true;
    }
    return false;
}

/* Any other result may be elsewhere under a convention that is not the usual one. */
static bool is_returned_alike(const struct ctype *type)
{
    return (type->kind == CTYPE_INTEGER || type->kind == CTYPE_POINTER) && type->size <= 8;
}

/*
 * GCC does not say that a function has another convention, so its locations overrule ours. Clang
 * does say so, but its locations may be those after the first assignments, so both must agree.
 */
static void apply_locations(struct traced *traced, const struct value_source *source,
                            const struct compilation *compilation)
{
    size_t count = traced->parameters->len;
    g_autofree struct value_place *places = g_new0(struct value_place, count);
    bool is_contradicted = compilation->may_change_signature;
    for (size_t i = 0; i < count; i++) {
        struct call_value *value = traced_parameter(traced, i);
        const struct ctype *declared =
            g_array_index(source->signature->parameters, struct parameter, i).type;
        places[i] = locate(source, i, declared);
        bool is_misread = places[i].count > 0 && declared != value->type;
        bool differs = value->place.count > 0 && !agrees(&places[i], &value->place);
        is_contradicted |= is_misread || differs;
        if (is_misread)
            value->type = declared;
        if (compilation->may_drop_arguments &&
            !(places[i].count > 0 ? covers(&places[i], declared) || differs
                                  : is_received(source, i, &value->place)))
            value->place.count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        struct call_value *value = traced_parameter(traced, i);
        bool is_assigned =
            is_shared(places, count, i) ||
            (source->layout.is_clang && (value->place.count > 0 ? !agrees(&places[i], &value->place)
                                                                : is_exchanged(places, count, i)));
        bool is_located = places[i].count > 0 && covers(&places[i], value->type) && !is_assigned;
        if (is_contradicted || value->place.count == 0)
            value->place = is_located ? places[i] : (struct value_place){0};
    }
    if (compilation->may_change_signature ||
        (is_contradicted && !is_returned_alike(traced->result.type)))
        traced->result.place.count = 0;
}

/* Without optimisation, Microsoft's convention shows in that arguments are kept above the frame. */
static bool has_home_slots(struct traced *traced, const struct value_source *source)
{
    for (size_t i = 0; i < traced->parameters->len; i++) {
        const struct value_place *place = &traced_parameter(traced, i)->place;
        Dwarf_Op *operations = NULL;
        if (place->count > 0 && place->parts->source != CONTRAIL_FROM_STACK &&
            find_location(source, i, &operations) > 0 && operations->atom == DW_OP_fbreg &&
            (int64_t)operations->number >= 0)
            return true;
    }
    return false;
}

static void forget_places(struct traced *traced)
{
    for (size_t i = 0; i < traced->parameters->len; i++)
        traced_parameter(traced, i)->place = (struct value_place){0};
    if (!is_returned_alike(traced->result.type))
        traced->result.place.count = 0;
}

/* ---- The whole ---- */

static bool has_option(const char *producer, const char *pattern)
{
    return g_regex_match_simple(pattern, producer, 0, 0);
}

static struct compilation examine(const struct link_function *function,
                                  const struct value_source *source, const char *producer)
{
    bool is_called_inside = false;
    bool is_taken = false;
    for (size_t i = 0; i < function->references->len; i++) {
        const struct reference *reference = function_reference(function, i);
        is_called_inside |= reference->unit == function->unit && reference->use != USE_ADDRESS;
        is_taken |= reference->use == USE_ADDRESS;
    }
    bool is_clang = source->layout.is_clang;
    Dwarf_Half version = 0;
    dwarf_cu_info(source->definition->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    bool is_optimised = is_clang ? version < 4 ||
                                       dwarf_hasattr(source->definition, DW_AT_call_all_calls) ||
                                       dwarf_hasattr(source->definition, DW_AT_GNU_all_call_sites)
                                 : has_option(producer, " -O(?!0)\\w*(?!.* -O0)");
    /* GCC gives a function another name when it changes the signature. Clang leaves no mark. */
    bool may_drop = is_clang && is_optimised && is_called_inside;
    return (struct compilation){
        .has_locations = is_optimised,
        .may_drop_arguments = may_drop,
        .may_change_signature = source->signature->has_own_convention ||
                                has_option(producer, " -mabi=ms\\b") ||
                                (may_drop && function->symbol->binding == STB_LOCAL && !is_taken),
    };
}

/* Options that the compiler was given, and the link perhaps not. */
static void apply_options(struct call_layout *layout, const char *producer)
{
    layout->is_clang = strstr(producer, "clang");
    layout->is_soft_float |= has_option(producer, " -m(soft-float|no-fpu)\\b");
    if (has_option(producer, " -(msvr4|maix|freg|fpcc)-struct-return"))
        layout->returns_in_memory = has_option(producer, " -(maix|fpcc)-struct-return");
}

void traced_find_values(struct traced *traced, struct value_source source)
{
    traced->has_more_parameters = !source.signature || source.signature->is_variadic;
    if (!source.signature)
        return;
    Dwarf_Die unit;
    const char *producer =
        die_string(dwarf_diecu(source.definition, &unit, NULL, NULL), DW_AT_producer) ?: "";
    apply_options(&source.layout, producer);
    source.layout.is_variadic = source.signature->is_variadic;
    struct compilation compilation =
        *producer ? examine(traced->function, &source, producer) : (struct compilation){0};
    compilation.may_change_signature |=
        has_option(traced->function->symbol->name, "\\.(isra|constprop|part|specialized)");

    name_values(traced, &source);
    if (!compilation.may_change_signature)
        place_by_convention(traced, &source, source.layout);
    if (compilation.has_locations)
        apply_locations(traced, &source, &compilation);
    else if (*producer && !source.layout.is_clang && source.processor->machine == EM_X86_64 &&
             has_home_slots(traced, &source))
        forget_places(traced);
}
