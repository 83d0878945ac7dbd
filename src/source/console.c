#include "source/console.h"

#include "base/error.h"
#include "source/unwrapper.h"

#define BEGIN_MARK "*** BEGIN OF RECORDS BASE64"
#define END_MARK "*** END OF RECORDS BASE64"

enum {
    ESCAPE = 0x1b,
    SEARCH_STEP = 256,
    /* This much before the first line end is no console. Later it may be blank memory. */
    ENDLESS_LINE = 16 * 1024 * 1024,
};

struct console {
    struct byte_sink sink;
    const struct byte_sink_factory *factory;
    char *name;
    struct byte_sink *stream; /* Once a binary stream has begun, it gets everything. */
    GString *partial;         /* A line that spans writes. */
    GString *clean;
    GString *suffix; /* What the logger put after the BEGIN line, and so after every line. */
    uint64_t line_number;
    size_t first_line_length;
    bool has_line_end;
    bool has_text;
    bool is_in_dump;
    struct unwrapper unwrapper;
    struct dump_lines dump;
};

/* Returns the last byte of the escape sequence (ECMA-48). */
static const char *skip_escape(const char *at, const char *end)
{
    while (++at < end && *at == '\0')
        continue;
    if (at == end)
        return at - 1;
    bool is_command = *at == ']';
    char lowest_final = *at == '[' ? '@' : '0';
    at += is_command || *at == '[';
    while (at < end && (is_command ? *at != '\a' && *at != '\\' : *at < lowest_final))
        at++;
    return MIN(at, end - 1);
}

/* Drops colour codes, control characters and the space around. Zero bytes go too, and with them
 * UTF-16. Returns the number of spaces at the start. */
static size_t clean_line(GString *clean, const char *line, size_t length)
{
    g_string_set_size(clean, length);
    size_t size = 0;
    size_t indent = 0;
    for (const char *at = line, *end = line + length; at < end; at++) {
        if (*at == ESCAPE)
            at = skip_escape(at, end);
        else if (g_ascii_isgraph(*at))
            clean->str[size++] = *at;
        else if (size > 0 && (*at == ' ' || *at == '\t'))
            clean->str[size++] = ' ';
        else
            indent += *at == ' ';
    }
    while (size > 0 && clean->str[size - 1] == ' ')
        size--;
    g_string_truncate(clean, size);
    return indent;
}

static bool end_dump(struct console *console, enum ending ending, GError **error)
{
    bool was_in_dump = console->is_in_dump;
    console->is_in_dump = false;
    return !was_in_dump || (unwrapper_finish(&console->unwrapper, error) &&
                            dump_lines_end(&console->dump, ending, error));
}

static bool begin_dump(struct console *console, bool is_bare, GError **error)
{
    if (console->is_in_dump && (!unwrapper_finish(&console->unwrapper, error) ||
                                !dump_lines_interrupt(&console->dump, error)))
        return false;
    dump_lines_begin(&console->dump, console->line_number, is_bare);
    console->is_in_dump = true;
    return true;
}

static bool begin_stream(struct console *console, const char *start, size_t size, GError **error)
{
    if (!end_dump(console, ENDING_UNMARKED, error))
        return false;
    g_autofree char *name = g_strdup_printf("%s, stream at line %" G_GUINT64_FORMAT, console->name,
                                            console->line_number);
    console->stream = console->factory->create(console->factory, name);
    return console->stream->write(console->stream, (const uint8_t *)start, size, error);
}

static bool take_text(struct console *console, size_t indent, bool is_whole, GError **error)
{
    GString *line = console->clean;
    const char *mark = strstr(line->str, BEGIN_MARK);
    if (mark) {
        const char *mark_end = strstr(mark + strlen(BEGIN_MARK), "***");
        g_string_assign(console->suffix, mark_end ? mark_end + strlen("***") : "");
        return begin_dump(console, false, error);
    }
    if (strstr(line->str, END_MARK)) {
        if (!console->is_in_dump)
            report_add(console->factory->report, REPORT_DAMAGE,
                       "%s: line %" G_GUINT64_FORMAT ": a dump ends, but its BEGIN line is missing",
                       console->name, console->line_number);
        return end_dump(console, ENDING_COMPLETE, error);
    }
    if (!console->has_text && dump_lines_is_bare_start(&console->dump, line->str, line->len) &&
        !begin_dump(console, true, error))
        return false;
    if (g_str_has_suffix(line->str, console->suffix->str))
        g_string_truncate(line, line->len - console->suffix->len);
    return !console->is_in_dump ||
           unwrapper_take(&console->unwrapper, line, indent, console->line_number, is_whole, error);
}

static bool take_line(struct console *console, const char *line, size_t length, bool is_whole,
                      GError **error)
{
    if (console->unwrapper.columns > 0 || !dump_lines_take_full(&console->dump, line, length)) {
        size_t start = console->factory->find_stream((const uint8_t *)line, length);
        if (start < length)
            return begin_stream(console, line + start, length - start, error);
        if (!console->is_in_dump && console->has_text && !memchr(line, '*', length))
            return true;
        size_t indent = clean_line(console->clean, line, length);
        if (console->clean->len == 0)
            return true;
        if (!take_text(console, indent, is_whole, error))
            return false;
        console->has_text = true;
    }
    return console->dump.output_size < DUMP_OUTPUT_BATCH || dump_lines_drain(&console->dump, error);
}

/* The length up to a CR or LF, or `size`. */
static size_t measure_line(const char *text, size_t size)
{
    for (size_t at = 0; at < size; at += SEARCH_STEP) {
        size_t step = MIN(SEARCH_STEP, size - at);
        const char *feed = memchr(text + at, '\n', step);
        const char *end = memchr(text + at, '\r', feed ? (size_t)(feed - text) - at : step);
        if (end || feed)
            return (size_t)((end ? end : feed) - text);
    }
    return size;
}

/* Takes the text up to the end of a line, and returns how much that was. Or -1. */
static ptrdiff_t take_some(struct console *console, const char *text, size_t size, GError **error)
{
    GString *partial = console->partial;
    size_t room = DUMP_LINE_LIMIT - partial->len;
    size_t length = measure_line(text, MIN(size, room));
    bool has_end = length < MIN(size, room);
    console->first_line_length += console->has_line_end ? 0 : length;
    console->has_line_end |= has_end;
    if (console->first_line_length > ENDLESS_LINE && !console->dump.is_bare) {
        error_set(error, ERROR_NOT_A_TRACE,
                  "%s: not a recording, and not text: its first %d MiB have no line end; if it is "
                  "a memory image, give it as a plain file",
                  console->name, ENDLESS_LINE >> 20);
        return -1;
    }

    bool is_taken = true;
    if (has_end && partial->len == 0) {
        is_taken = length == 0 || take_line(console, text, length, true, error);
    } else {
        g_string_append_len(partial, text, (gssize)length);
        if (has_end || length == room) {
            is_taken = take_line(console, partial->str, partial->len, has_end, error);
            g_string_truncate(partial, 0);
        }
    }
    if (!is_taken)
        return -1;
    if (!has_end || console->stream)
        return (ptrdiff_t)length;
    console->line_number += text[length] == '\n';
    return (ptrdiff_t)length + 1;
}

static bool console_write(struct byte_sink *sink, const uint8_t *bytes, size_t size, GError **error)
{
    struct console *console = (struct console *)sink;
    while (size > 0 && !console->stream) {
        ptrdiff_t taken = take_some(console, (const char *)bytes, size, error);
        if (taken < 0)
            return false;
        bytes += taken;
        size -= (size_t)taken;
    }
    return !console->stream || console->stream->write(console->stream, bytes, size, error);
}

static bool console_flush(struct byte_sink *sink, GError **error)
{
    struct console *console = (struct console *)sink;
    return dump_lines_drain(&console->dump, error) &&
           byte_sink_flush(console->dump.joiner.sink, error) &&
           byte_sink_flush(console->stream, error);
}

static bool console_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct console *console = (struct console *)sink;
    GString *partial = console->partial;
    if (partial->len > 0 && !take_line(console, partial->str, partial->len, false, error))
        return false;
    if (console->stream)
        return console->stream->finish(console->stream, ending, error);
    return end_dump(console, ending == ENDING_COMPLETE ? ENDING_UNMARKED : ending, error);
}

bool console_interrupt(struct byte_sink *sink, GError **error)
{
    struct console *console = (struct console *)sink;
    bool is_good =
        !console->stream || console->stream->finish(console->stream, ENDING_COMPLETE, error);
    g_clear_pointer(&console->stream, byte_sink_destroy);
    return is_good && end_dump(console, ENDING_UNMARKED, error);
}

static void console_destroy(struct byte_sink *sink)
{
    struct console *console = (struct console *)sink;
    byte_sink_destroy(console->stream);
    unwrapper_deinit(&console->unwrapper);
    dump_lines_deinit(&console->dump);
    g_string_free(console->partial, true);
    g_string_free(console->clean, true);
    g_string_free(console->suffix, true);
    g_free(console->name);
    g_free(console);
}

struct byte_sink *console_create(const struct byte_sink_factory *factory, const char *name)
{
    struct console *console = g_new0(struct console, 1);
    console->sink = (struct byte_sink){.write = console_write,
                                       .flush = console_flush,
                                       .finish = console_finish,
                                       .destroy = console_destroy};
    console->factory = factory;
    console->name = g_strdup(name);
    console->partial = g_string_new(NULL);
    console->clean = g_string_new(NULL);
    console->suffix = g_string_new(NULL);
    console->line_number = 1;
    dump_lines_init(&console->dump, factory, console->name);
    unwrapper_init(&console->unwrapper, &console->dump);
    return &console->sink;
}
