#include "analysis/rules/rules.h"

#include "analysis/modules/subjects.h"
#include "base/error.h"
#include "os/text_file.h"

#define MAX_LINE_LENGTH 1000

/* The subject, the name, the figure, the comparison and the limit. A name may hold comparisons. */
#define RULE_PATTERN "^(\\S+) (.+) (\\w+) ?(<=|>=|==|=<|=>|[<>=≤≥]) ?([^<>=\\]]+)$"
#define LIMIT_PATTERN "^(?=\\.?[0-9])([0-9]*)\\.?([0-9]*) ?([^\\d.,]*)()$"

/* Drops the comment, and makes all quotes double and all runs of spaces one. */
static char *tidy(const char *line)
{
    GString *text = g_string_new(NULL);
    bool is_quoted = false;
    bool follows_space = true;
    for (; *line && (*line != '#' || is_quoted); line++) {
        char character = g_ascii_isspace(*line) ? ' ' : *line;
        if ((character == '"' || character == '\'') && (is_quoted || follows_space)) {
            is_quoted = !is_quoted;
            character = '"';
        }
        if (character != ' ' || is_quoted || !follows_space)
            g_string_append_c(text, character);
        follows_space = character == ' ';
    }
    return g_strchomp(g_string_free(text, false));
}

struct rule_syntax {
    GRegex *rule;
    GRegex *limit;
};

static char **match(const GRegex *regex, const char *text)
{
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static const struct subject *parse_subject(const char *word, GError **error)
{
    g_autofree char *name = g_ascii_strdown(word, -1);
    g_autoptr(GString) known = g_string_new(NULL);
    for (const struct subject *const *each = all_subjects; *each; each++) {
        const struct subject *subject = *each;
        if (subject->takes_no_rules)
            continue;
        if (g_str_equal(name, subject->name) || g_str_equal(name, subject->key) ||
            g_strcmp0(name, subject->alias) == 0)
            return subject;
        g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", subject->name);
    }
    error_set(error, ERROR_INVALID, "'%s' is not a subject: expected one of %s", word, known->str);
    return NULL;
}

static bool parse_gauge(struct gauge *gauge, const struct subject *subject, const char *word,
                        GError **error)
{
    if (gauge_find(gauge, subject, word) && gauge_unit(*gauge) != UNIT_TIME)
        return true;
    g_autoptr(GString) known = g_string_new(NULL);
    FOR_EACH_COLUMN (column, subject) {
        if (column->unit != UNIT_TIME)
            g_string_append_printf(known, "%s%s, ", column->name,
                                   column->flags & IS_DISTRIBUTION ? "_*" : "");
    }
    return error_set(error, ERROR_INVALID,
                     "'%s' is not a figure of %s: expected %swhere * is count, min, mean, max, "
                     "total, p50, p90, p99 or p999",
                     word, subject->key, known->str);
}

/* In the unit's smallest steps. 0 if the suffix is none of the unit's. */
static int64_t read_suffix(const char *suffix, enum unit unit)
{
    static const struct {
        enum unit unit;
        const char *suffix;
        int64_t steps;
    } suffixes[] = {
        {UNIT_COUNT, "", 1},
        {UNIT_BYTES, "", 1},
        {UNIT_BYTES, "B", 1},
        {UNIT_BYTES, "bytes", 1},
        {UNIT_BYTES, "KiB", 1 << 10},
        {UNIT_BYTES, "MiB", 1 << 20},
        {UNIT_SHARE, "%", WHOLE_SHARE / 100},
    };
    g_autofree char *one = g_strconcat("1", suffix, NULL);
    struct typed_time time;
    if (unit == UNIT_NS && *suffix && typed_time_parse(&time, one, TIME_BASE_START, false, NULL))
        return time.ns;
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        if (suffixes[i].unit == unit && g_ascii_strcasecmp(suffixes[i].suffix, suffix) == 0)
            return suffixes[i].steps;
    }
    return 0;
}

/* The whole numbers of steps on either side of a limit. They are equal if it is one. */
struct amount {
    int64_t floor;
    int64_t ceiling;
};

static bool parse_amount(const struct rule_syntax *syntax, const char *text, enum unit unit,
                         struct amount *amount)
{
    g_auto(GStrv) parts = match(syntax->limit, text);
    if (!parts)
        return false;
    *amount = (struct amount){0, 0};
    if (!*parts[3] && strspn(text, "0.") == strlen(text))
        return true;
    int64_t steps = read_suffix(parts[3], unit);
    if (steps == 0 || (steps == 1 && unit != UNIT_NS && strchr(text, '.')))
        return false;
    int64_t whole = 0;
    int64_t fraction = 0;
    bool has_rest = false;
    for (size_t i = strlen(parts[2]); i-- > 0; fraction /= 10) {
        fraction += (parts[2][i] - '0') * steps;
        has_rest |= fraction % 10 != 0;
    }
    if (*parts[1] &&
        !g_ascii_string_to_signed(parts[1], 10, 0, INT64_MAX / steps - 2, &whole, NULL))
        return false;
    *amount = (struct amount){whole * steps + fraction, whole * steps + fraction + has_rest};
    return true;
}

static bool parse_limit(const struct rule_syntax *syntax, struct rule *rule, const char *comparison,
                        const char *text, GError **error)
{
    static const char *const examples[] = {
        [UNIT_COUNT] = "a whole number",
        [UNIT_NS] = "a time with its unit, like 4ms, 0.5 s, 200us or 80ns",
        [UNIT_BYTES] = "a size like 512 or 4 KiB",
        [UNIT_SHARE] = "a percentage like 70%",
    };
    enum unit unit = gauge_unit(rule->gauge);
    struct amount limit;
    bool is_negative = *text == '-' && column_floor(rule->gauge.column, rule->gauge.statistic) < 0;
    if (!parse_amount(syntax, text + is_negative, unit, &limit))
        return error_set(error, ERROR_INVALID, "'%s' is not a limit for this figure: expected %s",
                         text, examples[unit]);
    if (is_negative)
        limit = (struct amount){-limit.ceiling, -limit.floor};
    bool is_strict = g_str_equal(comparison, "<") || g_str_equal(comparison, ">");
    bool is_upper = strchr(comparison, '<') || g_str_equal(comparison, "≤");
    bool is_lower = strchr(comparison, '>') || g_str_equal(comparison, "≥");
    if (rule->gauge.column->judged_as) {
        if (is_lower)
            return error_set(error, ERROR_INVALID,
                             "a %s is given with <= or =", rule->gauge.column->name);
        is_upper = true;
    }
    rule->low = is_upper ? INT64_MIN : is_strict ? limit.floor + 1 : limit.ceiling;
    rule->high = is_lower ? INT64_MAX : is_strict ? limit.ceiling - 1 : limit.floor;
    return true;
}

static char *unquote(const char *name)
{
    size_t length = strlen(name);
    bool is_quoted = length > 2 && name[0] == '"' && name[length - 1] == '"';
    return is_quoted ? g_strndup(name + 1, length - 2) : g_strdup(name);
}

static bool parse_rule(const struct rule_syntax *syntax, struct rule *rule, GError **error)
{
    if (strlen(rule->text) > MAX_LINE_LENGTH)
        return error_set(error, ERROR_UNSUPPORTED, "longer than %d bytes", MAX_LINE_LENGTH);
    g_auto(GStrv) parts = match(syntax->rule, rule->text);
    if (!parts)
        return error_set(error, ERROR_INVALID,
                         "'%s' is not a rule: expected a subject, a name, a figure and a limit, "
                         "like 'thread ACS response_max <= 4ms'",
                         rule->text);
    const struct subject *subject = parse_subject(parts[1], error);
    rule->pattern = unquote(parts[2]);
    if (!subject || !parse_gauge(&rule->gauge, subject, parts[3], error))
        return false;
    if (subject->check_pattern && !subject->check_pattern(rule->pattern, error)) {
        (*error)->code = ERROR_INVALID; /* The file is wrong, and not the command line. */
        return false;
    }
    return parse_limit(syntax, rule, parts[4], g_strstrip(parts[5]), error);
}

static void clear_rule(struct rule *rule)
{
    g_free(rule->text);
    g_free(rule->pattern);
}

static bool add_line(const struct rule_syntax *syntax, struct rules *rules, const char *line,
                     unsigned number, GError **error)
{
    g_autofree char *text = tidy(line);
    if (!*text)
        return true;
    g_array_append_val(rules->list,
                       ((struct rule){.line = number, .text = g_steal_pointer(&text)}));
    struct rule *rule = &g_array_index(rules->list, struct rule, rules->list->len - 1);
    if (!parse_rule(syntax, rule, error)) {
        g_prefix_error(error, "%s:%u: ", rules->path, number);
        return false;
    }
    return true;
}

struct rules *rules_create(const char *path, GError **error)
{
    g_auto(GStrv) lines = text_file_read_lines(path, error);
    if (!lines)
        return NULL;
    AUTO(rules) rules = g_new(struct rules, 1);
    *rules = (struct rules){g_strdup(path), g_array_new(false, false, sizeof(struct rule))};
    g_array_set_clear_func(rules->list, (GDestroyNotify)clear_rule);
    g_autoptr(GRegex) rule_regex = g_regex_new(RULE_PATTERN, 0, 0, NULL);
    g_autoptr(GRegex) limit_regex = g_regex_new(LIMIT_PATTERN, 0, 0, NULL);
    const struct rule_syntax syntax = {rule_regex, limit_regex};
    for (unsigned i = 0; lines[i]; i++) {
        if (!add_line(&syntax, rules, lines[i], i + 1, error))
            return NULL;
    }
    if (rules->list->len == 0) {
        error_set(error, ERROR_INVALID, "%s has no rule", path);
        return NULL;
    }
    return g_steal_pointer(&rules);
}

void rules_destroy(struct rules *rules)
{
    g_free(rules->path);
    g_array_unref(rules->list);
    g_free(rules);
}

void rules_list_requests(const struct rules *rules, GArray *requests)
{
    for (unsigned i = 0; i < rules->list->len; i++) {
        const struct rule *rule = &g_array_index(rules->list, struct rule, i);
        struct request request = {rule->gauge.subject, rule->pattern, rule->gauge.column,
                                  rule->high};
        g_array_append_val(requests, request);
    }
}
