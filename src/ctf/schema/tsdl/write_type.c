/* Writes the field types of TSDL metadata. */
#include "ctf/schema/roles.h"
#include "ctf/schema/tsdl/spelling.h"
#include "ctf/schema/tsdl/tsdl.h"
#include "ctf/schema/tsdl/words.h"

#include <inttypes.h>
#include <string.h>

static void write_type(struct tsdl_writer *writer, const struct type *type, const char *extras);

/* What 1.8 has no word for, as the items of an attribute list. Empty if there is nothing. */
static char *format_extras(struct tsdl_writer *writer, const struct type *type)
{
    GString *out = g_string_new(NULL);
    if (type->kind == TYPE_BLOB && !(type->roles & ROLE_TRACE_UUID)) {
        g_string_append(out, "blob = ");
        tsdl_append_string(out, type->media_type ? type->media_type : "");
        g_string_append(out, ", ");
    }
    if (type->hints.format) {
        g_string_append(out, "format = ");
        tsdl_append_string(out, type->hints.format);
        g_string_append(out, ", ");
    }
    if (type->hints.printers) {
        g_string_append(out, "printers = [");
        for (size_t i = 0; type->hints.printers[i]; i++) {
            g_string_append(out, i ? ", " : " ");
            tsdl_append_string(out, type->hints.printers[i]);
        }
        g_string_append(out, " ], ");
    }
    tsdl_write_attributes(writer, out, type->attributes, type, NULL, ", ");
    g_string_truncate(out, out->len ? out->len - strlen(", ") : 0);
    return g_string_free(out, false);
}

static void write_extras(const struct tsdl_writer *writer, GString *out, const char *extras)
{
    if (extras[0] && writer->version == CTF_1_8)
        g_string_append_printf(out, " " TSDL_ANNOTATION " ( %s ) */", extras);
    else if (extras[0])
        g_string_append_printf(out, " ( %s )", extras);
}

/* Takes the layout as "a = 1, b = 2", in which no value has a comma. */
static void write_scalar(const struct tsdl_writer *writer, GString *out, const char *keyword,
                         char *layout, const char *extras)
{
    if (writer->version == CTF_1_9) {
        g_string_append_printf(out, "%s ( %s%s%s )", keyword, layout, extras[0] ? ", " : "",
                               extras);
        return;
    }
    g_string_append_printf(out, "%s { %s; }", keyword, g_strdelimit(layout, ",", ';'));
    write_extras(writer, out, extras);
}

/*
 * Babeltrace 1 aborts on a byte-aligned integer of 3, 5, 6 or 7 bytes. Where all fields are whole
 * bytes, no alignment gives the same layout.
 */
static unsigned alignment_to_write(const struct tsdl_writer *writer, const struct type *type)
{
    bool has_odd_size = type->size_bits & (type->size_bits - 1);
    if (has_odd_size && type->alignment_bits == 8 && !writer->has_bit_fields)
        return 1;
    return MAX(type->alignment_bits, 1);
}

static void append_placement(const struct tsdl_writer *writer, GString *layout,
                             const struct type *type)
{
    g_string_append_printf(layout, ", align = %u", alignment_to_write(writer, type));
    if (type->is_big_endian != writer->is_big_endian)
        g_string_append_printf(layout, ", byte_order = %s", type->is_big_endian ? "be" : "le");
}

static void write_alias(struct tsdl_writer *writer, const char *name, char *layout)
{
    if (g_hash_table_add(writer->alias_names, g_strdup(name))) {
        g_string_append(writer->aliases, "typealias ");
        write_scalar(writer, writer->aliases, "integer", layout, "");
        g_string_append_printf(writer->aliases, " := %s;\n", name);
    }
    g_string_append(writer->out, name);
}

static void write_integer(struct tsdl_writer *writer, const struct type *type, const char *extras)
{
    g_autoptr(GString) layout = g_string_new(NULL);
    g_autoptr(GString) alias = g_string_new(NULL);
    g_string_printf(layout, "size = %u", type->size_bits);
    g_string_printf(alias, "%sint%u", type->is_signed ? "" : "u", type->size_bits);
    append_placement(writer, layout, type);
    if (alignment_to_write(writer, type) != 8)
        g_string_append_printf(alias, "_align%u", alignment_to_write(writer, type));
    if (type->is_big_endian != writer->is_big_endian)
        g_string_append(alias, type->is_big_endian ? "_be" : "_le");
    g_string_append_printf(layout, ", signed = %s", type->is_signed ? "true" : "false");
    if (type->display_base && type->display_base != 10) {
        g_string_append_printf(layout, ", base = %u", type->display_base);
        g_string_append_printf(alias, "_base%u", type->display_base);
    }
    g_string_append(alias, "_t");
    bool is_time = type->roles & (ROLE_TIMESTAMP | ROLE_PACKET_END_TIMESTAMP) && writer->clock_name;
    if (is_time)
        g_string_append_printf(layout, ", map = clock.%s.value", writer->clock_name);
    if (is_time || extras[0])
        write_scalar(writer, writer->out, "integer", layout->str, extras);
    else
        write_alias(writer, alias->str, layout->str);
}

static void write_bound(GString *out, uint64_t value, bool is_signed)
{
    if (is_signed)
        g_string_append_printf(out, "%" PRId64, (int64_t)value);
    else
        g_string_append_printf(out, "%" PRIu64, value);
}

/* CTF 2 lets a range go past what the integer can hold. Returns false if nothing is left. */
static bool narrow_to_type(struct range *range, const struct type *integer)
{
    /* Flipping the top bit puts signed numbers in unsigned order. */
    uint64_t flip = (uint64_t)integer->is_signed << 63;
    uint64_t most = type_largest_value(integer), least = integer->is_signed ? ~most : 0;
    uint64_t lower = MAX(range->lower ^ flip, least ^ flip);
    uint64_t upper = MIN(range->upper ^ flip, most ^ flip);
    *range = (struct range){lower ^ flip, upper ^ flip};
    return lower <= upper;
}

static void write_enum(struct tsdl_writer *writer, const struct type *type)
{
    GString *out = writer->out;
    g_string_append(out, "enum : ");
    write_integer(writer, type, "");
    const char *separator = " { ";
    for (size_t i = 0; i < type->mapping_count; i++) {
        const struct mapping *mapping = &type->mappings[i];
        for (size_t j = 0; j < mapping->values.count; j++) {
            struct range range = mapping->values.ranges[j];
            if (!narrow_to_type(&range, type))
                continue;
            g_string_append(out, separator);
            separator = ", ";
            tsdl_append_string(out, mapping->label);
            g_string_append(out, " = ");
            write_bound(out, range.lower, type->is_signed);
            if (range.upper != range.lower) {
                g_string_append(out, " ... ");
                write_bound(out, range.upper, type->is_signed);
            }
        }
    }
    g_string_append(out, " }");
}

static void write_float(struct tsdl_writer *writer, const struct type *type, const char *extras)
{
    unsigned size = type->size_bits;
    unsigned exponent_bits = size == 16 ? 5 : size == 32 ? 8 : 11;
    g_autoptr(GString) layout = g_string_new(NULL);
    g_string_printf(layout, "exp_dig = %u, mant_dig = %u", exponent_bits, size - exponent_bits);
    append_placement(writer, layout, type);
    write_scalar(writer, writer->out, "floating_point", layout->str, extras);
}

static bool has_dimension(const struct type *type)
{
    return type->kind == TYPE_ARRAY || type->kind == TYPE_BLOB ||
           (type->kind == TYPE_STRING && type->extent != EXTENT_TERMINATED);
}

static const char *find_inexpressible(const struct type *type)
{
    if (type->kind == TYPE_BOOLEAN)
        return "a boolean";
    if (type->kind == TYPE_BIT_ARRAY)
        return type->mapping_count ? "a bit map" : "a bit array";
    if (type->has_twin_names)
        return "two fields of one name";
    if (type->kind == TYPE_OPTIONAL)
        return "an optional";
    if (type->kind == TYPE_INTEGER && type->extent == EXTENT_TERMINATED)
        return "a variable-length integer";
    if (type->kind == TYPE_STRING && type->encoding != ENCODING_UTF8)
        return "a UTF-16 or UTF-32 string";
    if (type->kind == TYPE_ARRAY && type->alignment_bits > type_content_alignment(type))
        return "an array that is aligned more strictly than its elements";
    return type->has_reversed_bits ? "a reversed bit order" : NULL;
}

static void check_expressible(struct tsdl_writer *writer, const struct type *type)
{
    const char *construct = find_inexpressible(type);
    if (construct)
        tsdl_refuse_field(writer, construct);
}

/* Writes the innermost element type, and adds `[length]` to the declarator for each dimension. */
static void write_dimensions(struct tsdl_writer *writer, const struct type *type,
                             GString *declarator, const char *extras)
{
    check_expressible(writer, type);
    g_string_append_c(declarator, '[');
    if (type->extent == EXTENT_LOCATED)
        tsdl_write_location(writer, declarator, &type->location);
    else
        g_string_append_printf(declarator, "%" PRIu64, type->length);
    write_extras(writer, declarator, extras);
    g_string_append_c(declarator, ']');

    if (type->kind == TYPE_STRING) {
        char layout[] = "size = 8, align = 8, signed = false, encoding = UTF8";
        write_alias(writer, "utf8_t", layout);
    } else if (type->kind == TYPE_BLOB) {
        char layout[] = "size = 8, align = 8, signed = false, base = 16";
        write_alias(writer, "byte_t", layout);
    } else {
        g_autofree char *element_extras = format_extras(writer, type->element);
        walk_enter(&writer->walk, type);
        if (has_dimension(type->element))
            write_dimensions(writer, type->element, declarator, element_extras);
        else
            write_type(writer, type->element, element_extras);
        walk_leave(&writer->walk);
    }
}

static void write_indent(struct tsdl_writer *writer)
{
    for (unsigned i = 0; i < writer->indent; i++)
        g_string_append_c(writer->out, '\t');
}

static void write_members(struct tsdl_writer *writer, const struct type *type,
                          const struct type *selector)
{
    g_string_append(writer->out, " {\n");
    writer->indent++;
    struct walk_step *step = walk_enter(&writer->walk, type);
    for (; step->index < type->member_count; step->index++) {
        const struct type *member = type->members[step->index].type;
        g_autoptr(GString) declarator = g_string_new(NULL);
        if (selector)
            tsdl_write_option_name(writer, declarator, selector);
        else
            tsdl_write_member_name(writer, declarator);
        g_autofree char *spelling = g_strdup(declarator->str);
        writer->spellings[writer->walk.depth - 1] = spelling;
        write_indent(writer);
        if (has_dimension(member))
            write_dimensions(writer, member, declarator, "");
        else
            write_type(writer, member, "");
        g_autofree char *extras = format_extras(writer, member);
        write_extras(writer, declarator, extras);
        g_string_append_printf(writer->out, " %s;\n", declarator->str);
    }
    walk_leave(&writer->walk);
    writer->indent--;
    write_indent(writer);
    g_string_append_c(writer->out, '}');
}

static void write_variant(struct tsdl_writer *writer, const struct type *type)
{
    g_string_append(writer->out, "variant <");
    const struct type *selector = tsdl_write_location(writer, writer->out, &type->location);
    g_string_append_c(writer->out, '>');
    if (selector)
        write_members(writer, type, selector);
}

static void write_struct(struct tsdl_writer *writer, const struct type *type)
{
    g_string_append(writer->out, "struct");
    write_members(writer, type, NULL);
    if (type->alignment_bits > type_content_alignment(type))
        g_string_append_printf(writer->out, " align(%u)", type->alignment_bits);
}

static void write_type(struct tsdl_writer *writer, const struct type *type, const char *extras)
{
    check_expressible(writer, type);
    if (type->kind == TYPE_INTEGER && type->mapping_count == 0) {
        write_integer(writer, type, extras);
        return;
    }
    if (type->kind == TYPE_FLOAT) {
        write_float(writer, type, extras);
        return;
    }
    if (type->kind == TYPE_INTEGER)
        write_enum(writer, type);
    else if (type->kind == TYPE_STRING)
        g_string_append(writer->out, "string");
    else if (type->kind == TYPE_STRUCT)
        write_struct(writer, type);
    else if (type->kind == TYPE_VARIANT)
        write_variant(writer, type);
    write_extras(writer, writer->out, extras);
}

void tsdl_write_scope(struct tsdl_writer *writer, enum scope scope, const struct type *root)
{
    walk_begin_scope(&writer->walk, scope, root);
    if (!root)
        return;
    const char *key_in_block = strchr(scope_names[scope].tsdl, '.') + 1;
    g_string_append_printf(writer->out, "\t%s := ", key_in_block);
    writer->indent = 1;
    g_autofree char *extras = format_extras(writer, root);
    write_type(writer, root, extras);
    g_string_append(writer->out, ";\n");
}
