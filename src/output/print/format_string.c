#include "output/print/format_string.h"

#include "output/print/format_piece.h"

/* Formats within formats multiply what is printed. */
#define MAX_REPEATS 4096

struct format_compiler {
    struct format *format;
    size_t next_position;
    bool has_explicit_position;
    char *problem;
};

G_GNUC_PRINTF(2, 3)
static void fail(struct format_compiler *compiler, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!compiler->problem)
        compiler->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void piece_deinit(void *data)
{
    struct format_piece *piece = data;
    g_free(piece->literal);
    field_path_deinit(&piece->path);
    g_clear_pointer(&piece->spec_pieces, g_array_unref);
    print_plan_destroy(piece->plan);
}

static bool has_parts(const struct type *type)
{
    return type->element || type->kind == TYPE_STRUCT || type->kind == TYPE_VARIANT ||
           type->kind == TYPE_BLOB;
}

static enum piece_kind choose_kind(const struct format_piece *piece, const char *spec,
                                   size_t length)
{
    const struct type *type = piece->path.target->type;
    bool has_number_type =
        length > 0 && g_ascii_isalpha(spec[length - 1]) && spec[length - 1] != 's';
    bool has_name =
        type->kind == TYPE_BOOLEAN ? length == 0 : type->mapping_count && !has_number_type;
    if (piece->conversion || piece->plan || has_name)
        return PIECE_AS_TEXT;
    return type->kind == TYPE_STRING  ? PIECE_STRING
           : type->kind == TYPE_FLOAT ? PIECE_REAL
                                      : PIECE_INTEGER;
}

const char *piece_specify(struct format_piece *piece, const char *spec, size_t length)
{
    const struct type *type = piece->path.target->type;
    if (has_parts(type) && length > 0 && !piece->conversion)
        return "a field with parts takes no format specification";
    piece->kind = choose_kind(piece, spec, length);
    enum format_subject subject = piece->kind == PIECE_INTEGER ? SUBJECT_INTEGER
                                  : piece->kind == PIECE_REAL  ? SUBJECT_REAL
                                                               : SUBJECT_TEXT;
    const char *problem = format_spec_parse(&piece->spec, spec, length, subject);
    /* A specification that suits only a number means the number of an enumeration. */
    if (problem && piece->kind == PIECE_AS_TEXT && type->mapping_count && !piece->conversion) {
        piece->kind = PIECE_INTEGER;
        problem = format_spec_parse(&piece->spec, spec, length, SUBJECT_INTEGER);
    }
    bool is_bare = length == (size_t)(piece->spec.type != '\0') + piece->spec.is_alternate;
    is_bare &= type->kind != TYPE_BOOLEAN; /* Any bits make it 1. */
    char presentation = piece->spec.type;
    if (is_bare && piece->kind == PIECE_STRING)
        piece->kind = PIECE_PLAIN_STRING;
    else if (is_bare && piece->kind == PIECE_INTEGER && (!presentation || presentation == 'd'))
        piece->kind = type->is_signed ? PIECE_PLAIN_SIGNED : PIECE_PLAIN_UNSIGNED;
    else if (is_bare && piece->kind == PIECE_INTEGER && presentation == 'x' && !type->is_signed)
        piece->kind = PIECE_PLAIN_HEX;
    return problem;
}

static void resolve_name(struct format_compiler *compiler, struct format_piece *piece,
                         const char *name)
{
    size_t length = strcspn(name, ".[");
    compiler->has_explicit_position |= length > 0 && strspn(name, "0123456789") == length;
    const char *problem = field_path_init(&piece->path, name, compiler->next_position,
                                          compiler->format->event, compiler->format->owner);
    compiler->next_position += length == 0;
    if (compiler->has_explicit_position && compiler->next_position > 0)
        fail(compiler, "it mixes {} with numbered fields");
    if (problem)
        fail(compiler, "{%s}: %s", name, problem);
}

static void plan_field(struct format_compiler *compiler, struct format_piece *piece, bool has_spec)
{
    struct format *format = compiler->format;
    const struct field *target = piece->path.target;
    bool has_own_hints = piece->path.is_within_owner && target != format->owner &&
                         (target->type->hints.format || target->type->hints.printers);
    if (has_parts(target->type) || (has_own_hints && !has_spec && !piece->conversion))
        piece->plan = print_plan_create(piece->path.is_within_owner ? &format->inner_style
                                                                    : &format->outer_style,
                                        format->event);
}

static GArray *compile_pieces(struct format_compiler *compiler, const char *text, bool is_nested);

/* Takes what is between the braces. */
static void compile_replacement(struct format_compiler *compiler, struct format_piece *piece,
                                const char *text, bool is_nested)
{
    const char *rest = text;
    while (*rest && *rest != '!' && *rest != ':')
        rest += *rest == '[' ? strcspn(rest, "]") : 1;
    g_autofree char *name = g_strndup(text, (size_t)(rest - text));
    resolve_name(compiler, piece, name);
    if (*rest == '!') {
        piece->conversion = rest[1];
        if (!rest[1] || !strchr("rsa", rest[1]) || (rest[2] && rest[2] != ':'))
            fail(compiler, "{%s}: the conversion must be !r, !s or !a", text);
        rest += strnlen(rest, 2);
    }
    if (compiler->problem)
        return;
    const char *spec = *rest ? rest + 1 : rest;
    plan_field(compiler, piece, *spec);
    if (strchr(spec, '{') && is_nested) {
        fail(compiler, "replacement fields nest too deeply");
    } else if (strchr(spec, '{')) {
        piece->spec_pieces = compile_pieces(compiler, spec, true);
    } else {
        const char *problem = piece_specify(piece, spec, strlen(spec));
        if (problem)
            fail(compiler, "{%s}: %s", text, problem);
    }
    if (is_nested && piece->plan)
        fail(compiler, "{%s}: a field with parts or hints cannot be in a specification", text);
}

/* Reads up to the next replacement field, and undoubles the braces on the way. */
static const char *read_literal(const char *text, struct format_piece *piece)
{
    struct text_buffer literal = {0};
    for (;; text += 2) {
        size_t length = strcspn(text, "{}");
        format_append_safely(&literal, text, length);
        text += length;
        if (!text[0] || text[0] != text[1])
            break;
        text_buffer_append(&literal, text, 1);
    }
    text_buffer_reserve(&literal, 0);
    piece->literal_length = text_buffer_size(&literal);
    piece->literal = g_realloc(literal.start, piece->literal_length + TEXT_BUFFER_SLACK);
    return text;
}

static const char *find_closing_brace(const char *text)
{
    for (size_t depth = 0; *text; text++) {
        depth += *text == '{';
        if (*text == '}' && --depth == 0)
            return text;
    }
    return NULL;
}

static GArray *compile_pieces(struct format_compiler *compiler, const char *text, bool is_nested)
{
    GArray *pieces = g_array_new(false, false, sizeof(struct format_piece));
    g_array_set_clear_func(pieces, piece_deinit);
    while (*text && !compiler->problem) {
        struct format_piece piece = {0};
        text = read_literal(text, &piece);
        const char *close = *text == '{' ? find_closing_brace(text) : NULL;
        if (close) {
            g_autofree char *inside = g_strndup(text + 1, (size_t)(close - text) - 1);
            compile_replacement(compiler, &piece, inside, is_nested);
            text = close + 1;
        } else if (*text) {
            fail(compiler, "a single `%c` must be doubled", *text);
        }
        g_array_append_val(pieces, piece);
        if (pieces->len > MAX_REPEATS)
            fail(compiler, "it has more than %d replacement fields", MAX_REPEATS);
    }
    return pieces;
}

/* Comes last, because the formats inside need to know how often this one repeats them. */
static void finish_plans(struct format_compiler *compiler)
{
    struct format *format = compiler->format;
    uint64_t plan_count = 0;
    for (guint i = 0; i < format->pieces->len; i++)
        plan_count += g_array_index(format->pieces, struct format_piece, i).plan != NULL;
    format->scope.repeats *= MAX(plan_count, 1);
    if (format->scope.repeats > MAX_REPEATS)
        fail(compiler, "with the formats around it, it could print a field more than %d times",
             MAX_REPEATS);
    for (guint i = 0; i < format->pieces->len && !compiler->problem; i++) {
        const struct format_piece *piece = &g_array_index(format->pieces, struct format_piece, i);
        if (piece->plan) {
            print_plan_add_field(piece->plan, piece->path.target);
            print_plan_finish(piece->plan);
        }
    }
}

/* Python would print it as it stands, and the values would go unseen. */
static void refuse_printf(struct format_compiler *compiler)
{
    const struct format *format = compiler->format;
    size_t field_count = 0;
    bool has_conversion = false;
    for (guint i = 0; i < format->pieces->len; i++) {
        const struct format_piece *piece = &g_array_index(format->pieces, struct format_piece, i);
        g_autofree char *literal = g_strndup(piece->literal, piece->literal_length);
        field_count += piece->path.target != NULL;
        has_conversion |=
            strchr(literal, '%') && g_regex_match_simple("%[-+#0-9.*]*[hljztL]*[diouxXaAeEfFgGcsp]",
                                                         literal, G_REGEX_RAW, 0);
    }
    const struct field *owner = format->owner;
    if (has_conversion && field_count < (owner->type->kind == TYPE_STRUCT ? owner->child_count : 1))
        fail(compiler, "it is for printf: write {name} for a field, or use CONTRAIL_LOG");
}

static void format_destroy(struct field_printer *printer)
{
    struct format *format = (struct format *)printer;
    g_array_unref(format->pieces);
    print_plan_destroy(format->fallback);
    g_free(format->scratch.start);
    g_free(format);
}

struct field_printer *format_string_compile(const struct print_style *style,
                                            const struct event_plan *event,
                                            const struct field *field)
{
    struct format *format = g_new(struct format, 1);
    *format = (struct format){
        .printer = {.print = format_print, .destroy = format_destroy},
        .event = event,
        .owner = field,
        .scope = *(const struct hint_scope *)style->printer_context,
        .inner_style = *style,
        .outer_style = *style,
    };
    format->scope.unhinted = field;
    format->inner_style.printer_context = &format->scope;
    format->outer_style.find_printer = NULL;

    struct format_compiler compiler = {.format = format};
    format->pieces = compile_pieces(&compiler, field->type->hints.format, false);
    refuse_printf(&compiler);
    finish_plans(&compiler);
    if (!compiler.problem)
        return &format->printer;
    format->scope.warn(format->scope.hinter, event, field->type->hints.format, compiler.problem);
    g_free(compiler.problem);
    format_destroy(&format->printer);
    return NULL;
}
