/* CTF 1.8 metadata, written on the target from the descriptions. */
#include "internal.h"

#define NS_PER_S 1000000000

struct printer {
    struct contrail_sink *sink;
    bool is_whole;
    uint8_t size;
    char buffer[128];
};

bool contrail_write_all(struct contrail_sink *sink, const void *bytes, size_t size)
{
    for (size_t taken = 0, step; taken < size; taken += step) {
        step = sink->write(sink, (const uint8_t *)bytes + taken, size - taken);
        if (step == 0)
            return false;
    }
    return true;
}

static void printer_init(struct printer *printer, struct contrail_sink *sink)
{
    printer->sink = sink;
    printer->is_whole = true;
    printer->size = 0;
}

static bool printer_flush(struct printer *printer)
{
    printer->is_whole &= contrail_write_all(printer->sink, printer->buffer, printer->size);
    printer->size = 0;
    return printer->is_whole;
}

static void put(struct printer *printer, char character)
{
    if (printer->size == sizeof printer->buffer)
        printer_flush(printer);
    printer->buffer[printer->size++] = character;
}

static void print(struct printer *printer, const char *text)
{
    while (*text)
        put(printer, *text++);
}

static void print_number(struct printer *printer, const char *before, int64_t number)
{
    char digits[21];
    char *first = &digits[sizeof digits - 1];
    *first = '\0';
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    print(printer, before);
    print(printer, number < 0 ? "-" : "");
    print(printer, first);
}

/* Opens quotes, prints up to `end` or the null, and returns where it stopped. */
static const char *print_quoted(struct printer *printer, const char *text, char end)
{
    put(printer, '"');
    for (; *text && *text != end; text++) {
        if (*text == '"' || *text == '\\')
            put(printer, '\\');
        put(printer, (char)((uint8_t)*text < ' ' ? ' ' : *text));
    }
    return text;
}

/* The underscore, which readers drop, keeps a name clear of the keywords. */
static void print_name(struct printer *printer, const char *name)
{
    print(printer, " _");
    for (; *name; name++) {
        bool is_plain =
            ((*name | 32) >= 'a' && (*name | 32) <= 'z') || (*name >= '0' && *name <= '9');
        put(printer, (char)(is_plain ? *name : '_'));
    }
}

static const char *skip(const char *text)
{
    while (*text++)
        continue;
    return text;
}

static void print_enumeration(struct printer *printer, const char *labels, const int32_t **values)
{
    print(printer, "enum : type_i { ");
    while (*labels) {
        labels = print_quoted(printer, labels, ',');
        print_number(printer, "\" = ", *(*values)++);
        while (*labels == ',' || *labels == ' ')
            labels++;
        print(printer, *labels ? ", " : " }");
    }
}

static void print_bytes(struct printer *printer, const char *name)
{
    print(printer, "type_H");
    print_name(printer, name);
    print(printer, "_length; type_x");
    print_name(printer, name);
    print(printer, "[");
    print_name(printer, name);
    print(printer, "_length]");
}

/* Returns the string after the field, which for a struct is after its end. */
static const char *print_field(struct printer *printer, const char *field, const int32_t **values)
{
    const char *next = skip(field);
    int64_t length = 0;
    for (; *field >= '0' && *field <= '9'; field++)
        length = length * 10 + (*field - '0');
    if (*field == CONTRAIL_CODE_STRUCT) {
        print(printer, "struct { ");
        while (*next != CONTRAIL_CODE_STRUCT_END)
            next = print_field(printer, next, values);
        next = skip(next);
        put(printer, '}');
    } else if (*field == CONTRAIL_CODE_ENUM) {
        print_enumeration(printer, next, values);
        next = skip(next);
    } else if (*field != CONTRAIL_CODE_BYTES) {
        print(printer, "type_");
        put(printer, *field);
    }
    (*field == CONTRAIL_CODE_BYTES ? print_bytes : print_name)(printer, field + 1);
    if (length > 0) {
        print_number(printer, "[", length);
        put(printer, ']');
    }
    print(printer, "; ");
    return next;
}

bool contrail_write_event_class(struct contrail_sink *sink, uint32_t id, const void *description)
{
    const int32_t *words = description;
    const int32_t *values = words + CONTRAIL_DESCRIPTION_VALUES;
    const char *name = (const char *)(words + ((uint32_t)words[CONTRAIL_DESCRIPTION_SIZES] >> 16));
    int32_t kind = words[CONTRAIL_DESCRIPTION_CLASS] >> 16;

    struct printer printer;
    printer_init(&printer, sink);
    print_number(&printer, "event { id = ", id);
    print(&printer, "; name = ");
    print_quoted(&printer, name, '\0');
    if (kind == CONTRAIL_KIND_SPAN_END || kind == CONTRAIL_KIND_FUNCTION_EXIT)
        print(&printer, ":end");
    print(&printer, "\"; fields := struct { ");
    for (const char *field = skip(skip(name)); *field;)
        field = print_field(&printer, field, &values);
    print(&printer, "}; };\n");
    return printer_flush(&printer);
}

#define INTEGERS(bits, is_signed, is_unsigned)                                                     \
    "typealias integer { size = " #bits "; align = 8; signed = true; } := type_" #is_signed ";\n"  \
    "typealias integer { size = " #bits "; align = 8; } := type_" #is_unsigned ";\n"

/* clang-format off */
static const char types[] =
    "/* CTF 1.8 */\n"
    INTEGERS(8, b, B) INTEGERS(16, h, H) INTEGERS(32, i, I) INTEGERS(64, q, Q)
    "typealias integer { size = 8; align = 8; base = 16; } := type_x;\n"
    "typealias floating_point { exp_dig = 8; mant_dig = 24; align = 8; } := type_f;\n"
    "typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := type_d;\n"
    "typealias string := type_s;\n";

static const char stream[] =
    "typealias integer { size = 64; align = 8; map = clock.counter.value; } := cycles;\n"
    "stream {\n"
    "  packet.context := struct {\n"
    "    type_I cpu_id; type_I thread; type_I content_size; type_I packet_size;\n"
    "    cycles timestamp_begin; cycles timestamp_end; type_Q events_discarded;\n"
    "    type_Q events_before;\n"
    "  } align(256);\n"
    "  event.header := struct {\n"
    "    type_H id;\n"
    "    integer { size = 32; align = 32; map = clock.counter.value; } timestamp;\n"
    "  } align(64);\n"
    "};\n";
/* clang-format on */

static void print_clock(struct printer *printer, const struct contrail_clock *clock)
{
    int64_t offset_ns = clock->offset_ns + clock->unix_offset_ns;
    int64_t seconds = offset_ns / NS_PER_S - (offset_ns % NS_PER_S < 0);
    uint64_t rest_ns = (uint64_t)(offset_ns - seconds * NS_PER_S);
    print_number(printer, "clock { name = counter; freq = ", (int64_t)clock->frequency_hz);
    print_number(printer, "; offset_s = ", seconds);
    print_number(printer, "; offset = ", (int64_t)(rest_ns * clock->frequency_hz / NS_PER_S));
    print(printer, "; };\n");
}

bool contrail_write_preamble(struct contrail_sink *sink, const struct contrail_clock *clock)
{
    struct printer printer;
    printer_init(&printer, sink);
    print(&printer, types);
    print_number(&printer, "typealias integer { size = ", sizeof(void *) * 8);
    print(&printer, "; align = 8; base = 16; } := type_P;\n"
                    "trace { major = 1; minor = 8; byte_order = ");
    print(&printer, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "be" : "le");
    print(&printer, "; packet.header := struct { type_I magic; }; };\n"
                    "env { tracer_name = \"contrail-recorder\"; ");
    print_number(&printer, "tracer_major = ", CONTRAIL_WIRE_VERSION);
    print(&printer, "; };\n");
    print_clock(&printer, clock);
    print(&printer, stream);
    print(&printer, CONTRAIL_END_PROMISE);
    return printer_flush(&printer);
}

bool contrail_write_end(struct contrail_sink *sink, uint64_t cycles, uint64_t packets_size)
{
    struct printer printer;
    printer_init(&printer, sink);
    print_number(&printer, CONTRAIL_END_PREFIX, (int64_t)cycles);
    print_number(&printer, " ", (int64_t)packets_size);
    put(&printer, '\n');
    return printer_flush(&printer);
}
