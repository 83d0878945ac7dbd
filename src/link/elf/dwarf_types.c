#include "link/elf/dwarf_types.h"

#include <dwarf.h>
#include <string.h>

#define MAX_DEPTH 64
#define MAX_ALIGNMENT 16
/* Sums of sizes in bits then cannot overflow. */
#define MAX_SIZE UINT32_MAX

struct type_reader {
    unsigned pointer_size;
    unsigned max_alignment;
    bool is_big_endian;
    unsigned depth;
    GHashTable *known; /* By the address of the DIE. */
    GPtrArray *types;
    GPtrArray *signatures;
};

static const struct ctype void_type = {.kind = CTYPE_VOID, .alignment = 1};

bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *result)
{
    Dwarf_Attribute value;
    return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &value), result);
}

bool die_has_flag(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(die, attribute, &value), &flag) == 0 && flag;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &value));
}

/* 0 if it is absent. */
static uint64_t die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    Dwarf_Op *operations;
    size_t count;
    /* DWARF 2 gives a member's offset as an expression. */
    if (dwarf_attr_integrate(die, attribute, &value) && dwarf_formudata(&value, &number) != 0 &&
        dwarf_getlocation(&value, &operations, &count) == 0 && count == 1)
        return operations->number;
    return number;
}

static void destroy_type(void *element)
{
    struct ctype *type = element;
    g_clear_pointer(&type->labels, g_array_unref);
    g_clear_pointer(&type->members, g_array_unref);
    g_free(type);
}

static void destroy_signature(void *element)
{
    g_array_unref(((struct signature *)element)->parameters);
    g_free(element);
}

struct type_reader *type_reader_create(unsigned pointer_size, unsigned max_alignment,
                                       bool is_big_endian)
{
    struct type_reader *reader = g_new(struct type_reader, 1);
    *reader = (struct type_reader){
        .pointer_size = pointer_size,
        .max_alignment = max_alignment,
        .is_big_endian = is_big_endian,
        .known = g_hash_table_new(NULL, NULL),
        .types = g_ptr_array_new_with_free_func(destroy_type),
        .signatures = g_ptr_array_new_with_free_func(destroy_signature),
    };
    return reader;
}

void type_reader_destroy(struct type_reader *reader)
{
    g_hash_table_unref(reader->known);
    g_ptr_array_unref(reader->types);
    g_ptr_array_unref(reader->signatures);
    g_free(reader);
}

static struct ctype *new_type(struct type_reader *reader, enum ctype_kind kind, uint64_t size)
{
    struct ctype *type = g_new(struct ctype, 1);
    *type = (struct ctype){
        .kind = kind, .size = size, .alignment = (unsigned)CLAMP(size, 1, reader->max_alignment)};
    type->member_alignment = type->alignment;
    g_ptr_array_add(reader->types, type);
    return type;
}

static struct ctype *new_opaque(struct type_reader *reader, uint64_t size)
{
    struct ctype *type = new_type(reader, CTYPE_OPAQUE, size);
    type->is_unusual = true;
    return type;
}

static struct ctype *new_sequence(struct type_reader *reader, enum ctype_kind kind,
                                  const struct ctype *element, uint64_t length)
{
    struct ctype *type = new_type(reader, kind, element->size * length);
    type->element = element;
    type->length = length;
    type->alignment = type->member_alignment = element->alignment;
    type->is_unusual = length == 0 || element->is_unusual;
    type->is_indirect = element->is_indirect;
    return type;
}

static const struct ctype *read_type_of(struct type_reader *reader, Dwarf_Die *die)
{
    Dwarf_Die type;
    return die_follow(die, DW_AT_type, &type) ? type_reader_read(reader, &type) : &void_type;
}

/* Of a parameter, a member or an element, none of which can be void. */
static const struct ctype *read_value_type_of(struct type_reader *reader, Dwarf_Die *die)
{
    const struct ctype *type = read_type_of(reader, die);
    return type == &void_type ? new_opaque(reader, 0) : type;
}

static struct ctype *new_float(struct type_reader *reader, uint64_t size, const char *name)
{
    /* Clang calls every complex type "complex". */
    return size == 4 || size == 8 || (size > 8 && size <= 16 && strstr(name, "long double"))
               ? new_type(reader, CTYPE_FLOAT, size)
               : new_opaque(reader, size);
}

static struct ctype *new_integer(struct type_reader *reader, uint64_t size, bool is_signed)
{
    if (size == 0 || size > 16 || (size & (size - 1)))
        return new_opaque(reader, size);
    struct ctype *type = new_type(reader, CTYPE_INTEGER, size);
    type->is_signed = is_signed;
    return type;
}

static struct ctype *read_base(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const char *name = dwarf_diename(die) ?: "";
    uint64_t encoding = die_number(die, DW_AT_encoding);
    switch (encoding) {
    case DW_ATE_float:
        return new_float(reader, size, name);
    case DW_ATE_complex_float:
        return new_sequence(reader, CTYPE_COMPLEX, new_float(reader, size / 2, name), 2);
    case DW_ATE_signed:
    case DW_ATE_signed_char:
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF: {
        struct ctype *type =
            new_integer(reader, size, encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
        type->is_character = g_str_equal(name, "char");
        return type;
    }
    default:
        return new_opaque(reader, size);
    }
}

static struct ctype *read_enumeration(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    const struct ctype *base = read_type_of(reader, die);
    struct ctype *type = new_integer(reader, size ?: base->size, base->is_signed);
    type->labels = g_array_new(false, false, sizeof(struct ctype_label));
    FOR_EACH_CHILD(child, die)
    {
        /* GCC gives only negative values a signed form. */
        struct ctype_label label = {dwarf_diename(&child),
                                    (int64_t)die_number(&child, DW_AT_const_value)};
        if (dwarf_tag(&child) == DW_TAG_enumerator && label.name)
            g_array_append_val(type->labels, label);
        type->is_signed |= base == &void_type && label.value < 0;
    }
    return type;
}

static struct ctype *read_pointer(struct type_reader *reader, Dwarf_Die *die)
{
    struct ctype *type = new_type(reader, CTYPE_POINTER, reader->pointer_size);
    type->has_pointee = die_follow(die, DW_AT_type, &type->pointee);
    type->points_to_constant = type->has_pointee && dwarf_tag(&type->pointee) == DW_TAG_const_type;
    return type;
}

/* To the Itanium ABI, an offset, or for a member function two words. */
static struct ctype *read_member_pointer(struct type_reader *reader, Dwarf_Die *die)
{
    struct ctype *word = new_integer(reader, reader->pointer_size, true);
    Dwarf_Die target;
    if (!die_follow(die, DW_AT_type, &target) || dwarf_peel_type(&target, &target) != 0 ||
        dwarf_tag(&target) != DW_TAG_subroutine_type)
        return word;
    struct ctype *type = new_type(reader, CTYPE_STRUCT, 2 * word->size);
    const struct ctype_member members[] = {
        {.name = "function", .type = word},
        {.name = "adjustment", .type = word, .offset_bits = word->size * 8},
    };
    type->members = g_array_append_vals(g_array_new(false, false, sizeof *members), members, 2);
    ctype_infer_alignment(type, 0);
    return type;
}

static struct ctype *read_array(struct type_reader *reader, Dwarf_Die *die)
{
    const struct ctype *element = read_value_type_of(reader, die);
    Dwarf_Word size = 0;
    dwarf_aggregate_size(die, &size);
    if (dwarf_hasattr(die, DW_AT_GNU_vector))
        return new_opaque(reader, size);
    return new_sequence(reader, CTYPE_ARRAY, element, element->size ? size / element->size : 0);
}

static struct ctype_member read_member(struct type_reader *reader, Dwarf_Die *die)
{
    struct ctype_member member = {
        .name = dwarf_diename(die),
        .type = read_value_type_of(reader, die),
        .offset_bits = die_number(die, DW_AT_data_member_location) * 8 +
                       die_number(die, DW_AT_data_bit_offset),
        .width_bits = (unsigned)die_number(die, DW_AT_bit_size),
        .alignment = (unsigned)die_number(die, DW_AT_alignment),
    };
    if (dwarf_hasattr(die, DW_AT_bit_offset)) {
        /* Before DWARF 5, it counts from the most significant bit of a unit of storage. */
        uint64_t from_top = die_number(die, DW_AT_bit_offset);
        uint64_t unit_bits = (die_number(die, DW_AT_byte_size) ?: member.type->size) * 8;
        member.offset_bits +=
            reader->is_big_endian ? from_top : unit_bits - from_top - member.width_bits;
    }
    return member;
}

static bool is_named_after(const char *method, const char *class)
{
    size_t length = strcspn(class, "<");
    return strncmp(method, class, length) == 0 && method[length] == '\0';
}

/* The tag of its one parameter, if that is a reference to the class itself. Otherwise 0. */
static int reference_to_class(Dwarf_Die *method, Dwarf_Die *class)
{
    int tag = 0;
    unsigned count = 0;
    FOR_EACH_CHILD(child, method)
    {
        Dwarf_Die reference;
        Dwarf_Die type;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || die_has_flag(&child, DW_AT_artificial))
            continue;
        count++;
        if (die_follow(&child, DW_AT_type, &reference) &&
            dwarf_peel_type(&reference, &reference) == 0 &&
            die_follow(&reference, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
            type.addr == class->addr)
            tag = dwarf_tag(&reference);
    }
    return count == 1 && tag != DW_TAG_pointer_type ? tag : 0;
}

/* The Itanium ABI's "non-trivial for the purposes of calls", apart from bases and members. */
static bool has_own_copying(Dwarf_Die *class)
{
    bool has_deleted = false;
    bool has_kept = false;
    FOR_EACH_CHILD(child, class)
    {
        if (die_number(&child, DW_AT_virtuality) != DW_VIRTUALITY_none)
            return true;
        if (dwarf_tag(&child) != DW_TAG_subprogram || die_has_flag(&child, DW_AT_artificial))
            continue;
        const char *name = dwarf_diename(&child) ?: "";
        int reference = reference_to_class(&child, class);
        bool copies = reference && is_named_after(name, dwarf_diename(class) ?: "?");
        bool is_deleted = die_has_flag(&child, DW_AT_deleted);
        if ((copies || name[0] == '~') && !is_deleted &&
            die_number(&child, DW_AT_defaulted) != DW_DEFAULTED_in_class)
            return true;
        /* Declaring a move assignment deletes the implicit copy constructor. */
        has_deleted |= (copies && is_deleted) || (reference == DW_TAG_rvalue_reference_type &&
                                                  g_str_equal(name, "operator="));
        has_kept |= copies && !is_deleted;
    }
    return has_deleted && !has_kept;
}

static struct ctype *read_struct(struct type_reader *reader, Dwarf_Die *die, uint64_t size)
{
    if (dwarf_hasattr(die, DW_AT_declaration))
        return new_opaque(reader, 0);
    struct ctype *type =
        new_type(reader, dwarf_tag(die) == DW_TAG_union_type ? CTYPE_UNION : CTYPE_STRUCT, size);
    type->members = g_array_new(false, false, sizeof(struct ctype_member));
    type->is_indirect = has_own_copying(die);
    FOR_EACH_CHILD(child, die)
    {
        bool is_base = dwarf_tag(&child) == DW_TAG_inheritance;
        if ((!is_base && dwarf_tag(&child) != DW_TAG_member) ||
            dwarf_hasattr(&child, DW_AT_declaration))
            continue;
        struct ctype_member member = read_member(reader, &child);
        type->is_indirect |= member.type->is_indirect;
        if (is_base && (dwarf_hasattr(&child, DW_AT_virtuality) ||
                        (member.type->members && member.type->members->len == 0)))
            continue;
        type->is_unusual |= member.type->is_unusual;
        g_array_append_val(type->members, member);
    }
    if (dwarf_hasattr(die, DW_AT_calling_convention))
        type->is_indirect = die_number(die, DW_AT_calling_convention) == DW_CC_pass_by_reference;
    ctype_infer_alignment(type, (unsigned)die_number(die, DW_AT_alignment));
    type->is_unusual |= type->members->len == 0 || type->alignment > MAX_ALIGNMENT;
    return type;
}

static const struct ctype *read_typedef(struct type_reader *reader, Dwarf_Die *die)
{
    const struct ctype *type = read_type_of(reader, die);
    if (g_strcmp0(dwarf_diename(die), "Objects_Id") != 0 || type->kind != CTYPE_INTEGER)
        return type;
    struct ctype *id = new_integer(reader, type->size, false);
    id->is_object_id = true;
    return id;
}

static const struct ctype *read_new(struct type_reader *reader, Dwarf_Die *die)
{
    uint64_t size = die_number(die, DW_AT_byte_size);
    Dwarf_Die definition;
    if (die_follow(die, DW_AT_signature, &definition))
        return type_reader_read(reader, &definition);
    switch (dwarf_tag(die)) {
    case DW_TAG_typedef:
        return read_typedef(reader, die);
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_subrange_type:
        return read_type_of(reader, die);
    case DW_TAG_atomic_type: {
        const struct ctype *type = read_type_of(reader, die);
        return ctype_is_aggregate(type) ? new_opaque(reader, type->size) : type;
    }
    case DW_TAG_base_type:
        return read_base(reader, die, size);
    case DW_TAG_enumeration_type:
        return read_enumeration(reader, die, size);
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return read_pointer(reader, die);
    case DW_TAG_ptr_to_member_type:
        return read_member_pointer(reader, die);
    case DW_TAG_array_type:
        return read_array(reader, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return read_struct(reader, die, size);
    default:
        if (g_strcmp0(dwarf_diename(die), "decltype(nullptr)") == 0)
            return read_pointer(reader, die);
        return new_opaque(reader, size);
    }
}

const struct ctype *type_reader_read(struct type_reader *reader, Dwarf_Die *die)
{
    const struct ctype *type = g_hash_table_lookup(reader->known, die->addr);
    if (type)
        return type;
    if (reader->depth == MAX_DEPTH)
        return new_opaque(reader, 0);
    reader->depth++;
    type = read_new(reader, die);
    if (type->size > MAX_SIZE)
        type = new_opaque(reader, MAX_SIZE);
    reader->depth--;
    g_hash_table_insert(reader->known, die->addr, (void *)type);
    return type;
}

/* What a function without a prototype receives. */
static const struct ctype *promote(struct type_reader *reader, const struct ctype *type)
{
    if (type->kind == CTYPE_FLOAT && type->size == 4)
        return new_type(reader, CTYPE_FLOAT, 8);
    return type->kind == CTYPE_INTEGER && type->size < 4 ? new_integer(reader, 4, true) : type;
}

static void read_parameters(struct type_reader *reader, Dwarf_Die *die, bool is_promoted,
                            struct signature *signature)
{
    FOR_EACH_CHILD(child, die)
    {
        if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            read_parameters(reader, &child, is_promoted, signature);
        signature->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        struct parameter parameter = {die_string(&child, DW_AT_name),
                                      read_value_type_of(reader, &child), child};
        if (is_promoted)
            parameter.type = promote(reader, parameter.type);
        g_array_append_val(signature->parameters, parameter);
    }
}

static bool is_one_of(int value, const int *list, size_t count)
{
    while (count > 0 && list[count - 1] != value)
        count--;
    return count > 0;
}

static bool is_structor(Dwarf_Die *die)
{
    const char *name = die_string(die, DW_AT_name) ?: "";
    Dwarf_Die type;
    return name[0] == '~' ||
           (die_follow(die, DW_AT_object_pointer, &type) && die_follow(&type, DW_AT_type, &type) &&
            dwarf_peel_type(&type, &type) == 0 && die_follow(&type, DW_AT_type, &type) &&
            dwarf_peel_type(&type, &type) == 0 &&
            strcspn(name, "<") == strcspn(dwarf_diename(&type) ?: "", "<") &&
            strncmp(name, dwarf_diename(&type) ?: "", strcspn(name, "<")) == 0);
}

/* With -g1 a unit names its functions, and gives them neither parameters nor results. */
static bool has_types(Dwarf_Die *unit)
{
    FOR_EACH_CHILD(child, unit)
    {
        if (dwarf_hasattr(&child, DW_AT_type) || dwarf_hasattr(&child, DW_AT_byte_size))
            return true;
    }
    return false;
}

struct signature *type_reader_read_signature(struct type_reader *reader, Dwarf_Die *die)
{
    static const int c[] = {DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, 0x2c /* C17 */};
    static const int cxx[] = {DW_LANG_C_plus_plus,    DW_LANG_C_plus_plus_03,
                              DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14,
                              0x2a /* C++17 */,       0x2b /* C++20 */};
    Dwarf_Die unit;
    dwarf_diecu(die, &unit, NULL, NULL);
    bool is_c = is_one_of(dwarf_srclang(&unit), c, G_N_ELEMENTS(c));
    bool is_prototyped = die_has_flag(die, DW_AT_prototyped);
    if (!is_prototyped && (dwarf_tag(die) == DW_TAG_subroutine_type || !has_types(&unit)))
        return NULL;

    struct signature *signature = g_new(struct signature, 1);
    *signature = (struct signature){
        .result = read_type_of(reader, die),
        .parameters = g_array_new(false, false, sizeof(struct parameter)),
        .has_own_convention = (!is_c && !is_one_of(dwarf_srclang(&unit), cxx, G_N_ELEMENTS(cxx))) ||
                              die_number(die, DW_AT_calling_convention) > DW_CC_normal,
    };
    g_ptr_array_add(reader->signatures, signature);

    /* An instance may reorder its parameters, but only it knows a constructor's hidden ones. */
    Dwarf_Die origin = *die;
    if ((is_c || !is_structor(die)) && dwarf_hasattr(die, DW_AT_abstract_origin))
        die_follow(die, DW_AT_abstract_origin, &origin);
    read_parameters(reader, &origin, is_c && !is_prototyped, signature);
    return signature;
}
