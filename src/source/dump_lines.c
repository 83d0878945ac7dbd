#include "source/dump_lines.h"

#include "source/base64.h"

#include <inttypes.h>

enum {
    SIGNATURE_DIGITS = (BYTE_SINK_SIGNATURE_SIZE + 2) / 3 * 4,
    /* A line with this many characters lost or gained is still known for one of the dump's. */
    DAMAGE_TOLERANCE = 8,
    /* In choosing the last line, proper base64 is worth this many more characters. */
    PROPER_BONUS = 16,
    /* Output that cuts into a line adds its first word to the digits. */
    LONGEST_WORD = 24,
};

void dump_lines_init(struct dump_lines *dump, const struct byte_sink_factory *factory,
                     const char *name)
{
    dump_joiner_init(&dump->joiner, factory);
    dump->name = name;
    dump->prefix_shape = g_string_new(NULL);
    dump->last_line = g_string_new(NULL);
    dump->broken_line = g_string_new(NULL);
    dump->rest = g_string_new(NULL);
    dump->width = 0;
    dump->output_size = 0;
}

void dump_lines_deinit(struct dump_lines *dump)
{
    g_string_free(dump->rest, true);
    g_string_free(dump->broken_line, true);
    g_string_free(dump->last_line, true);
    g_string_free(dump->prefix_shape, true);
    dump_joiner_deinit(&dump->joiner);
}

void dump_lines_begin(struct dump_lines *dump, uint64_t line_number, bool is_bare)
{
    dump_joiner_begin(&dump->joiner, is_bare ? g_strdup_printf("%s, decoded", dump->name)
                                             : g_strdup_printf("%s, dump at line %" PRIu64,
                                                               dump->name, line_number));
    dump->is_bare = is_bare;
    dump->width = 0;
    g_string_truncate(dump->last_line, 0);
    g_string_truncate(dump->broken_line, 0);
}

static size_t without_padding(const char *line, size_t length)
{
    for (int i = 0; i < 2 && length > 0 && line[length - 1] == '='; i++)
        length--;
    return length;
}

size_t dump_lines_find_digits(const char *line, size_t length)
{
    size_t start = without_padding(line, length);
    while (start > 0 && base64_is_digit(line[start - 1]))
        start--;
    return start;
}

/* Time stamps differ from line to line, but their punctuation does not. */
static void append_shape(GString *shape, const char *prefix, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        char kind = g_ascii_isalnum(prefix[i]) ? 'w' : prefix[i];
        if (kind != ' ' && !(kind == 'w' && shape->len > 0 && shape->str[shape->len - 1] == 'w'))
            g_string_append_c(shape, kind);
    }
}

static bool is_prefix(const struct dump_lines *dump, const char *line, size_t length)
{
    g_autoptr(GString) shape = g_string_new(NULL);
    append_shape(shape, line, length);
    return g_string_equal(shape, dump->prefix_shape);
}

static bool has_signature(const struct dump_lines *dump, const char *text, size_t length)
{
    uint8_t bytes[SIGNATURE_DIGITS];
    return length >= SIGNATURE_DIGITS && base64_decode(text, SIGNATURE_DIGITS, bytes) &&
           dump->joiner.factory->recognises(bytes);
}

static bool is_start(const struct dump_lines *dump, const char *text, size_t length)
{
    return has_signature(dump, text, length) && (length >= DUMP_RTEMS_WIDTH / 2 || length % 4 == 0);
}

bool dump_lines_is_short_start(const struct dump_lines *dump, const char *line, size_t length)
{
    if (dump->width > 0 || dump->is_bare)
        return false;
    size_t start = dump_lines_find_digits(line, length);
    return length - start < DUMP_RTEMS_WIDTH && has_signature(dump, line + start, length - start);
}

bool dump_lines_is_bare_start(const struct dump_lines *dump, const char *line, size_t length)
{
    return dump_lines_find_digits(line, length) == 0 && is_start(dump, line, length);
}

static void learn_from_first_line(struct dump_lines *dump, const char *line, size_t length)
{
    size_t start = dump_lines_find_digits(line, length);
    dump->prefix_touches = length - start > DUMP_RTEMS_WIDTH &&
                           is_start(dump, line + length - DUMP_RTEMS_WIDTH, DUMP_RTEMS_WIDTH) &&
                           !dump->is_bare && length - start < 2 * DUMP_RTEMS_WIDTH;
    if (dump->prefix_touches)
        start = length - DUMP_RTEMS_WIDTH;
    else if (!is_start(dump, line + start, length - start))
        return;
    dump->width = (length - start + 3) / 4 * 4;
    dump->prefix_length = start;
    append_shape(g_string_truncate(dump->prefix_shape, 0), line, start);
}

static bool decode(struct dump_lines *dump, const char *text, size_t length)
{
    if (!base64_decode(text, length, dump->output + dump->output_size))
        return false;
    dump->output_size += length * 3 / 4;
    return true;
}

static void decode_last_line(struct dump_lines *dump)
{
    GString *line = dump->last_line;
    decode(dump, line->str, without_padding(line->str, line->len));
    g_string_truncate(line, 0);
}

/* Where the data starts if the line is as wide as a full one, else -1. */
static ptrdiff_t start_of_full(const struct dump_lines *dump, const char *line, size_t length)
{
    if (dump->width == 0 || length < dump->width)
        return -1;
    size_t start = length - dump->width;
    bool stands_apart = start == 0 || !base64_is_digit(line[start - 1]);
    if (dump->prefix_touches ? start >= dump->prefix_length && is_prefix(dump, line, start)
                             : stands_apart)
        return (ptrdiff_t)start;
    return -1;
}

bool dump_lines_take_full(struct dump_lines *dump, const char *line, size_t length)
{
    ptrdiff_t start = start_of_full(dump, line, length);
    return start >= 0 && dump->last_line->len == 0 && dump->broken_line->len == 0 &&
           decode(dump, line + start, dump->width);
}

bool dump_lines_drain(struct dump_lines *dump, GError **error)
{
    size_t size = dump->output_size;
    dump->output_size = 0;
    return dump_joiner_write(&dump->joiner, dump->output, size, error);
}

static bool skip_damaged_line(struct dump_lines *dump, uint64_t line_number, GError **error)
{
    if (!dump_lines_drain(dump, error))
        return false;
    report_add(dump->joiner.factory->report, REPORT_DAMAGE,
               "%s: line %" PRIu64 ": expected %zu characters of base64", dump->name, line_number,
               dump->width);
    return dump_joiner_skip(&dump->joiner, error);
}

static bool is_nearly_full(const struct dump_lines *dump, const char *text, size_t length)
{
    size_t digits = 0;
    for (size_t i = 0; i < length; i++)
        digits += base64_is_digit(text[i]);
    return length <= dump->width + DAMAGE_TOLERANCE && digits + DAMAGE_TOLERANCE >= dump->width &&
           digits + 2 >= length;
}

static bool is_rest_of_broken_line(const struct dump_lines *dump, size_t length)
{
    size_t sum = dump->broken_line->len + length;
    return length < dump->width && sum >= dump->width && sum <= dump->width + LONGEST_WORD;
}

/* Another CPU may print, newline and all, in the middle of a line of the dump. */
static bool mend_broken_line(struct dump_lines *dump, const char *rest, size_t length)
{
    GString *start = dump->broken_line;
    if (!is_rest_of_broken_line(dump, length))
        return false;
    g_string_append_len(g_string_truncate(start, dump->width - length), rest, (gssize)length);
    bool is_mended = decode(dump, start->str, start->len);
    g_string_truncate(start, 0);
    if (is_mended)
        g_string_truncate(dump->last_line, 0);
    return is_mended;
}

/* A full line follows, so the short one before it was not the last. */
static bool dismiss_last_line(struct dump_lines *dump, GError **error)
{
    GString *line = dump->last_line;
    if (dump->rest->len > 0)
        mend_broken_line(dump, dump->rest->str, dump->rest->len);
    g_string_truncate(dump->broken_line, 0);
    if (dump->is_bare && line->len % 4 == 0) { /* Encoded files were joined. */
        decode_last_line(dump);
        return dump_lines_drain(dump, error);
    }
    bool was_data = line->len > 0 && is_nearly_full(dump, line->str, line->len);
    g_string_truncate(line, 0);
    return !was_data || skip_damaged_line(dump, dump->last_line_number, error);
}

static size_t likelihood_as_last_line(const char *text, size_t length)
{
    if (length == 0)
        return 0;
    return length + (length % 4 == 0 ? PROPER_BONUS : 0) +
           (text[length - 1] == '=' ? PROPER_BONUS : 0);
}

/* The other output may take several lines, so the longest start stays until the rest comes. */
static void note_possible_start(struct dump_lines *dump, const char *text, size_t length,
                                uint64_t line_number, bool may_be_last)
{
    size_t digits = 0;
    while (digits < length && base64_is_digit(text[digits]))
        digits++;
    /* A few are the first word of some message. */
    if (digits > MAX(DAMAGE_TOLERANCE, dump->broken_line->len) &&
        digits <= dump->width + LONGEST_WORD) {
        g_string_append_len(g_string_truncate(dump->broken_line, 0), text, (gssize)digits);
        g_string_truncate(dump->rest, 0);
        dump->broken_line_number = line_number;
        dump->broken_line_may_be_last = may_be_last;
    }
}

static void note_short_line(struct dump_lines *dump, const char *text, size_t length,
                            uint64_t line_number, bool is_whole)
{
    GString *last = dump->last_line;
    if (!is_rest_of_broken_line(dump, length))
        note_possible_start(dump, text, length, line_number, true);
    else if (dump->broken_line_may_be_last) /* And this a word. Only a full line can tell. */
        g_string_append_len(g_string_truncate(dump->rest, 0), text, (gssize)length);
    else if (mend_broken_line(dump, text, length))
        return;
    if (likelihood_as_last_line(text, length) <= likelihood_as_last_line(last->str, last->len))
        return;
    g_string_append_len(g_string_truncate(last, 0), text, (gssize)length);
    dump->last_line_number = line_number;
    dump->last_line_is_whole = length % 4 == 0 && (is_whole || text[length - 1] == '=');
}

static bool note_other_line(struct dump_lines *dump, const char *line, size_t length,
                            uint64_t line_number, GError **error)
{
    if (length <= dump->prefix_length || !is_prefix(dump, line, dump->prefix_length))
        return true;
    const char *text = line + dump->prefix_length;
    length -= dump->prefix_length;
    if (is_nearly_full(dump, text, length))
        return skip_damaged_line(dump, line_number, error);
    note_possible_start(dump, text, length, line_number, false);
    return true;
}

bool dump_lines_take(struct dump_lines *dump, const char *line, size_t length, uint64_t line_number,
                     bool is_whole, GError **error)
{
    if (dump->width == 0)
        learn_from_first_line(dump, line, length);
    if (dump->width == 0)
        return true;
    /* An empty line is all the rest, if the other output came just before the line's end. */
    if (line_number > dump->broken_line_number + 1 || length <= dump->prefix_length)
        mend_broken_line(dump, "", 0);

    size_t start = dump_lines_find_digits(line, length);
    ptrdiff_t full_start = start_of_full(dump, line, length);
    if (full_start >= (ptrdiff_t)start && line[length - 1] != '=')
        return dismiss_last_line(dump, error) && decode(dump, line + full_start, dump->width);

    if (dump->prefix_touches)
        start = CLAMP(dump->prefix_length, start, length);
    if (length - start > dump->width || !is_prefix(dump, line, start))
        return note_other_line(dump, line, length, line_number, error);
    if (start < length)
        note_short_line(dump, line + start, length - start, line_number, is_whole);
    return true;
}

/* A short last line shows that the dump was printed to its end. */
static enum ending ending_without_mark(const struct dump_lines *dump)
{
    bool looks_whole = dump->is_bare || (dump->last_line->len > 0 && dump->last_line_is_whole);
    return looks_whole ? ENDING_COMPLETE : ENDING_UNMARKED;
}

bool dump_lines_interrupt(struct dump_lines *dump, GError **error)
{
    enum ending ending = ending_without_mark(dump);
    if (!dump_lines_drain(dump, error))
        return false;
    decode_last_line(dump);
    size_t size = dump->output_size;
    dump->output_size = 0;
    return dump_joiner_interrupt(&dump->joiner, dump->output, size, ending, error);
}

bool dump_lines_end(struct dump_lines *dump, enum ending ending, GError **error)
{
    if (dump->width == 0 && ending != ENDING_STOPPED)
        report_add(dump->joiner.factory->report, REPORT_DAMAGE,
                   "%s: the first line of its data is missing or damaged", dump->joiner.name);
    if (ending == ENDING_UNMARKED)
        ending = ending_without_mark(dump);
    decode_last_line(dump);
    dump->width = 0;
    return dump_lines_drain(dump, error) && dump_joiner_end(&dump->joiner, ending, error);
}
