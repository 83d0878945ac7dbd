/* A format string, as the hint of a payload or of one of its fields. */
#include "fuzz.h"

#include "ctf/schema/tsdl/words.h"

/* Each @ is a place for the format. */
static const char metadata[] =
    "/* CTF 1.9 */ typealias integer ( size = 8 ) := u8;"
    "trace { major = 1; minor = 9; byte_order = le; };"
    "stream { packet.context := struct { u8 cpu_id; }; event.context := struct { u8 c; }; };"
    "event { name = e; context := struct { u8 x; }; fields := struct {"
    "  u8 n; integer ( size = 64, signed = true ) i @; integer ( size = 64 ) u @;"
    "  floating_point ( exp_dig = 11, mant_dig = 53 ) d @;"
    "  floating_point ( exp_dig = 8, mant_dig = 24 ) f ( format = \"{:.{n}e}\" ); string s @;"
    "  enum : u8 { a, b, c = 1 ... 2 } e @; variant <e> { u8 a; string b; struct { } c; } v @;"
    "  u8 l[n] @; struct { u8 a; string b ( format = \"<{!r}>\" ); } t[2] @;"
    "} @; };";

static void add_event(GString *stream, uint8_t n, uint64_t integer, double real, const char *text)
{
    float single = (float)real;
    g_string_append_len(stream, (const char[]){7, 9, (char)n}, 3);
    g_string_append_len(stream, (const char *)&integer, sizeof integer);
    g_string_append_len(stream, (const char *)&integer, sizeof integer);
    g_string_append_len(stream, (const char *)&real, sizeof real);
    g_string_append_len(stream, (const char *)&single, sizeof single);
    g_string_append_len(stream, text, (gssize)strlen(text) + 1);
    g_string_append_len(stream, n % 2 ? "\1\0" : "\0\5", 2);
    for (uint8_t i = 0; i < n; i++)
        g_string_append_c(stream, (char)i);
    g_string_append_len(stream, "\1'\0\2\0", 5);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *format = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit(metadata, "@", -1);
    g_autoptr(GString) trace = g_string_new(NULL);
    size_t places = g_strv_length(parts) - 1;
    for (size_t i = 0; i < places; i++) {
        g_string_append(trace, parts[i]);
        if (size % 2 ? i + 1 < places : i + 1 == places) {
            g_string_append(trace, "( format = ");
            tsdl_append_string(trace, format);
            g_string_append(trace, " )");
        }
    }
    g_string_append_printf(trace, "%s" TRACE_SEPARATOR "\1", parts[places]);
    add_event(trace, 0, 0, -0.0, "");
    add_event(trace, 3, 65, 1234.5678, "gr\u00fc\u00df \U0001f600\n");
    add_event(trace, 20, (uint64_t)INT64_MIN, G_MAXDOUBLE, "\033\xff\xe2\x82");
    add_event(trace, 255, UINT64_MAX, 4.9e-324, "\"'\\");
    add_event(trace, 1, 0x10ffff, __builtin_nan(""), ">9");
    const char *path = scratch_write_trace((const uint8_t *)trace->str, trace->len);
    g_assert(RUN(print, path) == STATUS_DONE);
    return 0;
}
