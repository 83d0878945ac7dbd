#include "read/time_base.h"

#include "base/clock.h"
#include "base/error.h"
#include "os/libc.h"

#include <time.h>

#define S_PER_DAY 86400

/* Digits with an optional fraction, times `unit_ns`, with no rounding through a double. */
static bool scale_decimal(const char *whole, const char *fraction, int64_t unit_ns, int64_t *ns)
{
    int64_t count = 0;
    if ((*whole && !g_ascii_string_to_signed(whole, 10, 0, INT64_MAX, &count, NULL)) ||
        __builtin_mul_overflow(count, unit_ns, ns))
        return false;
    for (int64_t place_ns = unit_ns / 10; *fraction; fraction++, place_ns /= 10) {
        if (__builtin_add_overflow(*ns, (*fraction - '0') * place_ns, ns))
            return false;
    }
    return true;
}

/* The groups of a match, with "" for those that took no part, or NULL. */
static char **match(const char *pattern, const char *text)
{
    /* The empty group at the end makes GLib return all those before it. */
    g_autofree char *whole = g_strconcat("^\\s*\\[?", pattern, "\\]?\\s*()$", NULL);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static bool parse_amount(struct typed_time *time, const char *text)
{
    g_auto(GStrv) parts =
        match("([+-]?)(?=\\.?\\d)(\\d*)(?:\\.(\\d*))?\\s*(s|ms|us|µs|μs|ns|min|h|)", text);
    if (!parts)
        return false;
    const char *unit = parts[4];
    int64_t unit_ns = !*unit || !g_ascii_strcasecmp(unit, "s") ? NS_PER_S
                      : !g_ascii_strcasecmp(unit, "h")         ? INT64_C(3600) * NS_PER_S
                      : !g_ascii_strcasecmp(unit, "min")       ? INT64_C(60) * NS_PER_S
                      : !g_ascii_strcasecmp(unit, "ms")        ? 1000000
                      : !g_ascii_strcasecmp(unit, "ns")        ? 1
                                                               : 1000;
    if (!scale_decimal(parts[2], parts[3], unit_ns, &time->ns))
        return false;
    if (*parts[1] == '+')
        time->base = TIME_BASE_START;
    if (*parts[1] == '-')
        time->ns = -time->ns;
    return true;
}

static bool parse_calendar(struct typed_time *time, const char *text)
{
    g_auto(GStrv) parts = match("(?:(\\d{4})-(\\d\\d)-(\\d\\d)[T ])?"
                                "([01]?\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(?:\\.(\\d*))?)?(Z?)",
                                text);
    if (!parts)
        return false;
    int numbers[7];
    for (size_t i = 1; i < G_N_ELEMENTS(numbers); i++)
        numbers[i] = (int)g_ascii_strtoll(parts[i], NULL, 10);
    time->base = TIME_BASE_WALL;
    time->is_gmt |= *parts[8] != '\0';
    time->is_time_of_day = !*parts[1];
    int64_t seconds = numbers[4] * 3600 + numbers[5] * 60 + numbers[6];
    if (!time->is_time_of_day) {
        if (numbers[1] < 1970 || numbers[1] > 2261 ||
            !g_date_valid_dmy(numbers[3], numbers[2], numbers[1]))
            return false;
        struct tm date = {.tm_year = numbers[1] - 1900,
                          .tm_mon = numbers[2] - 1,
                          .tm_mday = numbers[3],
                          .tm_hour = numbers[4],
                          .tm_min = numbers[5],
                          .tm_sec = numbers[6]};
        seconds = calendar_to_seconds(date, time->is_gmt);
    }
    scale_decimal("", parts[7], NS_PER_S, &time->ns);
    time->ns += seconds * NS_PER_S;
    return true;
}

bool typed_time_parse(struct typed_time *time, const char *text, enum time_base base, bool is_gmt,
                      GError **error)
{
    *time = (struct typed_time){.base = base, .is_gmt = is_gmt};
    return parse_amount(time, text) || parse_calendar(time, text) ||
           error_set(error, ERROR_USAGE,
                     "'%s' is not a time: expected one like 12.5, +20ms, 17:46:22.5 or "
                     "'2026-03-01 17:46:22'",
                     text);
}

static int64_t add_clamped(int64_t left, int64_t right)
{
    int64_t sum;
    return !__builtin_add_overflow(left, right, &sum) ? sum : left < 0 ? INT64_MIN : INT64_MAX;
}

int64_t typed_time_resolve(const struct typed_time *time, int64_t clock_offset_ns, int64_t start_ns)
{
    if (!time->is_time_of_day)
        return add_clamped(time->ns, time_base_ns(time->base, clock_offset_ns, start_ns));

    time_t start = start_ns / NS_PER_S;
    struct tm parts = {0};
    calendar_from_seconds(start, time->is_gmt, &parts);
    int seconds = (int)(time->ns / NS_PER_S);
    parts.tm_hour = seconds / 3600;
    parts.tm_min = seconds / 60 % 60;
    parts.tm_sec = seconds % 60;
    /* A time long before the start means the next day: the trace runs past midnight. */
    parts.tm_mday += calendar_to_seconds(parts, time->is_gmt) < start - S_PER_DAY / 2;
    int64_t ns;
    if (__builtin_mul_overflow(calendar_to_seconds(parts, time->is_gmt), NS_PER_S, &ns))
        return start < 0 ? INT64_MIN : INT64_MAX;
    return add_clamped(ns, time->ns % NS_PER_S);
}
