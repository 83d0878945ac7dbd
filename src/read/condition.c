#include "read/condition.h"

#include "base/error.h"
#include "base/heap.h"
#include "ctf/decode/bits.h"
#include "os/glob.h"

#include <math.h>

#define MAX_TERMS 1000

/* The outcomes of a comparison, as bits. An operator is the set of those that it accepts. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    UNORDERED = 8,
    MATCHES = 16,
};

/* A long double holds every 64-bit integer of either sign, and every double. */
struct operand {
    char *path; /* A field, or else */
    char *text; /* a string, or else */
    long double number;

    uint64_t mask;
    unsigned index; /* Among the paths. */
    bool was_found;
};

struct condition_node {
    enum {
        NODE_OR,
        NODE_AND,
        NODE_NOT,
        NODE_COMPARE
    } kind;
    struct condition_node *children[2];
    struct operand operands[2];
    unsigned accepted;
    bool was_compared;
    bool was_mismatched; /* As a number and text are, or a struct and anything. */
};

struct condition {
    struct condition_node *root;
    GPtrArray *nodes;
    GPtrArray *paths;    /* The operands that name fields. */
    GPtrArray *bindings; /* By the index of the event plan: the field for each path. */
};

struct parser {
    struct condition *condition;
    const char *text;
    const char *at;
    GError **error;
};

/* What an operand comes to in one event. */
struct term {
    enum {
        TERM_ABSENT,
        TERM_COMPOUND, /* Or a mask on what has no bits. */
        TERM_NUMBER,
        TERM_TEXT
    } kind;
    long double number;
    struct value value;
    const struct field *field;
};

static bool expected(struct parser *parser, const char *what)
{
    return error_set(parser->error, ERROR_USAGE, "--where '%s': expected %s %s%s%s", parser->text,
                     what, *parser->at ? "at '" : "at the end", parser->at, *parser->at ? "'" : "");
}

static bool take(struct parser *parser, const char *token)
{
    parser->at += strspn(parser->at, " \t\r\n");
    size_t length = strlen(token);
    if (g_ascii_strncasecmp(parser->at, token, length) != 0 ||
        (g_ascii_isalpha(*token) &&
         (g_ascii_isalnum(parser->at[length]) || parser->at[length] == '_')))
        return false;
    parser->at += length;
    return true;
}

static bool parse_number(struct parser *parser, long double *number)
{
    take(parser, "");
    const char *digits = parser->at + (*parser->at == '-');
    char *integer_end;
    char *real_end;
    errno = 0;
    uint64_t integer = g_ascii_strtoull(digits, &integer_end,
                                        g_ascii_tolower(digits[*digits != 0]) == 'x' ? 16 : 10);
    bool is_integer = errno == 0;
    double real = g_ascii_strtod(digits, &real_end);
    if (!g_ascii_isdigit(digits[*digits == '.']) || g_ascii_isalpha(*real_end))
        return expected(parser, "a field, a number or a quoted string");
    *number = is_integer && integer_end == real_end ? (long double)integer : real;
    *number = digits > parser->at ? -*number : *number;
    parser->at = real_end;
    return true;
}

static bool parse_string(struct parser *parser, char quote, char **text)
{
    g_autoptr(GString) string = g_string_new(NULL);
    for (; *parser->at != quote; parser->at++) {
        if (!*parser->at)
            return expected(parser, "a closing quote");
        parser->at += *parser->at == '\\' && (parser->at[1] == quote || parser->at[1] == '\\');
        g_string_append_c(string, *parser->at);
    }
    parser->at++;
    *text = g_strdup(string->str);
    return true;
}

static bool parse_operand(struct parser *parser, struct operand *operand)
{
    operand->mask = UINT64_MAX;
    if (take(parser, "\"") || take(parser, "'"))
        return parse_string(parser, parser->at[-1], &operand->text);
    operand->number = take(parser, "true");
    if (operand->number != 0 || take(parser, "false"))
        return true;
    if (!g_ascii_isalpha(*parser->at) && *parser->at != '_')
        return parse_number(parser, &operand->number);

    size_t length = strspn(parser->at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.");
    operand->path = g_strndup(parser->at, length);
    operand->index = parser->condition->paths->len;
    g_ptr_array_add(parser->condition->paths, operand);
    parser->at += length;
    take(parser, "");
    if (g_str_has_prefix(parser->at, "&&") || !take(parser, "&"))
        return true;
    long double mask = 0;
    if (!parse_number(parser, &mask))
        return false;
    if (mask < 0 || mask > UINT64_MAX || mask != floorl(mask))
        return expected(parser, "a mask of 64 bits to end");
    operand->mask = (uint64_t)mask;
    return true;
}

static struct condition_node *add_node(struct parser *parser, struct condition_node node)
{
    if (parser->condition->nodes->len == MAX_TERMS) {
        error_set(parser->error, ERROR_USAGE, "--where has more than %d terms", MAX_TERMS);
        return NULL;
    }
    struct condition_node *copy = heap_copy(&node, sizeof node);
    g_ptr_array_add(parser->condition->nodes, copy);
    return copy;
}

static bool parse_comparison(struct parser *parser, struct condition_node *node)
{
    static const struct {
        const char *token;
        unsigned accepted;
    } operators[] = {
        {"==", EQUAL},
        {"!=", LESS | GREATER | UNORDERED},
        {"<=", LESS | EQUAL},
        {"<", LESS},
        {">=", GREATER | EQUAL},
        {">", GREATER},
        {"=", EQUAL},
        {"~", MATCHES},
    };
    if (!parse_operand(parser, &node->operands[0]))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        node->accepted = operators[i].accepted;
        if (take(parser, operators[i].token))
            return parse_operand(parser, &node->operands[1]);
    }
    /* A field alone is compared with 0. */
    node->accepted = LESS | GREATER | UNORDERED;
    return node->operands[0].path || expected(parser, "a comparison");
}

static struct condition_node *parse_list(struct parser *parser, bool is_or);

static struct condition_node *parse_term(struct parser *parser)
{
    struct condition_node *node = add_node(parser, (struct condition_node){.kind = NODE_COMPARE});
    if (!node)
        return NULL;
    if (take(parser, "!") || take(parser, "not")) {
        node->kind = NODE_NOT;
        node->children[0] = parse_term(parser);
        return node->children[0] ? node : NULL;
    }
    if (!take(parser, "("))
        return parse_comparison(parser, node) ? node : NULL;
    struct condition_node *inner = parse_list(parser, true);
    return inner && (take(parser, ")") || expected(parser, "')'")) ? inner : NULL;
}

static struct condition_node *parse_list(struct parser *parser, bool is_or)
{
    struct condition_node *left = is_or ? parse_list(parser, false) : parse_term(parser);
    if (!left || !(take(parser, is_or ? "||" : "&&") || take(parser, is_or ? "or" : "and")))
        return left;
    struct condition_node *right = parse_list(parser, is_or);
    struct condition_node both = {.kind = is_or ? NODE_OR : NODE_AND, .children = {left, right}};
    return right ? add_node(parser, both) : NULL;
}

static void node_destroy(void *data)
{
    struct condition_node *node = data;
    for (size_t i = 0; i < G_N_ELEMENTS(node->operands); i++) {
        g_free(node->operands[i].path);
        g_free(node->operands[i].text);
    }
    g_free(node);
}

struct condition *condition_create(const char *text, GError **error)
{
    AUTO(condition) condition = g_new0(struct condition, 1);
    condition->nodes = g_ptr_array_new_with_free_func(node_destroy);
    condition->paths = g_ptr_array_new();
    condition->bindings = g_ptr_array_new_with_free_func(g_free);
    struct parser parser = {condition, text, text, error};
    condition->root = parse_list(&parser, true);
    if (!condition->root || (*parser.at && !expected(&parser, "an operator")))
        return NULL;
    return g_steal_pointer(&condition);
}

void condition_destroy(struct condition *condition)
{
    g_ptr_array_unref(condition->nodes);
    g_ptr_array_unref(condition->paths);
    g_ptr_array_unref(condition->bindings);
    g_free(condition);
}

static const struct field **bind(struct condition *condition, const struct event_plan *plan)
{
    if (plan->index >= condition->bindings->len)
        g_ptr_array_set_size(condition->bindings, (int)plan->index + 1);
    const struct field **fields = condition->bindings->pdata[plan->index];
    if (G_LIKELY(fields))
        return fields;

    fields = g_new0(const struct field *, condition->paths->len + 1);
    for (unsigned i = 0; i < condition->paths->len; i++) {
        struct operand *operand = condition->paths->pdata[i];
        fields[i] = event_plan_find(plan, operand->path);
        if (!fields[i] && g_str_equal(operand->path, "cpu"))
            fields[i] = plan->stream->cpu;
        operand->was_found |= fields[i] != NULL;
    }
    condition->bindings->pdata[plan->index] = fields;
    return fields;
}

static struct term evaluate(const struct operand *operand, const struct field **fields,
                            const struct event *event)
{
    if (operand->text)
        return (struct term){TERM_TEXT, .value = {.text = operand->text, strlen(operand->text)}};
    if (!operand->path)
        return (struct term){TERM_NUMBER, .number = operand->number};

    const struct field *field = fields[operand->index];
    field = field ? field_chosen(field, event_frame(event, field->scope)) : NULL;
    if (!field)
        return (struct term){TERM_ABSENT, .field = NULL};
    enum type_kind kind = field->type->kind;
    bool has_bits = kind == TYPE_INTEGER || kind == TYPE_BOOLEAN || kind == TYPE_BIT_ARRAY;
    if (!has_bits && (operand->mask != UINT64_MAX || (kind != TYPE_STRING && kind != TYPE_FLOAT)))
        return (struct term){TERM_COMPOUND, .field = NULL};

    struct term term = {TERM_NUMBER, .value = *event_value(event, field), .field = field};
    uint64_t bits = term.value.u &= operand->mask;
    if (kind == TYPE_STRING)
        term.kind = TERM_TEXT;
    else if (kind == TYPE_FLOAT)
        term.number = field_real(field, &term.value);
    else if (kind == TYPE_BOOLEAN)
        term.number = bits != 0;
    else
        term.number = field->type->is_signed ? (long double)(int64_t)bits : (long double)bits;
    return term;
}

static unsigned compare_text(struct value left, struct value right, bool is_glob)
{
    if (is_glob) {
        g_autofree char *text = g_strndup(left.text, left.length);
        g_autofree char *glob = g_strndup(right.text, right.length);
        return glob_matches(glob, text) ? MATCHES : UNORDERED;
    }
    int order = memcmp(left.text, right.text, MIN(left.length, right.length));
    if (order == 0 && left.length == right.length)
        return EQUAL;
    return order < 0 || (order == 0 && left.length < right.length) ? LESS : GREATER;
}

static unsigned compare_labels(const struct term *number, struct value text, bool is_glob)
{
    const struct type *type = number->field->type;
    for (size_t i = 0; i < type->mapping_count; i++) {
        const char *label = type->mappings[i].label;
        if (!field_has_mapping(number->field, &type->mappings[i], number->value.u))
            continue;
        unsigned outcome =
            compare_text((struct value){.text = label, strlen(label)}, text, is_glob);
        if (outcome & (EQUAL | MATCHES))
            return outcome;
    }
    return UNORDERED;
}

/* A literal equals the field that is printed as it. */
static long double comparable(const struct term *term, const struct term *other)
{
    if (term->field || !other->field)
        return term->number;
    const struct type *type = other->field->type;
    if (type->kind == TYPE_FLOAT)
        return type->size_bits == 32 ? (float)term->number : term->number;
    bool is_twos_complement = other->number < 0 && type->display_base != 10 &&
                              term->number == (other->value.u & bits_mask(type->size_bits));
    return is_twos_complement ? other->number : term->number;
}

static bool has_labels(const struct term *term)
{
    return term->field && term->field->type->mapping_count > 0;
}

static bool are_comparable(const struct term *left, const struct term *right, bool is_glob)
{
    if (left->kind == TERM_COMPOUND || right->kind == TERM_COMPOUND)
        return false;
    if (left->kind != right->kind)
        return has_labels(left) || has_labels(right);
    return left->kind == TERM_TEXT || !is_glob;
}

static unsigned compare(const struct term *left, const struct term *right, bool is_glob)
{
    if (left->kind == TERM_COMPOUND || right->kind == TERM_COMPOUND)
        return 0;
    if (left->kind == TERM_TEXT && right->kind == TERM_TEXT)
        return compare_text(left->value, right->value, is_glob);
    if (left->kind != right->kind) {
        const struct term *number = left->kind == TERM_NUMBER ? left : right;
        const struct term *text = left->kind == TERM_NUMBER ? right : left;
        return number->field ? compare_labels(number, text->value, is_glob) : UNORDERED;
    }
    long double first = comparable(left, right);
    long double second = comparable(right, left);
    return first < second ? LESS : first > second ? GREATER : first == second ? EQUAL : UNORDERED;
}

static bool holds(struct condition_node *node, const struct field **fields,
                  const struct event *event)
{
    switch (node->kind) {
    case NODE_OR:
        return holds(node->children[0], fields, event) || holds(node->children[1], fields, event);
    case NODE_AND:
        return holds(node->children[0], fields, event) && holds(node->children[1], fields, event);
    case NODE_NOT:
        return !holds(node->children[0], fields, event);
    default:
        break;
    }
    struct term left = evaluate(&node->operands[0], fields, event);
    if (left.kind == TERM_ABSENT)
        return false;
    struct term right = evaluate(&node->operands[1], fields, event);
    if (right.kind == TERM_ABSENT)
        return false;
    bool is_glob = node->accepted == MATCHES;
    if (G_UNLIKELY(!node->was_compared))
        *(are_comparable(&left, &right, is_glob) ? &node->was_compared : &node->was_mismatched) =
            true;
    return compare(&left, &right, is_glob) & node->accepted;
}

bool condition_holds(struct condition *condition, const struct event *event)
{
    return holds(condition->root, bind(condition, event->plan), event);
}

void condition_conclude(const struct condition *condition, struct report *report)
{
    for (unsigned i = 0; i < condition->paths->len && condition->bindings->len > 0; i++) {
        const struct operand *operand = condition->paths->pdata[i];
        if (!operand->was_found)
            report_add(report, REPORT_WARNING,
                       "--where: no event has a field '%s' (text needs quotes)", operand->path);
    }
    for (unsigned i = 0; i < condition->nodes->len; i++) {
        const struct condition_node *node = condition->nodes->pdata[i];
        const char *path = node->operands[0].path ?: node->operands[1].path;
        if (path && node->was_mismatched && !node->was_compared)
            report_add(report, REPORT_WARNING,
                       "--where: '%s' is of a type that cannot be tested that way", path);
    }
}
