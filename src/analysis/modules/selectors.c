#include "analysis/modules/selectors.h"

#include "analysis/tables/patterns.h"
#include "base/error.h"
#include "os/glob.h"

struct selectors {
    struct figures *figures;
    GPtrArray *all;
    struct patterns *globs;
    GPtrArray *by_class;
    GPtrArray *by_function;
};

static void selector_destroy(struct selector *selector)
{
    g_free(selector->text);
    g_free(selector->glob);
    g_clear_pointer(&selector->condition, condition_destroy);
    g_free(selector);
}

struct selectors *selectors_create(struct figures *figures)
{
    struct selectors *selectors = g_new(struct selectors, 1);
    *selectors = (struct selectors){
        figures, g_ptr_array_new_with_free_func((GDestroyNotify)selector_destroy),
        patterns_create(), g_ptr_array_new_with_free_func(g_free),
        g_ptr_array_new_with_free_func(g_free)};
    return selectors;
}

void selectors_destroy(struct selectors *selectors)
{
    g_ptr_array_unref(selectors->all);
    patterns_destroy(selectors->globs);
    g_ptr_array_unref(selectors->by_class);
    g_ptr_array_unref(selectors->by_function);
    g_free(selectors);
}

static bool parse_test(struct selector *selector, GError **error)
{
    char *test = g_str_has_suffix(selector->glob, "]") ? strchr(selector->glob, '[') : NULL;
    if (!test || !strpbrk(test, "=<>")) /* Else the brackets belong to the glob. */
        return *selector->glob || error_set(error, ERROR_USAGE, "an event's name is missing");
    *test++ = '\0';
    test[strlen(test) - 1] = '\0';
    g_strchomp(selector->glob);
    selector->condition = condition_create(test, error);
    return selector->condition != NULL;
}

struct selector *selectors_add(struct selectors *selectors, const char *text, size_t length,
                               void *owner, GError **error)
{
    struct selector *selector = g_new(struct selector, 1);
    *selector =
        (struct selector){owner, selectors->all->len, .text = g_strstrip(g_strndup(text, length))};
    selector->glob = g_strdup(selector->text);
    g_ptr_array_add(selectors->all, selector);
    if (!parse_test(selector, error))
        return NULL;
    patterns_add(selectors->globs, selector->glob, selector);
    return selector;
}

static int compare_orders(const void *left, const void *right)
{
    return (int)(*(struct selector *const *)left)->order -
           (int)(*(struct selector *const *)right)->order;
}

/* The function may be NULL. */
static void *list_matches(const struct selectors *selectors, const char *class,
                          const char *function)
{
    GPtrArray *found = g_ptr_array_new();
    patterns_find_name(selectors->globs, class, found);
    for (unsigned i = 0; i < found->len; i++)
        ((struct selector *)found->pdata[i])->has_named_class = true;
    for (unsigned i = 0; function && *function && i < selectors->all->len; i++) {
        struct selector *selector = selectors->all->pdata[i];
        if (!glob_matches(selector->glob, function) || g_ptr_array_find(found, selector, NULL))
            continue;
        selector->has_named_function = true;
        g_ptr_array_add(found, selector);
    }
    g_ptr_array_sort(found, compare_orders);
    g_ptr_array_add(found, NULL);
    return g_ptr_array_free(found, false);
}

struct selector *const *selectors_of_class(struct selectors *selectors,
                                           const struct event_plan *plan)
{
    void **place = array_place(selectors->by_class, plan->index);
    if (G_UNLIKELY(!*place))
        *place = list_matches(selectors, plan->name, NULL);
    return *place;
}

struct selector *const *selectors_of_occurrence(struct selectors *selectors,
                                                const struct occurrence *occurrence)
{
    const struct event_plan *plan = occurrence->event->plan;
    if (occurrence->binding->event != VOCAB_FUNCTION_ENTRY)
        return selectors_of_class(selectors, plan);
    const struct function *function = tracker_called_function(selectors->figures->tracker);
    void **place = array_place(selectors->by_function, function->index);
    if (G_UNLIKELY(!*place))
        *place = list_matches(selectors, plan->name, function->name);
    return *place;
}

static bool is_hidden_alone(const struct selector *selector, const struct gap *gap)
{
    if (gap->name && gap->aspects & OF_ASPECT(EVENTS))
        return glob_matches(selector->glob, gap->name);
    if (gap->aspects & OF_ASPECT(EVENTS))
        return false;
    for (enum vocab_event event = 0; event < VOCAB_EVENT_COUNT; event++) {
        const char *name = vocab_rows[event].name;
        if (name && gap->aspects >> aspect_of_event(event) & 1 &&
            glob_matches(selector->glob, name))
            return true;
    }
    return false;
}

static bool is_hidden_with_calls(const struct selector *selector, const struct gap *gap)
{
    bool hides_calls =
        gap->aspects & OF_ASPECT(CALLS) && (!gap->name || glob_matches(selector->glob, gap->name));
    return hides_calls || is_hidden_alone(selector, gap);
}

void selectors_begin_recording(struct selectors *selectors)
{
    for (unsigned i = 0; i < selectors->all->len; i++) {
        struct selector *selector = selectors->all->pdata[i];
        gap_set_init(&selector->gaps);
        gap_set_init(&selector->gaps_with_calls);
    }
}

void selectors_begin_gap(struct selectors *selectors, const struct gap *gap)
{
    int64_t from_ns = tracker_span(selectors->figures->tracker)->chosen_begin_ns;
    for (unsigned i = 0; i < selectors->all->len; i++) {
        struct selector *selector = selectors->all->pdata[i];
        if (is_hidden_alone(selector, gap))
            gap_set_add(&selector->gaps, gap, from_ns);
        if (is_hidden_with_calls(selector, gap))
            gap_set_add(&selector->gaps_with_calls, gap, from_ns);
    }
}

void selectors_close_gap(struct selectors *selectors, const struct gap *gap)
{
    for (unsigned i = 0; i < selectors->all->len; i++) {
        struct selector *selector = selectors->all->pdata[i];
        if (is_hidden_alone(selector, gap))
            gap_set_close(&selector->gaps, gap);
        if (is_hidden_with_calls(selector, gap))
            gap_set_close(&selector->gaps_with_calls, gap);
    }
}

void selectors_conclude(const struct selectors *selectors, struct report *report)
{
    for (unsigned i = 0; i < selectors->all->len; i++) {
        const struct selector *selector = selectors->all->pdata[i];
        if (!selector->has_matched)
            report_add(report, REPORT_WARNING, "no event matches '%s'", selector->text);
        if (selector->condition)
            condition_conclude(selector->condition, report);
    }
}
