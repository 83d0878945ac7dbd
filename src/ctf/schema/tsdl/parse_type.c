/* Reads named types, structs, variants, arrays and sequences. */
#include "ctf/schema/roles.h"
#include "ctf/schema/tsdl/parser.h"
#include "ctf/schema/tsdl/words.h"

#include <string.h>

void tsdl_enter_scope(struct tsdl_parser *parser, struct lexical_scope *scope)
{
    scope->outer = parser->scope;
    scope->depth = scope->outer ? scope->outer->depth + 1 : 0;
    parser->scope = scope;
    if (scope->depth > SCHEMA_MAX_DEPTH)
        drafting_refuse(parser->drafting, parser->lexer.token.line, "types nest more than %d deep",
                        SCHEMA_MAX_DEPTH);
}

void tsdl_leave_scope(struct tsdl_parser *parser)
{
    g_clear_pointer(&parser->scope->types, g_hash_table_unref);
    parser->scope = parser->scope->outer;
}

/* The name of a struct, variant or enum includes that keyword. */
static void define_type(struct tsdl_parser *parser, const char *name, struct draft *draft)
{
    struct lexical_scope *scope = parser->scope;
    if (!scope->types)
        scope->types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!g_hash_table_insert(scope->types, g_strdup(name), draft))
        drafting_fail(parser->drafting, parser->lexer.token.line, "`%s` is defined twice", name);
}

static struct draft *find_type(struct tsdl_parser *parser, const char *name)
{
    for (const struct lexical_scope *scope = parser->scope; scope; scope = scope->outer) {
        struct draft *draft = scope->types ? g_hash_table_lookup(scope->types, name) : NULL;
        if (draft)
            return draft;
    }
    if (g_str_has_prefix(name, "const "))
        return find_type(parser, name + strlen("const "));
    drafting_fail(parser->drafting, parser->lexer.token.line, "unknown type `%s`", name);
    return draft_create(parser->drafting, TYPE_STRUCT, 0);
}

static bool at_identifier(const struct lexer *lexer)
{
    return lexer_peek(lexer) == TOKEN_WORD &&
           (lexer->token.is_escaped || !tsdl_is_keyword(lexer->token.text));
}

static const char *read_identifier(struct lexer *lexer, const char *purpose)
{
    const char *text = lexer->token.text;
    if (at_identifier(lexer)) {
        lexer_advance(lexer);
        return text;
    }
    if (lexer_peek(lexer) == TOKEN_WORD)
        drafting_fail(lexer->drafting, lexer->token.line, "the keyword `%s` cannot be %s", text,
                      purpose);
    lexer_fail_expecting(lexer, purpose);
    return "";
}

static bool at_c_keyword(const struct lexer *lexer)
{
    static const char *const words[] = {"_Bool",  "_Complex", "_Imaginary", "char", "const",
                                        "double", "float",    "int",        "long", "short",
                                        "signed", "unsigned", "void"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (lexer_at_keyword(lexer, words[i]))
            return true;
    }
    return false;
}

/* Reads `uint8_t`, `unsigned long`, `void *` and the like. */
static char *read_type_name(struct lexer *lexer)
{
    GString *name = g_string_new(NULL);
    bool has_type = false;
    for (int words = 0; words < 8; words++) {
        bool is_pointer = has_type && lexer_peek(lexer) == '*';
        if (!is_pointer && !at_c_keyword(lexer) && (has_type || !at_identifier(lexer)))
            break;
        has_type |= !lexer_at_keyword(lexer, "const");
        g_string_append(name, words ? " " : "");
        g_string_append(name, is_pointer ? "*" : lexer->token.text);
        lexer_advance(lexer);
    }
    if (!has_type)
        read_identifier(lexer, "a type name");
    return g_string_free(name, false);
}

/* Makes a reference absolute if it starts with the name of a scope. */
static void strip_scope(struct draft_reference *reference)
{
    for (enum scope scope = 0; scope < SCOPE_COUNT && reference->depth > 2; scope++) {
        g_auto(GStrv) words = g_strsplit(scope_names[scope].tsdl, ".", -1);
        size_t same = 0;
        while (words[same] && same + 1 < reference->depth &&
               g_str_equal(words[same], reference->path[same]))
            same++;
        if (!words[same]) {
            *reference = (struct draft_reference){
                .path = reference->path + same,
                .depth = reference->depth - same,
                .has_scope = true,
                .scope = scope,
            };
            return;
        }
    }
}

/*
 * A name means the field that is in sight where it is written; failing that, where the type is
 * used. Returns the field, if it is in sight and directly named.
 */
static const struct type *anchor_reference(struct tsdl_parser *parser, struct draft *draft)
{
    struct draft_reference *reference = draft->reference;
    bool is_in_body = false;
    for (const struct lexical_scope *scope = parser->scope; scope; scope = scope->outer) {
        is_in_body |= scope->body != NULL;
        if (!scope->body || scope->body->type.kind != TYPE_STRUCT)
            continue;
        const struct type *field = g_hash_table_lookup(scope->member_types, reference->path[0]);
        if (field) {
            reference->anchor = scope->body->serial;
            return reference->depth == 1 ? field : NULL;
        }
    }
    if (!is_in_body && draft->type.kind != TYPE_VARIANT && reference->depth == 1)
        g_ptr_array_add(parser->loose_drafts, draft);
    return NULL;
}

static const struct type *read_reference(struct tsdl_parser *parser, struct draft *draft)
{
    struct lexer *lexer = &parser->lexer;
    struct schema *schema = parser->drafting->schema;
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    bool starts_with_keyword = !at_identifier(lexer);
    do {
        if (lexer_peek(lexer) != TOKEN_WORD) {
            lexer_fail_expecting(lexer, "the name of a field");
            return NULL;
        }
        g_ptr_array_add(path, (void *)schema_copy_text(schema, lexer->token.text));
        lexer_advance(lexer);
    } while (lexer_accept(lexer, '.'));
    if (starts_with_keyword && path->len == 1)
        drafting_fail(parser->drafting, draft->line,
                      "the keyword `%s` cannot be the name of a field",
                      (const char *)path->pdata[0]);
    draft->reference = schema_allocate(schema, sizeof *draft->reference);
    draft->reference->path = schema_copy(schema, path->pdata, path->len * sizeof(char *));
    draft->reference->depth = path->len;
    draft->depends_on_place = true;
    if (!starts_with_keyword)
        return anchor_reference(parser, draft);
    strip_scope(draft->reference);
    return NULL;
}

/* Reads `[2][length]`, if that is next. */
static struct draft *read_dimensions(struct tsdl_parser *parser, struct draft *element,
                                     unsigned depth)
{
    struct lexer *lexer = &parser->lexer;
    if (depth > SCHEMA_MAX_DEPTH)
        drafting_refuse(parser->drafting, lexer->token.line, "types nest more than %d deep",
                        SCHEMA_MAX_DEPTH);
    if (!lexer_accept(lexer, '['))
        return element;
    struct draft *array = draft_create(parser->drafting, TYPE_ARRAY, lexer->token.line);
    array->type.length = lexer->token.integer;
    if (lexer_peek(lexer) == TOKEN_WORD) {
        array->type.extent = EXTENT_LOCATED;
        read_reference(parser, array);
    } else if (!lexer_accept(lexer, TOKEN_INTEGER)) {
        lexer_fail_expecting(lexer, "a length: an integer of 0 or more, or the name of a field");
    }
    /* A list inside the brackets belongs to this dimension, whose element may be this one. */
    array->type.element = &element->type;
    array = tsdl_parse_attributes(parser, array);
    lexer_expect(lexer, ']');
    element = read_dimensions(parser, element, depth + 1);
    const struct type *type = &element->type;
    if (element->is_text && type->size_bits == 8 && type->alignment_bits == 8) {
        array->type.kind = TYPE_STRING;
        array->type.element = NULL;
    } else if (array->type.kind == TYPE_ARRAY || type->kind != TYPE_INTEGER) {
        array->type.kind = TYPE_ARRAY;
        array->type.element = &element->type;
    }
    array->type.alignment_bits = type->alignment_bits;
    draft_close(parser->drafting, array);
    return array;
}

static struct draft *read_declarator_tail(struct tsdl_parser *parser, struct draft *type)
{
    return tsdl_parse_attributes(parser, read_dimensions(parser, type, 0));
}

bool tsdl_parse_definition(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept_keyword(lexer, "typealias")) {
        struct draft *type = read_declarator_tail(parser, tsdl_parse_type(parser));
        lexer_expect(lexer, TOKEN_TYPE_ASSIGN);
        g_autofree char *name = read_type_name(lexer);
        define_type(parser, name, type);
        return true;
    }
    if (!lexer_accept_keyword(lexer, "typedef"))
        return false;
    struct draft *type = tsdl_parse_type(parser);
    do {
        const char *name = read_identifier(lexer, "a typedef's name");
        define_type(parser, name, read_declarator_tail(parser, type));
    } while (lexer_accept(lexer, ','));
    return true;
}

static void read_members(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    bool may_stand_alone = tsdl_at_compound(parser);
    struct draft *type = tsdl_parse_type(parser);
    if (may_stand_alone && lexer_peek(lexer) == ';')
        return;
    do {
        unsigned line = lexer->token.line;
        const char *name = read_identifier(lexer, "the name of a field");
        struct member member = {
            .name = schema_copy_text(parser->drafting->schema, name),
            .type = &read_declarator_tail(parser, type)->type,
        };
        if (!g_hash_table_insert(parser->scope->member_types, (void *)name, member.type))
            drafting_fail(parser->drafting, line, "two fields are named `%s`", name);
        g_array_append_val(parser->scope->members, member);
    } while (lexer_accept(lexer, ','));
}

/* 1.8 drops a leading underscore. We keep it where two fields would get one name. */
static const char *unescape(GHashTable *siblings, const char *name)
{
    for (const char *rest = name; *rest == '_'; rest++) {
        if (!g_hash_table_contains(siblings, rest + 1))
            return name + 1;
    }
    return name;
}

static struct draft *read_body(struct tsdl_parser *parser, enum type_kind kind)
{
    struct lexer *lexer = &parser->lexer;
    struct schema *schema = parser->drafting->schema;
    struct draft *draft = draft_create(parser->drafting, kind, lexer->token.line);
    draft->serial = ++parser->last_serial;
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(struct member));
    g_autoptr(GHashTable) member_types = g_hash_table_new(g_str_hash, g_str_equal);
    struct lexical_scope scope = {.body = draft, .members = members, .member_types = member_types};
    tsdl_enter_scope(parser, &scope);
    lexer_expect(lexer, '{');
    while (lexer_peek(lexer) != '}' && lexer_peek(lexer) != TOKEN_END) {
        if (lexer_peek(lexer) != ';' && !tsdl_parse_definition(parser))
            read_members(parser);
        lexer_expect(lexer, ';');
    }
    lexer_expect(lexer, '}');
    tsdl_leave_scope(parser);

    draft->type.member_count = members->len;
    draft->type.members = schema_copy(schema, members->data, members->len * sizeof(struct member));
    draft->spellings = schema_allocate(schema, members->len * sizeof(char *));
    for (guint i = 0; i < members->len; i++) {
        draft->spellings[i] = draft->type.members[i].name;
        if (schema->version == CTF_1_8)
            draft->type.members[i].name = unescape(member_types, draft->spellings[i]);
    }
    draft_close(parser->drafting, draft);
    return draft;
}

/* Reads the name after `struct`, `variant` or `enum`. Returns NULL if there is none. */
static char *read_tag_name(struct lexer *lexer, const char *keyword)
{
    if (lexer_peek(lexer) != TOKEN_WORD)
        return NULL;
    return g_strconcat(keyword, " ", read_identifier(lexer, "a type name"), NULL);
}

static struct draft *read_alignment(struct tsdl_parser *parser, struct draft *draft)
{
    struct lexer *lexer = &parser->lexer;
    if (!lexer_accept_keyword(lexer, "align"))
        return draft;
    lexer_expect(lexer, '(');
    struct property align = {
        .drafting = parser->drafting, .key = "align", .line = lexer->token.line};
    property_read_value(&align, lexer);
    uint32_t bits =
        drafting_check_alignment(parser->drafting, align.line, property_unsigned(&align));
    lexer_expect(lexer, ')');
    draft = draft_copy(parser->drafting, draft);
    draft->type.alignment_bits = MAX(draft->type.alignment_bits, bits);
    return draft;
}

static struct draft *read_struct(struct tsdl_parser *parser)
{
    g_autofree char *name = read_tag_name(&parser->lexer, "struct");
    if (name && lexer_peek(&parser->lexer) != '{')
        return read_alignment(parser, find_type(parser, name));
    struct draft *draft = tsdl_parse_attributes(parser, read_body(parser, TYPE_STRUCT));
    draft = tsdl_parse_attributes(parser, read_alignment(parser, draft));
    if (name)
        define_type(parser, name, draft);
    return draft;
}

/* Binding checks this too, but only for the types that events use. */
static void check_tag(struct tsdl_parser *parser, const struct draft *variant,
                      const struct type *tag)
{
    bool has_match = false;
    for (size_t i = 0; i < variant->type.member_count && !has_match; i++)
        has_match = tsdl_find_label(parser->drafting, variant, i, tag);
    if (!has_match)
        drafting_fail(parser->drafting, variant->line, "the variant's tag `%s` %s",
                      variant->reference->path[0],
                      tag->mapping_count ? "has no label that names an option" : "is not an enum");
}

static struct draft *read_variant(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    g_autofree char *name = read_tag_name(lexer, "variant");
    struct draft tagged = {.type.kind = TYPE_VARIANT, .line = lexer->token.line};
    const struct type *tag = NULL;
    if (lexer_accept(lexer, '<')) {
        tag = read_reference(parser, &tagged);
        lexer_expect(lexer, '>');
    }
    bool has_body = !name || lexer_peek(lexer) == '{';
    struct draft *draft = has_body ? tsdl_parse_attributes(parser, read_body(parser, TYPE_VARIANT))
                                   : draft_copy(parser->drafting, find_type(parser, name));
    draft->depends_on_place = true;
    if (tagged.reference) {
        draft->reference = tagged.reference;
        draft->line = tagged.line;
    }
    if (tag)
        check_tag(parser, draft, tag);
    if (name && has_body)
        define_type(parser, name, draft);
    return draft;
}

static struct draft *read_enum(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    g_autofree char *name = read_tag_name(lexer, "enum");
    if (name && lexer_peek(lexer) != '{' && lexer_peek(lexer) != ':')
        return find_type(parser, name);
    bool has_container = lexer_accept(lexer, ':');
    if (tsdl_at_compound(parser))
        lexer_fail_expecting(lexer, "an integer type");
    struct draft *container = has_container ? tsdl_parse_type(parser) : find_type(parser, "int");
    struct draft *draft = tsdl_parse_attributes(parser, tsdl_parse_enumerators(parser, container));
    if (name)
        define_type(parser, name, draft);
    return draft;
}

bool tsdl_at_compound(const struct tsdl_parser *parser)
{
    return lexer_at_keyword(&parser->lexer, "struct") || lexer_at_keyword(&parser->lexer, "enum") ||
           lexer_at_keyword(&parser->lexer, "variant");
}

struct draft *tsdl_parse_type(struct tsdl_parser *parser)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer_accept_keyword(lexer, "integer"))
        return tsdl_parse_scalar(parser, TYPE_INTEGER);
    if (lexer_accept_keyword(lexer, "floating_point"))
        return tsdl_parse_scalar(parser, TYPE_FLOAT);
    if (lexer_accept_keyword(lexer, "string"))
        return tsdl_parse_scalar(parser, TYPE_STRING);
    if (lexer_accept_keyword(lexer, "struct"))
        return read_struct(parser);
    if (lexer_accept_keyword(lexer, "variant"))
        return read_variant(parser);
    if (lexer_accept_keyword(lexer, "enum"))
        return read_enum(parser);
    g_autofree char *name = read_type_name(lexer);
    return find_type(parser, name);
}
