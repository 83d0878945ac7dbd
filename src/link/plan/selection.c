#include "link/plan/selection.h"

#include "os/file.h"
#include "os/glob.h"

struct trace_pattern {
    const char *text;
    char *file; /* Or NULL. */
    const char *name;
    bool is_skip;
    bool is_lenient;
    bool has_matched;
};

/* Plain names are looked up, so that a long list of them costs no more than a short one. */
struct trace_patterns {
    GPtrArray *all;
    GPtrArray *globs;
    GHashTable *plain; /* Arrays of patterns, by name. */
};

const char *selection_find_divide(const char *pattern)
{
    for (const char *at = strchr(pattern, ':'); at; at = strchr(at + 1 + (at[1] == ':'), ':'))
        if (at[1] != ':' && (at - pattern < 4 || strncmp(at - 4, "[abi", 4) != 0))
            return at;
    return NULL;
}

bool selection_matches_symbol(const char *glob, const char *symbol)
{
    g_autofree char *name = symbol_source_name(symbol, false);
    g_autofree char *whole = symbol_source_name(symbol, true);
    return glob_matches(glob, symbol) || glob_matches(glob, name) || glob_matches(glob, whole);
}

static bool matches_unit(const char *glob, const struct input_unit *unit)
{
    if (!unit)
        return false;
    g_autofree char *file = g_path_get_basename(unit->file->path);
    g_autofree char *member = unit->member ? g_path_get_basename(unit->member->name) : NULL;
    g_autofree char *canonical = strchr(glob, '/') ? file_resolve(glob) : NULL;
    return glob_matches(glob, unit->label) || glob_matches(glob, file) ||
           glob_matches(glob, unit->file->path) || glob_matches(glob, unit->source) ||
           (member && glob_matches(glob, member)) ||
           (canonical && glob_matches(canonical, unit->file->canonical));
}

static void destroy_pattern(void *element)
{
    g_free(((struct trace_pattern *)element)->file);
    g_free(element);
}

static void add_patterns(struct trace_patterns *patterns, char **texts, bool is_skip,
                         bool is_lenient)
{
    for (; texts && *texts; texts++) {
        struct trace_pattern *pattern = g_new(struct trace_pattern, 1);
        *pattern = (struct trace_pattern){*texts, NULL, *texts, is_skip, is_lenient, false};
        const char *divide = selection_find_divide(*texts);
        if (divide) {
            pattern->file = g_strndup(*texts, (size_t)(divide - *texts));
            pattern->name = divide + 1;
        } else if (strchr(*texts, '.') &&
                   g_regex_match_simple("\\.(o|obj|a|so[.0-9]*|c|cc|cpp|cxx)\\)?$", *texts, 0, 0)) {
            pattern->file = g_strdup(*texts);
            pattern->name = "*";
        }
        g_ptr_array_add(patterns->all, pattern);
        if (strpbrk(pattern->name, "*?[")) {
            g_ptr_array_add(patterns->globs, pattern);
            continue;
        }
        if (!g_hash_table_contains(patterns->plain, pattern->name))
            g_hash_table_insert(patterns->plain, (char *)pattern->name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(patterns->plain, pattern->name), pattern);
    }
}

struct name_match {
    const char *symbol;
    bool is_skipped;
};

static void apply(const GPtrArray *patterns, const struct link_function *function,
                  const char *symbol, const char *spelling, struct name_match *verdict)
{
    for (size_t i = 0; patterns && i < patterns->len; i++) {
        struct trace_pattern *pattern = patterns->pdata[i];
        /* Nobody means the whole C library by "*". */
        bool is_too_wide = function->is_foreign && !pattern->is_skip && pattern->name[0] == '*' &&
                           (!pattern->file || function->origin == FUNCTION_INLINED);
        if (is_too_wide || !glob_matches(pattern->name, spelling) ||
            (pattern->file && !matches_unit(pattern->file, function->unit)))
            continue;
        pattern->has_matched = true;
        verdict->is_skipped |= pattern->is_skip;
        verdict->symbol = verdict->symbol ?: symbol;
    }
}

static struct name_match judge(const struct trace_patterns *patterns,
                               const struct link_function *function)
{
    struct name_match verdict = {0};
    for (size_t i = 0; i < function->names->len; i++) {
        const char *symbol = function->names->pdata[i];
        /* The recorder's private names are not the user's, whose own may be the same. */
        if (function->is_recorder && !g_str_has_prefix(symbol, "contrail_"))
            continue;
        g_autofree char *name = symbol_source_name(symbol, false);
        g_autofree char *whole = symbol_source_name(symbol, true);
        const char *spellings[] = {symbol, name, whole};
        for (size_t j = 0; j < G_N_ELEMENTS(spellings) && !strstr(symbol, ".cold"); j++) {
            apply(g_hash_table_lookup(patterns->plain, spellings[j]), function, symbol,
                  spellings[j], &verdict);
            apply(patterns->globs, function, symbol, spellings[j], &verdict);
        }
    }
    return verdict;
}

/* The letters to add, remove or change, with any difference of case for nothing. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t length = strlen(to);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t changed = diagonal + (g_ascii_tolower(*from) != g_ascii_tolower(to[j - 1]));
            diagonal = row[j];
            row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

/* The user's own functions win a tie. NULL if nothing is near. */
static char *find_nearest(const struct trace_pattern *pattern, const struct functions *functions)
{
    bool is_file = pattern->file && g_str_equal(pattern->name, "*");
    const char *wanted = is_file ? pattern->file : pattern->name;
    size_t least = 2 * (strlen(wanted) / 3 + 2);
    char *nearest = NULL;
    for (size_t i = 0; i < functions->all->len; i++) {
        const struct link_function *function = functions->all->pdata[i];
        if (function->is_recorder || (is_file && !function->unit))
            continue;
        g_autofree char *name = is_file ? g_path_get_basename(function->unit->file->path)
                                        : symbol_source_name(function->names->pdata[0], false);
        size_t distance = 2 * edit_distance(wanted, name) + function->is_foreign;
        if (distance < least) {
            least = distance;
            g_free(nearest);
            nearest = g_steal_pointer(&name);
        }
    }
    return nearest;
}

static bool fail_to_match(const struct trace_pattern *pattern, const struct functions *functions,
                          GError **error)
{
    g_autofree char *nearest = find_nearest(pattern, functions);
    g_autofree char *hint = nearest ? g_strdup_printf("the nearest is '%s', and ", nearest) : NULL;
    return error_set(error, ERROR_INVALID, "--%s '%s' matches no function of this link; %s%s",
                     pattern->is_skip ? "skip" : "trace", pattern->text, hint ?: "",
                     functions->has_lto ? "link-time optimisation (LTO) may have removed it"
                                        : "--list shows them");
}

static bool check_matches(const GPtrArray *patterns, const struct functions *functions,
                          struct report *report, GError **error)
{
    g_autoptr(GString) absent = g_string_new(NULL);
    for (size_t i = 0; i < patterns->len; i++) {
        const struct trace_pattern *pattern = patterns->pdata[i];
        if (pattern->has_matched)
            continue;
        if (!pattern->is_lenient)
            return fail_to_match(pattern, functions, error);
        g_string_append_printf(absent, "%s%s", absent->len > 0 ? ", " : "", pattern->text);
    }
    if (absent->len > 0)
        report_add(report, REPORT_WARNING, "not in this program, so not traced: %s", absent->str);
    return true;
}

GArray *selection_make(const struct functions *functions, char **traces, char **lenient,
                       char **skips, struct report *report, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(destroy_pattern);
    g_autoptr(GPtrArray) globs = g_ptr_array_new();
    g_autoptr(GHashTable) plain =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct trace_patterns patterns = {all, globs, plain};
    add_patterns(&patterns, traces, false, false);
    add_patterns(&patterns, lenient, false, true);
    add_patterns(&patterns, skips, true, false);

    g_autoptr(GArray) selection = g_array_new(false, false, sizeof(struct selected));
    for (size_t i = 0; i < functions->all->len; i++) {
        struct name_match verdict = judge(&patterns, functions->all->pdata[i]);
        struct selected selected = {functions->all->pdata[i], verdict.symbol};
        if (verdict.symbol && !verdict.is_skipped)
            g_array_append_val(selection, selected);
    }
    return check_matches(all, functions, report, error) ? g_steal_pointer(&selection) : NULL;
}
