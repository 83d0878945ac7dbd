#include "analysis/figures_text.h"

#include "analysis/table.h"
#include "analysis/wording.h"

#include <inttypes.h>
#include <math.h>

#define WAITS_SHOWN 4

/* Linux's thread ids stay below this, and read best in decimal. */
#define LINUX_ID_LIMIT (1 << 22)

struct page {
    const struct figures *figures;
    struct output *output;
    enum subject subject;
    GPtrArray *rows; /* Those shown. */
};

/* Lists of these end with one that has no heading. */
struct column {
    const char *heading;
    unsigned figure;
    bool is_explained;
};

static bool is_known(const struct page *page, unsigned figure)
{
    return !figures_why_unknown(page->figures, page->subject, figure);
}

static int64_t read_number(const struct page *page, const struct row *row, unsigned figure)
{
    return figures_read(page->figures, row, (struct gauge){page->subject, figure, STATISTIC_NONE});
}

static struct table *begin_table(const struct page *page)
{
    struct table *table = table_create();
    g_autofree char *heading = g_strconcat("<", subjects[page->subject].name, NULL);
    table_add_column(table, heading);
    return table;
}

static char *describe_id(const struct thread *thread)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, thread->id < LINUX_ID_LIMIT ? "%" PRIu64 : "0x%08" PRIx64,
                    (uint64_t)thread->id);
    if (thread->life > 1)
        g_string_append_printf(text, "#%u", thread->life);
    return g_string_free(text, false);
}

/* Leaves out the figures that the trace cannot give, and the rows that lack the first. */
static void write_numbers(const struct page *page, const char *title, const struct column *columns,
                          bool shows_ids)
{
    AUTO(table) table = begin_table(page);
    if (shows_ids)
        table_add_column(table, "<id");
    for (const struct column *column = columns; column->heading; column++) {
        if (is_known(page, column->figure))
            table_add_column(table, column->heading);
    }
    for (unsigned i = 0; i < page->rows->len; i++) {
        const struct row *row = page->rows->pdata[i];
        if (read_number(page, row, columns->figure) == NO_VALUE)
            continue;
        table_add(table, describe_row(row));
        if (shows_ids)
            table_add(table, describe_id(row->thread));
        for (const struct column *column = columns; column->heading; column++) {
            enum unit unit = subjects[page->subject].figures[column->figure].unit;
            int64_t value = read_number(page, row, column->figure);
            if (is_known(page, column->figure))
                table_add(table, unit == UNIT_TIME
                                     ? describe_time(page->figures, row->recording, value)
                                     : describe_value(value, unit));
        }
    }
    table_write(table, title, page->output);
}

/* Heights are logarithmic, so that one outlier shows beside a million. */
static char *draw_histogram(const struct distribution *distribution)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {".", ":", "-", "=", "+", "*", "%", "#"};
    const char *const *bars = g_get_charset(NULL) ? blocks : marks;
    GString *text = g_string_new(NULL);
    if (distribution->count < 2 || distribution->min_ns == distribution->max_ns)
        return g_string_free(text, false);
    struct histogram histogram = distribution_histogram(distribution);
    uint64_t highest = 2;
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++)
        highest = MAX(highest, histogram.counts[bin]);
    for (unsigned bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double count = (double)histogram.counts[bin];
        g_string_append(text,
                        count > 0 ? bars[lround(7 * log(count) / log((double)highest))] : " ");
    }
    return g_string_free(text, false);
}

static void add_causes(const struct figures *figures, struct table *table,
                       const struct instance *instance)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    describe_causes(lines, figures, instance);
    for (unsigned i = 0; i < lines->len; i++)
        table_add_note(table, lines->pdata[i]);
}

static void add_distribution(const struct page *page, struct table *table, const struct row *row,
                             const struct column *column)
{
    const struct figures *figures = page->figures;
    const struct distribution *distribution = figures_distribution(figures, row, column->figure);
    static const enum statistic shown[] = {STATISTIC_COUNT, STATISTIC_MIN, STATISTIC_MEAN,
                                           STATISTIC_P50,   STATISTIC_P99, STATISTIC_MAX};
    table_add(table, g_strdup(column->heading));
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        struct gauge gauge = {page->subject, column->figure, shown[i]};
        table_add(table, describe_value(figures_read(figures, row, gauge), gauge_unit(gauge)));
    }
    const struct instance *worst = &distribution->worst;
    table_add(table, describe_time(figures, worst->recording,
                                   distribution->count ? worst->begin_ns : NO_VALUE));
    table_add(table, draw_histogram(distribution));
    if (column->is_explained)
        add_causes(figures, table, worst);
    if (!distribution_has_unfinished(distribution) || !column->is_explained)
        return;
    const struct instance *unfinished = distribution->unfinished;
    g_autofree char *length = describe_value(distribution->unfinished_ns, UNIT_NS);
    g_autofree char *time = describe_time(figures, unfinished->recording, unfinished->begin_ns);
    table_add_note(table, g_strdup_printf("one from %s was unfinished after %s", time, length));
    add_causes(figures, table, unfinished);
}

static void write_distributions(const struct page *page, const char *title,
                                const struct column *columns)
{
    static const char *const headings[] = {"<figure", "count", "min",      "mean",       "p50",
                                           "p99",     "max",   "worst at", "<min .. max"};
    AUTO(table) table = begin_table(page);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        table_add_column(table, headings[i]);
    for (unsigned i = 0; i < page->rows->len; i++) {
        const struct row *row = page->rows->pdata[i];
        bool is_first = true;
        for (const struct column *column = columns; column->heading; column++) {
            if (!figures_distribution(page->figures, row, column->figure))
                continue;
            table_add(table, is_first ? describe_row(row) : g_strdup(""));
            add_distribution(page, table, row, column);
            is_first = false;
        }
        if (is_first && (row->subject == SUBJECT_EVENT || row->subject == SUBJECT_INTERVAL)) {
            table_add(table, describe_row(row));
            table_add(table, g_strdup(columns->heading));
            for (size_t cell = 1; cell < G_N_ELEMENTS(headings); cell++)
                table_add(table, g_strdup(cell == 1 ? "0" : ""));
        }
    }
    table_write(table, title, page->output);
}

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})
#define PLAIN(heading, figure) ((struct column){heading, figure, false})
#define EXPLAINED(heading, figure) ((struct column){heading, figure, true})

static void write_cpus(const struct page *page)
{
    g_autofree char *window = describe_exactly(page->figures->options.load_window_ns, UNIT_NS);
    g_autofree char *peak = g_strconcat("peak in ", window, NULL);
    write_numbers(page, "CPUs",
                  COLUMNS(PLAIN("switches", CPU_SWITCHES), PLAIN("load", CPU_LOAD),
                          PLAIN(peak, CPU_PEAK_LOAD), PLAIN("peak at", CPU_PEAK_AT),
                          PLAIN("in interrupts", CPU_IN_INTERRUPTS),
                          PLAIN("measured for", CPU_MEASURED)),
                  false);
}

static void write_interrupts(const struct page *page)
{
    write_numbers(page, "Interrupts",
                  COLUMNS(PLAIN("count", INTERRUPT_COUNT), PLAIN("nested", INTERRUPT_NESTED),
                          PLAIN("deepest", INTERRUPT_DEPTH)),
                  false);
    bool has_nesting = false;
    for (unsigned i = 0; i < page->figures->rows[SUBJECT_INTERRUPT]->len; i++)
        has_nesting |= read_number(page, page->figures->rows[SUBJECT_INTERRUPT]->pdata[i],
                                   INTERRUPT_NESTED) > 0;
    write_distributions(page, "Interrupt timing",
                        COLUMNS(((struct column){"duration", INTERRUPT_DURATION, has_nesting}),
                                PLAIN("spacing", INTERRUPT_SPACING),
                                PLAIN(has_nesting ? "execution" : NULL, INTERRUPT_EXECUTION)));
}

static void write_waits(const struct page *page)
{
    AUTO(table) table = begin_table(page);
    table_add_column(table, "<on");
    table_add_column(table, "count");
    table_add_column(table, "time");
    for (unsigned i = 0; i < page->rows->len && is_known(page, THREAD_BLOCKED_TIME); i++) {
        unsigned count;
        const struct blocked_time *waits = thread_row_waits(page->rows->pdata[i], &count);
        for (unsigned j = 0; j < MIN(count, WAITS_SHOWN); j++) {
            const struct blocked_time *wait = &waits[j];
            table_add(table, j == 0 ? describe_row(page->rows->pdata[i]) : g_strdup(""));
            table_add(table, describe_wait(wait->reason, wait->object));
            table_add(table, describe_value((int64_t)wait->count, UNIT_COUNT));
            table_add(table, describe_value(wait->ns, UNIT_NS));
        }
    }
    table_write(table, "Blocked", page->output);
}

static void write_threads(const struct page *page)
{
    write_numbers(
        page, "Threads",
        COLUMNS(PLAIN("CPU time", THREAD_CPU_TIME), PLAIN("load", THREAD_LOAD),
                PLAIN("switches", THREAD_SWITCH_INS), PLAIN("preempted", THREAD_PREEMPTIONS),
                PLAIN("migrated", THREAD_MIGRATIONS), PLAIN("ready", THREAD_READY_TIME),
                PLAIN("blocked", THREAD_BLOCKED_TIME), PLAIN("stack used", THREAD_STACK_USED),
                PLAIN("stack free", THREAD_STACK_FREE)),
        true);
    write_numbers(page, "Deadlines",
                  COLUMNS(PLAIN("missed", THREAD_MISSES), PLAIN("first at", THREAD_FIRST_MISS_AT),
                          PLAIN("deadline", THREAD_DEADLINE), PLAIN("jitter", THREAD_JITTER)),
                  false);
    write_distributions(page, "Thread timing",
                        COLUMNS(EXPLAINED("response", THREAD_RESPONSE),
                                EXPLAINED("wakeup_latency", THREAD_WAKEUP_LATENCY),
                                PLAIN("period", THREAD_PERIOD)));
    write_waits(page);
}

static void write_functions(const struct page *page)
{
    write_numbers(page, "Functions and spans", COLUMNS(PLAIN("calls", FUNCTION_CALLS)), false);
    write_distributions(page, "Function timing",
                        COLUMNS(EXPLAINED("elapsed", FUNCTION_ELAPSED),
                                PLAIN("self", FUNCTION_SELF),
                                PLAIN("execution", FUNCTION_EXECUTION)));
}

static void write_events(const struct page *page)
{
    write_distributions(page, "Events", COLUMNS(EXPLAINED("spacing", SERIES_LENGTH)));
}

static void write_intervals(const struct page *page)
{
    write_distributions(page, "Intervals", COLUMNS(EXPLAINED("duration", SERIES_LENGTH)));
}

static void write_inversions(const struct page *page)
{
    write_distributions(page, "Priority inversions", COLUMNS(EXPLAINED("duration", SERIES_LENGTH)));
}

static bool is_always_shown(const struct page *page, const struct row *row)
{
    if (row->subject == SUBJECT_THREAD)
        return read_number(page, row, THREAD_MISSES) != NO_VALUE;
    if (row->subject == SUBJECT_EVENT)
        return event_row_is_requested(row);
    return row->subject == SUBJECT_CPU || row->subject == SUBJECT_INTERVAL;
}

static void write_subject(const struct figures *figures, enum subject subject, unsigned top,
                          struct output *output)
{
    static void (*const writers[SUBJECT_COUNT])(const struct page *) = {
        [SUBJECT_CPU] = write_cpus,
        [SUBJECT_INTERRUPT] = write_interrupts,
        [SUBJECT_THREAD] = write_threads,
        [SUBJECT_FUNCTION] = write_functions,
        [SUBJECT_EVENT] = write_events,
        [SUBJECT_INTERVAL] = write_intervals,
        [SUBJECT_INVERSION] = write_inversions,
    };
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct page page = {figures, output, subject, rows};
    const GPtrArray *all = figures->rows[subject];
    for (unsigned i = 0; i < all->len; i++) {
        if (i < top || is_always_shown(&page, all->pdata[i]))
            g_ptr_array_add(rows, all->pdata[i]);
    }
    writers[subject](&page);
    if (rows->len < all->len)
        output_line(output, "  (%u of %u %s; --top=0 shows all)", rows->len, all->len,
                    subjects[subject].key);
}

static void write_unknowns(const struct figures *figures, struct output *output)
{
    g_autoptr(GPtrArray) reasons = g_ptr_array_new();
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func(g_free);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        for (unsigned i = 0; i < subjects[subject].figure_count; i++) {
            const struct figure *figure = &subjects[subject].figures[i];
            const char *reason = figures_why_unknown(figures, subject, i);
            if (!reason || figure->unit == UNIT_TIME)
                continue;
            unsigned at = reasons->len;
            if (g_ptr_array_find(reasons, reason, &at)) {
                g_autofree char *list = lists->pdata[at];
                lists->pdata[at] = g_strconcat(list, ", ", figure->name, NULL);
            } else {
                g_ptr_array_add(reasons, (char *)reason);
                g_ptr_array_add(lists, g_strdup(figure->name));
            }
        }
    }
    for (unsigned i = 0; i < reasons->len; i++) {
        output_line(output, "%s", "");
        output_line(output, "Unknown: %s", (const char *)lists->pdata[i]);
        output_line(output, "  because %s", (const char *)reasons->pdata[i]);
    }
}

void figures_write_text(const struct figures *figures, unsigned top, struct output *output)
{
    g_autofree char *duration = describe_value(figures->duration_ns, UNIT_NS);
    output_line(output, "%s of trace. Times are in seconds; percentiles are within %g%%.", duration,
                PERCENTILE_ERROR_PERCENT);
    if (figures->gap_count > 0)
        output_line(output,
                    "Nothing is measured across %" PRIu64 " gap%s of loss, damage or doubtful time "
                    "(events lost: %" PRIu64 "), so worse cases may be hidden.",
                    figures->gap_count, figures->gap_count == 1 ? "" : "s", figures->lost_events);
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++)
        write_subject(figures, subject, top, output);
    write_unknowns(figures, output);
}
