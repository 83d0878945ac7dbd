/* Real numbers as Python formats them. */
#include "output/print/format_spec.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define MAX_LENGTH (DBL_MAX_10_EXP + FORMAT_MAX_WIDTH + 32)
#define MAX_EXACT_SCALE 22

/* 0.DIGITS times 10^`point`. The digits after `count` are zeros. */
struct digits {
    int count;
    int point;
    char text[MAX_LENGTH];
};

static void trim(struct digits *digits)
{
    while (digits->count > 0 && digits->text[digits->count - 1] == '0')
        digits->count--;
    if (digits->count == 0)
        digits->point = 1;
}

/* Takes the digits out of printf's text, which `digits` holds. */
static void extract(struct digits *digits)
{
    const char *next = digits->text;
    digits->count = digits->point = 0;
    for (bool is_fraction = false; *next && *next != 'e'; next++) {
        if (*next == '.') {
            is_fraction = true;
        } else if (*next == '0' && digits->count == 0) {
            digits->point -= is_fraction;
        } else {
            digits->text[digits->count++] = *next;
            digits->point += !is_fraction;
        }
    }
    digits->point += *next ? (int)strtol(next + 1, NULL, 10) : 0;
    trim(digits);
}

static void ask_printf(struct digits *digits, double magnitude, int precision, char type)
{
    char format[16];
    g_snprintf(format, sizeof format, "%%.%d%c", precision, type);
    g_ascii_formatd(digits->text, sizeof digits->text, format, magnitude);
    extract(digits);
}

static void set_scaled(struct digits *digits, uint64_t number, int scale)
{
    digits->count = (int)(put_unsigned(digits->text, number) - digits->text);
    digits->point = digits->count - scale;
    trim(digits);
}

static void round_to_places(struct digits *digits, double magnitude, int places)
{
    double scaled = places <= MAX_EXACT_SCALE ? magnitude * powers_of_ten[places] : INFINITY;
    /* Below 2^52 a double holds every half, so only an exact one leaves the rounding in doubt. */
    int64_t whole = scaled < 0x1p52 ? (int64_t)scaled : -1;
    double rest = scaled - (double)whole;
    if (whole < 0) {
        ask_printf(digits, magnitude, places, 'f');
        return;
    }
    double lost = rest == 0.5 ? fma(magnitude, powers_of_ten[places], -scaled) : rest - 0.5;
    set_scaled(digits, (uint64_t)(whole + (lost > 0 || (lost == 0 && whole & 1))), places);
}

static void round_to_significant(struct digits *digits, double magnitude, int count)
{
    if (count > DBL_DECIMAL_DIG) {
        ask_printf(digits, magnitude, count - 1, 'e');
        return;
    }
    *put_real(digits->text, magnitude, count) = '\0';
    extract(digits);
}

/* Gives up where the arithmetic is not exact, and on close calls. */
static bool find_shortest_quickly(struct digits *digits, double magnitude)
{
    int exponent;
    double fraction = frexp(magnitude, &exponent);
    double half_gap = magnitude / fraction * 0x1p-54;
    /* The first try has 14 or 15 digits, and only one such number can read back as this one. */
    int scale = DBL_DIG - 2 - (int)floor((exponent - 1) * (G_LN2 / G_LN10));
    for (; scale >= 0 && scale <= MAX_EXACT_SCALE; scale++) {
        double power = powers_of_ten[scale];
        double scaled = magnitude * power;
        int64_t whole = (int64_t)scaled;
        double rest = scaled - (double)whole + fma(magnitude, power, -scaled);
        double nearest = rint(rest);
        double error = fabs(rest - nearest), tolerance = half_gap * power;
        /* Below a power of two the gap is half as wide. */
        if ((fraction == 0.5 && error > 0) || fabs(error - tolerance) < 1e-6 ||
            (error < tolerance && error > 0.499999))
            return false;
        if (error < tolerance) {
            set_scaled(digits, (uint64_t)(whole + (int64_t)nearest), scale);
            return true;
        }
    }
    return false;
}

static bool reads_back(uint64_t number, int scale, double magnitude)
{
    char text[48];
    g_snprintf(text, sizeof text, "%" G_GUINT64_FORMAT "e%d", number, -scale);
    return g_ascii_strtod(text, NULL) == magnitude;
}

/* The fewest digits that read back as the same number, as repr() gives them. */
static void find_shortest(struct digits *digits, double magnitude)
{
    if (magnitude == 0) {
        set_scaled(digits, 0, 0);
        return;
    }
    if (find_shortest_quickly(digits, magnitude))
        return;
    for (int count = isnormal(magnitude) ? DBL_DIG : 1;; count++) {
        round_to_significant(digits, magnitude, count);
        uint64_t number = 0;
        for (int i = 0; i < count; i++)
            number = number * 10 + (i < digits->count ? (uint64_t)(digits->text[i] - '0') : 0);
        int scale = count - digits->point;
        if (reads_back(number, scale, magnitude))
            return;
        if (reads_back(number + 1, scale, magnitude)) {
            set_scaled(digits, number + 1, scale);
            return;
        }
    }
}

struct layout {
    bool is_scientific;
    int places; /* After the point. */
};

static struct layout choose_general(struct digits *digits, const struct format_spec *spec,
                                    double magnitude)
{
    bool is_shortest = !spec->type && spec->precision < 0;
    int count = spec->precision < 0 ? 6 : MAX(spec->precision, 1);
    if (is_shortest)
        find_shortest(digits, magnitude);
    else
        round_to_significant(digits, magnitude, count);
    int last_plain_point = is_shortest ? 16 : spec->type ? count : count - 1;
    bool is_scientific = digits->point <= -4 || digits->point > last_plain_point;
    int shown = spec->is_alternate && !is_shortest ? count : digits->count;
    int places = shown - (is_scientific ? 1 : digits->point);
    return (struct layout){is_scientific, MAX(places, !spec->type && !is_scientific)};
}

static struct layout choose_layout(struct digits *digits, const struct format_spec *spec,
                                   double magnitude)
{
    int places = spec->precision < 0 ? 6 : spec->precision;
    if (spec->type == 'e' || spec->type == 'E') {
        round_to_significant(digits, magnitude, places + 1);
        return (struct layout){true, places};
    }
    if (spec->type != 'f' && spec->type != 'F' && spec->type != '%')
        return choose_general(digits, spec, magnitude);
    round_to_places(digits, magnitude, places);
    return (struct layout){false, places};
}

static char *put_digits(char *at, const struct digits *digits, int first, int end)
{
    for (int i = first; i < end; i++)
        *at++ = (char)(i >= 0 && i < digits->count ? digits->text[i] : '0');
    return at;
}

void format_real(struct text_buffer *buffer, const struct format_spec *spec, double real)
{
    char text[MAX_LENGTH];
    char *at = text;
    bool is_upper = spec->type >= 'E' && spec->type <= 'G';
    double magnitude = fabs(real) * (spec->type == '%' ? 100 : 1);
    struct number_text number = {.is_negative = signbit(real) && !isnan(real), .text = text};
    if (isfinite(magnitude)) {
        struct digits digits;
        struct layout layout = choose_layout(&digits, spec, magnitude);
        int point = layout.is_scientific ? 1 : digits.point;
        number.is_negative &= digits.count > 0 || !spec->hides_negative_zero;
        at = put_digits(at, &digits, MIN(point - 1, 0), point);
        number.whole_length = (size_t)(at - text);
        if (layout.places > 0 || spec->is_alternate)
            *at++ = '.';
        at = put_digits(at, &digits, point, point + layout.places);
        if (layout.is_scientific) {
            *at++ = is_upper ? 'E' : 'e';
            *at++ = digits.point < 1 ? '-' : '+';
            at = put_padded(at, (uint64_t)abs(digits.point - 1), 10, 2);
        }
    } else {
        at = g_stpcpy(at, isnan(real) ? is_upper ? "NAN" : "nan" : is_upper ? "INF" : "inf");
    }
    if (spec->type == '%')
        *at++ = '%';
    number.length = (size_t)(at - text);
    format_number(buffer, spec, &number);
}
