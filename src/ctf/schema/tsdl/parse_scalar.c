/* Reads integers, floats, strings and enumerations, and the attribute lists of all types. */
#include "ctf/schema/tsdl/parser.h"
#include "ctf/schema/tsdl/tsdl.h"

#include <inttypes.h>
#include <string.h>

#define MAX_INTEGER_BITS 65536

enum key {
    KEY_FORMAT,
    KEY_PRINTERS,
    KEY_ALIGN,
    KEY_BYTE_ORDER,
    KEY_SIZE,
    KEY_SIGNED,
    KEY_BASE,
    KEY_MAP,
    KEY_ENCODING,
    KEY_EXPONENT,
    KEY_MANTISSA,
    KEY_BLOB,
};

static const char *const keys[] = {"format",   "printers", "align", "byte_order", "size",
                                   "signed",   "base",     "map",   "encoding",   "exp_dig",
                                   "mant_dig", "blob",     NULL};

struct list {
    struct tsdl_parser *parser;
    struct draft *draft;
    bool defines_type; /* Otherwise the size of the type is settled. */
    struct property property;
    uint64_t exponent_bits;
    uint64_t mantissa_bits;
};

static bool is_byte(const struct type *type)
{
    return type->kind == TYPE_INTEGER && type->size_bits == 8 && type->alignment_bits == 8;
}

static bool key_applies(int key, const struct type *type)
{
    bool is_number = type->kind == TYPE_INTEGER || type->kind == TYPE_FLOAT;
    switch (key) {
    case KEY_FORMAT:
    case KEY_PRINTERS:
        return true;
    case KEY_ALIGN:
        return is_number || type->kind == TYPE_STRUCT;
    case KEY_BYTE_ORDER:
        return is_number;
    case KEY_ENCODING:
        return type->kind == TYPE_INTEGER || type->kind == TYPE_STRING;
    case KEY_EXPONENT:
    case KEY_MANTISSA:
        return type->kind == TYPE_FLOAT;
    case KEY_BLOB:
        return type->kind == TYPE_ARRAY && is_byte(type->element);
    default:
        return key >= 0 && type->kind == TYPE_INTEGER;
    }
}

bool tsdl_is_key_of_type(const char *name, const struct type *type)
{
    for (int key = 0; keys[key]; key++) {
        if (g_str_equal(name, keys[key]))
            return key_applies(key, type);
    }
    return false;
}

static uint8_t read_base(const struct property *property)
{
    static const struct choice bases[] = {
        {"decimal", 10}, {"dec", 10},   {"d", 10},  {"i", 10}, {"u", 10},    {"hexadecimal", 16},
        {"hex", 16},     {"x", 16},     {"X", 16},  {"p", 16}, {"octal", 8}, {"oct", 8},
        {"o", 8},        {"binary", 2}, {"bin", 2}, {"b", 2},  {NULL, 0},
    };
    if (property->value.kind != VALUE_INTEGER)
        return (uint8_t)property_choice(property, bases);
    uint64_t base = property_unsigned(property);
    if (base != 2 && base != 8 && base != 10 && base != 16)
        property_fail(property, "2, 8, 10 or 16");
    return (uint8_t)base;
}

static const char *read_clock_name(const struct property *property)
{
    g_auto(GStrv) parts = g_strsplit(property_text(property), ".", 4);
    if (g_strv_length(parts) == 3 && g_str_equal(parts[0], "clock") &&
        g_str_equal(parts[2], "value"))
        return schema_copy_text(property->drafting->schema, parts[1]);
    property_fail(property, "clock.NAME.value");
    return NULL;
}

static void read_hint(const struct property *property, enum key key, struct hints *hints)
{
    struct schema *schema = property->drafting->schema;
    const struct tsdl_value *value = &property->value;
    bool is_valid = value->kind == (key == KEY_FORMAT ? VALUE_STRING : VALUE_LIST);
    for (size_t i = 0; i < value->item_count; i++)
        is_valid &= value->items[i].kind == VALUE_STRING || value->items[i].kind == VALUE_PATH;
    if (!is_valid) {
        /* In 1.8 the word may mean something else. */
        if (schema->version == CTF_1_9)
            property_fail(property, key == KEY_FORMAT ? "a string" : "a list of strings");
    } else if (key == KEY_FORMAT) {
        hints->format = schema_copy_text(schema, value->text);
    } else {
        hints->printers = schema_allocate(schema, (value->item_count + 1) * sizeof(char *));
        for (size_t i = 0; i < value->item_count; i++)
            hints->printers[i] = schema_copy_text(schema, value->items[i].text);
    }
}

static void read_size(struct list *list, enum key key)
{
    const struct property *property = &list->property;
    uint64_t bits = property_unsigned(property);
    if (!list->defines_type)
        property_fail(property, "given where the type is defined");
    else if (bits == 0 || bits > MAX_INTEGER_BITS)
        property_fail(property, "from 1 to " G_STRINGIFY(MAX_INTEGER_BITS));
    else if (key == KEY_SIZE)
        list->draft->type.size_bits = (uint32_t)bits;
    else
        *(key == KEY_EXPONENT ? &list->exponent_bits : &list->mantissa_bits) = bits;
}

static void apply(struct list *list, enum key key)
{
    static const struct choice orders[] = {
        {"le", 0}, {"be", 1}, {"network", 1}, {"native", -1}, {NULL, 0}};
    static const struct choice encodings[] = {{"none", 0},  {"UTF8", 1},  {"utf8", 1},
                                              {"ASCII", 1}, {"ascii", 1}, {NULL, 0}};
    const struct property *property = &list->property;
    struct type *type = &list->draft->type;
    if (key == KEY_FORMAT || key == KEY_PRINTERS) {
        read_hint(property, key, &type->hints);
    } else if (key == KEY_ALIGN) {
        uint32_t bits = drafting_check_alignment(property->drafting, property->line,
                                                 property_unsigned(property));
        type->alignment_bits = MAX(bits, type_content_alignment(type));
    } else if (key == KEY_BYTE_ORDER) {
        int order = property_choice(property, orders);
        type->is_big_endian = order < 0 ? list->parser->is_big_endian : order;
    } else if (key == KEY_SIGNED) {
        type->is_signed = property_boolean(property);
    } else if (key == KEY_BASE) {
        type->display_base = read_base(property);
    } else if (key == KEY_MAP) {
        list->draft->clock_name = read_clock_name(property);
        list->draft->depends_on_place = true;
    } else if (key == KEY_ENCODING) {
        list->draft->is_text = property_choice(property, encodings);
    } else if (key == KEY_BLOB) {
        const char *media_type = property_text(property);
        type->kind = TYPE_BLOB;
        type->element = NULL;
        type->media_type =
            *media_type ? schema_copy_text(property->drafting->schema, media_type) : NULL;
    } else {
        read_size(list, key);
    }
}

static void read_item(struct list *list)
{
    struct lexer *lexer = &list->parser->lexer;
    property_read_key(&list->property, lexer);
    lexer_expect(lexer, '=');
    property_read_value(&list->property, lexer);
    int key = property_identify(&list->property, keys);
    if (key_applies(key, &list->draft->type))
        apply(list, (enum key)key);
    else
        property_keep(&list->property, &list->draft->type.attributes);
}

/* Reads `{ a = 1; }` or `( a = 1, b = 2 )`. */
static void read_list(struct list *list)
{
    struct lexer *lexer = &list->parser->lexer;
    bool has_braces = lexer_accept(lexer, '{');
    int close = has_braces ? '}' : ')';
    if (lexer_peek(lexer) == '(' && !lexer->token.is_annotation &&
        lexer->drafting->schema->version != CTF_1_9)
        drafting_fail(lexer->drafting, lexer->token.line, "an attribute list needs CTF 1.9");
    if (!has_braces && !lexer_accept(lexer, '('))
        lexer_fail_expecting(lexer, "`{`");
    while (lexer_peek(lexer) != close && lexer_peek(lexer) != TOKEN_END) {
        if (has_braces && lexer_accept(lexer, ';'))
            continue;
        read_item(list);
        if (has_braces)
            lexer_expect(lexer, ';');
        else if (!lexer_accept(lexer, ','))
            break;
    }
    lexer_expect(lexer, close);
}

struct draft *tsdl_parse_attributes(struct tsdl_parser *parser, struct draft *draft)
{
    if (lexer_peek(&parser->lexer) != '(')
        return draft;
    struct list list = {.parser = parser, .draft = draft_copy(parser->drafting, draft)};
    read_list(&list);
    return list.draft;
}

static void finish_float(const struct list *list)
{
    uint64_t exponent = list->exponent_bits, mantissa = list->mantissa_bits;
    if (!exponent || !mantissa)
        drafting_fail(list->parser->drafting, list->draft->line,
                      "a floating_point needs `exp_dig` and `mant_dig`");
    else if (!(exponent == 5 && mantissa == 11) && !(exponent == 8 && mantissa == 24) &&
             !(exponent == 11 && mantissa == 53))
        drafting_refuse(list->parser->drafting, list->draft->line,
                        "only IEEE 754 numbers of 16, 32 and 64 bits are supported");
    list->draft->type.size_bits = (uint32_t)(exponent + mantissa);
}

/* An integer of more than 64 bits is shown as its bytes. */
static struct draft *widen(struct drafting *drafting, const struct draft *integer)
{
    if (integer->type.size_bits % 8 || integer->type.alignment_bits % 8)
        drafting_refuse(drafting, integer->line,
                        "an integer of more than 64 bits must be made of whole, aligned bytes");
    struct draft *byte = draft_create(drafting, TYPE_INTEGER, integer->line);
    byte->type.size_bits = byte->type.alignment_bits = 8;
    byte->type.display_base = 16;
    struct draft *array = draft_create(drafting, TYPE_ARRAY, integer->line);
    array->type.alignment_bits = integer->type.alignment_bits;
    array->type.length = integer->type.size_bits / 8;
    array->type.element = &byte->type;
    array->type.hints = integer->type.hints;
    draft_close(drafting, array);
    return array;
}

struct draft *tsdl_parse_scalar(struct tsdl_parser *parser, enum type_kind kind)
{
    struct lexer *lexer = &parser->lexer;
    struct draft *draft = draft_create(parser->drafting, kind, lexer->token.line);
    struct list list = {.parser = parser, .draft = draft, .defines_type = true};
    if (kind == TYPE_STRING) {
        draft->type.extent = EXTENT_TERMINATED;
        if (lexer_peek(lexer) == '{')
            read_list(&list);
        return tsdl_parse_attributes(parser, draft);
    }
    draft->type.is_big_endian = parser->is_big_endian;
    read_list(&list);
    if (kind == TYPE_FLOAT)
        finish_float(&list);
    else if (draft->type.size_bits == 0)
        drafting_fail(parser->drafting, draft->line, "an integer needs a `size`");
    if (!(list.property.seen & 1U << KEY_ALIGN))
        draft->type.alignment_bits = draft->type.size_bits % 8 ? 1 : 8;
    if (draft->type.size_bits > 64)
        draft = widen(parser->drafting, draft);
    return tsdl_parse_attributes(parser, draft);
}

static uint64_t read_bound(struct lexer *lexer, const struct type *integer, const char *label)
{
    struct property bound = {.drafting = lexer->drafting, .key = label, .line = lexer->token.line};
    property_read_value(&bound, lexer);
    int64_t value = property_signed(&bound);
    bool is_negative = bound.value.is_negative;
    if ((is_negative && !integer->is_signed) ||
        bound.value.magnitude - is_negative > type_largest_value(integer))
        drafting_fail(lexer->drafting, bound.line,
                      "the value of `%s` does not fit in %s %u-bit integer", label,
                      integer->is_signed ? "a signed" : "an unsigned", integer->size_bits);
    return (uint64_t)value;
}

static struct range read_range(struct lexer *lexer, const struct type *integer, const char *label,
                               const struct range *previous)
{
    unsigned line = lexer->token.line;
    if (!lexer_accept(lexer, '=')) {
        if (previous && previous->upper == type_largest_value(integer))
            drafting_fail(lexer->drafting, line, "the value of `%s` does not fit in %u bits", label,
                          integer->size_bits);
        uint64_t value = previous ? previous->upper + 1 : 0;
        return (struct range){value, value};
    }
    struct range range;
    range.lower = range.upper = read_bound(lexer, integer, label);
    if (lexer_accept(lexer, TOKEN_ELLIPSIS))
        range.upper = read_bound(lexer, integer, label);
    if (integer->is_signed ? (int64_t)range.lower > (int64_t)range.upper
                           : range.lower > range.upper)
        drafting_fail(lexer->drafting, line, "the range of `%s` ends before it starts", label);
    return range;
}

/* The capacity of a set is its count rounded up to a power of two. */
static void add_range(struct schema *schema, struct range_set *set, struct range range)
{
    if ((set->count & (set->count - 1)) == 0) {
        struct range *larger = schema_allocate(schema, MAX(2 * set->count, 1) * sizeof range);
        if (set->count)
            memcpy(larger, set->ranges, set->count * sizeof range);
        set->ranges = larger;
    }
    set->ranges[set->count++] = range;
}

struct draft *tsdl_parse_enumerators(struct tsdl_parser *parser, const struct draft *container)
{
    struct lexer *lexer = &parser->lexer;
    struct schema *schema = parser->drafting->schema;
    struct draft *draft = draft_copy(parser->drafting, container);
    draft->line = lexer->token.line;
    if (draft->type.kind != TYPE_INTEGER || draft->type.mapping_count)
        drafting_fail(parser->drafting, draft->line, "the type of an enum must be an integer");
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct mapping));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    struct range range = {0};
    lexer_expect(lexer, '{');
    do {
        const char *label = lexer->token.text;
        if (!lexer_accept(lexer, TOKEN_WORD) && !lexer_accept(lexer, TOKEN_STRING)) {
            lexer_fail_expecting(lexer, "an enum label");
            break;
        }
        range = read_range(lexer, &draft->type, label, mappings->len ? &range : NULL);
        guint position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, label));
        if (!position) {
            struct mapping mapping = {.label = schema_copy_text(schema, label)};
            position = g_array_append_val(mappings, mapping)->len;
            g_hash_table_insert(positions, (void *)label, GUINT_TO_POINTER(position));
        }
        add_range(schema, &g_array_index(mappings, struct mapping, position - 1).values, range);
    } while (lexer_accept(lexer, ',') && lexer_peek(lexer) != '}');
    lexer_expect(lexer, '}');
    draft->type.mapping_count = mappings->len;
    draft->type.mappings =
        schema_copy(schema, mappings->data, mappings->len * sizeof(struct mapping));
    return draft;
}
