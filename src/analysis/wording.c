#include "analysis/wording.h"

#include "read/time_text.h"

#include <inttypes.h>

#define CAUSES_SHOWN 6

static char *describe_scaled(int64_t value, int64_t scale, const char *suffix, bool is_exact)
{
    if (!is_exact) {
        double real = (double)value / (double)scale;
        int decimals = scale == 1 || real >= 99.95 ? 0 : real >= 9.995 ? 1 : 2;
        return g_strdup_printf("%.*f%s", decimals, real, suffix);
    }
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "%s", value / scale, value % scale ? "." : "");
    for (int64_t rest = value % scale; rest > 0; rest %= scale) {
        scale /= 10;
        g_string_append_c(text, (char)('0' + rest / scale));
    }
    return g_string_free(g_string_append(text, suffix), false);
}

static char *describe(int64_t value, enum unit unit, bool is_exact)
{
    if (value == NO_VALUE)
        return g_strdup("-");
    if (unit == UNIT_SHARE)
        return describe_scaled(value, WHOLE_SHARE / 100, "%", is_exact);
    if (unit != UNIT_NS)
        return g_strdup_printf("%" PRId64 "%s", value, unit == UNIT_BYTES ? " B" : "");
    static const char *const suffixes[] = {" ns", " us", " ms", " s"};
    size_t step = 0;
    int64_t scale = 1;
    for (; step + 1 < G_N_ELEMENTS(suffixes) && value >= scale * 1000 - (is_exact ? 0 : scale / 2);
         step++)
        scale *= 1000;
    return describe_scaled(value, scale, suffixes[step], is_exact);
}

char *describe_value(int64_t value, enum unit unit)
{
    return describe(value, unit, false);
}

char *describe_exactly(int64_t value, enum unit unit)
{
    return describe(value, unit, true);
}

char *describe_time(const struct figures *figures, unsigned recording, int64_t time_ns)
{
    if (time_ns == NO_VALUE)
        return g_strdup("-");
    struct time_writer writer = {.form = TIME_IN_SECONDS};
    g_autofree char *time =
        time_to_text(&writer, figures_shown_time_ns(figures, recording, time_ns));
    return figures->recordings->len > 1 ? g_strdup_printf("%s in recording %u", time, recording)
                                        : g_steal_pointer(&time);
}

static char *describe_thread(const struct thread *thread)
{
    if (*thread->name || thread->id < 0)
        return g_strdup(*thread->name ? thread->name : "an unknown thread");
    return g_strdup_printf("0x%08" PRIx64, (uint64_t)thread->id);
}

static char *describe_interrupt(const struct interrupt *interrupt)
{
    return g_strdup_printf("%s%" PRId64 "%s%s", interrupt->is_soft ? "softirq " : "",
                           interrupt->number, *interrupt->name ? " " : "", interrupt->name);
}

static char *describe_object(const struct object *object)
{
    const char *kind = g_str_equal(object->kind, "other") ? "object" : object->kind;
    return *object->name ? g_strdup_printf("%s %s", kind, object->name)
                         : g_strdup_printf("%s 0x%08" PRIx64, kind, object->id);
}

char *describe_wait(const char *reason, const struct object *object)
{
    if (!object)
        return g_strdup(reason ? reason : "reason unknown");
    g_autofree char *name = describe_object(object);
    return reason ? g_strdup_printf("%s (%s)", name, reason) : g_steal_pointer(&name);
}

char *describe_row(const struct row *row)
{
    if (row->subject == SUBJECT_INTERRUPT)
        return describe_interrupt(row->interrupt);
    if (row->subject == SUBJECT_THREAD)
        return describe_thread(row->thread);
    if (row->subject == SUBJECT_FUNCTION && !*row->name)
        return g_strdup_printf("0x%" PRIx64, row->id);
    if (row->subject != SUBJECT_INVERSION)
        return g_strdup(row->name);
    const struct wait *wait = inversion_row_wait(row);
    g_autofree char *waiter = describe_thread(row->thread);
    g_autofree char *object = describe_object(wait->object);
    g_autofree char *owner = describe_thread(wait->owner);
    return g_strdup_printf("%s on %s held by %s", waiter, object, owner);
}

static char *describe_blocking(const struct wait *wait)
{
    g_autofree char *what = describe_wait(wait->reason, wait->object);
    g_autofree char *owner = wait->owner ? describe_thread(wait->owner) : NULL;
    return g_strconcat(wait->object ? "blocked on " : "blocked: ", what,
                       owner ? ", held by " : NULL, owner, NULL);
}

/* `whose` is the thread whose time this is, or NULL. */
static char *describe_cause(const struct cause *cause, const struct thread *whose)
{
    g_autofree char *thread = cause->thread ? describe_thread(cause->thread) : NULL;
    g_autofree char *interrupt = cause->interrupt ? describe_interrupt(cause->interrupt) : NULL;
    bool is_idle = cause->thread && cause->thread->id == 0;
    switch (cause->kind) {
    case CAUSE_RUNNING:
        return thread && cause->thread == whose
                   ? g_strdup("running")
                   : g_strconcat("running ", thread ? thread : "others", NULL);
    case CAUSE_INTERRUPT:
        return g_strconcat("in interrupt ", interrupt, NULL);
    case CAUSE_PREEMPTED:
        return is_idle ? g_strdup("ready, until the idle CPU switched")
                       : g_strconcat("preempted by ", thread ? thread : "others", NULL);
    case CAUSE_OFF_CPU:
        return g_strconcat("preempted or blocked while ", thread ? thread : "others", " ran", NULL);
    case CAUSE_BLOCKED:
        return describe_blocking(&cause->wait);
    default:
        return g_strdup("unknown: not seen, or too long before its end");
    }
}

static void add_line(GPtrArray *lines, int indent, int64_t ns, const char *text)
{
    g_autofree char *length = describe_value(ns, UNIT_NS);
    g_ptr_array_add(lines, g_strdup_printf("%*s%8s  %s", indent, "", length, text));
}

static void add_causes(GPtrArray *lines, const GArray *causes, const struct thread *whose,
                       int indent)
{
    int64_t rest_ns = 0;
    for (unsigned i = 0; causes && i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        if (i >= CAUSES_SHOWN) {
            rest_ns += cause->ns;
            continue;
        }
        g_autofree char *text = describe_cause(cause, whose);
        g_autofree char *full = g_strconcat(text, cause->meanwhile ? ", who was:" : "", NULL);
        add_line(lines, indent, cause->ns, full);
        add_causes(lines, cause->meanwhile, cause->wait.owner, indent + 10);
    }
    if (rest_ns > 0)
        add_line(lines, indent, rest_ns, "smaller causes");
}

void describe_causes(GPtrArray *lines, const struct figures *figures,
                     const struct instance *instance)
{
    add_causes(lines, history_causes(figures->history, instance), instance->thread, 0);
}
