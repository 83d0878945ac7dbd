/* Recording the arguments of contrail/log.h. */
#include <contrail/log_site.h>

#include "core.h"

_Static_assert(sizeof(int) == 4, "an argument has 4 or 8 bytes");

#define NO_LIMIT 0xffffu

/* How far the format has been read. */
struct scan {
    const char *at;
    bool is_in_conversion;
    bool has_point;
    uint32_t precision;
};

static bool is_letter(char character)
{
    return (character | 32) >= 'a' && (character | 32) <= 'z';
}

/* Goes past the next use of an argument, and returns its letter or its star. 0 if there is none. */
static char scan_argument(struct scan *scan)
{
    for (char next; (next = *scan->at) != 0;) {
        scan->at++;
        if (next == '%') {
            scan->is_in_conversion = !scan->is_in_conversion;
            scan->has_point = false;
            scan->precision = NO_LIMIT;
        } else if (!scan->is_in_conversion) {
            continue;
        } else if (next == '$') { /* Arguments by number: it is no longer known which is which. */
            scan->at = "";
        } else if (next == '.') {
            scan->has_point = true;
            scan->precision = 0;
        } else if (next >= '0' && next <= '9' && scan->precision < NO_LIMIT) {
            scan->precision = scan->precision * 10 + (uint32_t)(next - '0');
        } else if (next == '*') {
            return next;
        } else if (next == 'm') { /* It takes no argument. */
            scan->is_in_conversion = false;
        } else if (is_letter(next) && next != 'h' && (next | 32) != 'l' && next != 'j' &&
                   next != 'z' && next != 't') {
            scan->is_in_conversion = false;
            return next;
        }
    }
    return 0;
}

/* As printf() does, it reads a text only for %s, and no further than the precision. */
static void make_text_piece(struct contrail_piece *piece, union contrail_log_value *value,
                            char conversion, uint32_t precision)
{
    piece->kind = CONTRAIL_PIECE_STRING;
    if (conversion == 's') {
        piece->data = value->text ? value->text : precision >= 6 ? "(null)" : "";
        piece->size = (uint16_t)(precision < CONTRAIL_MAX_STRING ? precision : CONTRAIL_MAX_STRING);
        return;
    }
    uintptr_t address = (uintptr_t)value->text;
    for (size_t i = sizeof value->digits; i-- > 0; address >>= 4)
        value->digits[i] = "0123456789abcdef"[address & 15];
    piece->size = sizeof value->digits;
}

static const char *format_of(const struct contrail_event *event)
{
    const char *text = contrail_event_name(event);
    while (*text++)
        continue;
    return text;
}

static bool has_text(uint32_t shape)
{
    return shape & shape >> 1 & 0x55555555;
}

__attribute__((noinline)) static void log_slowly(union contrail_log_value *values, uint32_t shape,
                                                 uint32_t gate, const char *format)
{
    const struct contrail_event *event = contrail_event_by_id(CONTRAIL_GATE_ID(gate));
    if (!event)
        return;
    struct scan scan;
    scan.at = !has_text(shape) ? "" : format ? format : format_of(event);
    scan.is_in_conversion = scan.has_point = false;
    scan.precision = NO_LIMIT;

    struct contrail_piece pieces[CONTRAIL_MAX_LOG_ARGUMENTS];
    size_t count = 0;
    for (; shape != 0; shape >>= 2, count++) {
        char conversion = scan_argument(&scan);
        pieces[count].data = &values[count];
        pieces[count].size = (shape & 3) * 4;
        pieces[count].kind = CONTRAIL_PIECE_VALUE;
        if ((shape & 3) == CONTRAIL_LOG_TEXT)
            make_text_piece(&pieces[count], &values[count], conversion, scan.precision);
        else if (conversion == '*' && scan.has_point) /* One that is negative is no limit. */
            scan.precision = values[count].narrow;
    }
    contrail_emit(event, count > 0 ? pieces : NULL, count);
}

void contrail_log_any(union contrail_log_value *values, uint32_t shape, uint32_t gate,
                      const char *format)
{
    struct contrail_writer writer;
    if (has_text(shape) || !contrail_writer_begin(&writer, gate)) {
        log_slowly(values, shape, gate, format);
        return;
    }
    for (; shape != 0; shape >>= 2, values++) {
        if ((shape & 3) == CONTRAIL_LOG_NARROW)
            CONTRAIL_PUT(&writer, uint32_t, values->narrow);
        else
            CONTRAIL_PUT(&writer, uint64_t, values->wide);
    }
    contrail_writer_end(&writer, CONTRAIL_GATE_SIZE(gate));
}

/* These are fields as CONTRAIL_ALL_() takes them, after a format. */
#define NARROW(name) (narrow, uint32_t, name)
#define WIDE(name) (wide, uint64_t, name)
#define PARAMETER(member, type, name) type name,
#define ARGUMENT(member, type, name) name,
#define SIZE(member, type, name) +sizeof(type) /* NOLINT(bugprone-macro-parentheses) */
#define PUT(member, type, name) CONTRAIL_PUT(&writer, type, name);
#define STORE(member, type, name) values[count++].member = (name);

/* As for an event, the slow path is apart so that the fast one needs no frame. */
#define DEFINE_SHAPE(sizes, ...)                                                                   \
    CONTRAIL_APART_ void log_slowly_##sizes(CONTRAIL_ALL_(PARAMETER, __VA_ARGS__) uint32_t gate)   \
    {                                                                                              \
        union contrail_log_value values[3];                                                        \
        size_t count = 0;                                                                          \
        CONTRAIL_ALL_(STORE, __VA_ARGS__)                                                          \
        log_slowly(count > 0 ? values : NULL, CONTRAIL_SHAPE_##sizes, gate, NULL);                 \
    }                                                                                              \
    void contrail_log_##sizes(CONTRAIL_ALL_(PARAMETER, __VA_ARGS__) uint32_t gate)                 \
    {                                                                                              \
        struct contrail_writer writer;                                                             \
        if (contrail_writer_begin(&writer, gate)) {                                                \
            CONTRAIL_ALL_(PUT, __VA_ARGS__)                                                        \
            contrail_writer_end(&writer, 8 CONTRAIL_ALL_(SIZE, __VA_ARGS__));                      \
        } else {                                                                                   \
            log_slowly_##sizes(CONTRAIL_ALL_(ARGUMENT, __VA_ARGS__) gate);                         \
        }                                                                                          \
    }

DEFINE_SHAPE(0, "")
DEFINE_SHAPE(4, "", NARROW(a))
DEFINE_SHAPE(8, "", WIDE(a))
DEFINE_SHAPE(44, "", NARROW(a), NARROW(b))
DEFINE_SHAPE(48, "", NARROW(a), WIDE(b))
DEFINE_SHAPE(84, "", WIDE(a), NARROW(b))
DEFINE_SHAPE(88, "", WIDE(a), WIDE(b))
DEFINE_SHAPE(444, "", NARROW(a), NARROW(b), NARROW(c))
