/*
 * The machinery behind the macros of contrail/log.h. Nothing here is for direct use.
 *
 * Each place that logs is an event of its own, whose fields are the arguments as printf() would
 * receive them. C has no functions within functions, so the places share those of core/log.c.
 */
#ifndef CONTRAIL_LOG_SITE_H
#define CONTRAIL_LOG_SITE_H

#include <contrail/recorder.h>

#define CONTRAIL_MAX_LOG_ARGUMENTS 12

union contrail_log_value {
    uint32_t narrow;
    uint64_t wide;
    const char *text;
    char digits[2 * sizeof(void *)]; /* Of the address of a text that is not to be read. */
};

/* A shape has two of these bits for each argument, with the first in the lowest. */
enum {
    CONTRAIL_LOG_NARROW = 1,
    CONTRAIL_LOG_WIDE,
    CONTRAIL_LOG_TEXT,
};

/* The format is needed only for texts, and only if the description is not on the target. */
CONTRAIL_EXTERN void contrail_log_any(union contrail_log_value *values, uint32_t shape,
                                      uint32_t gate, const char *format);

/* The common shapes, in registers. They are named by the sizes of their arguments. */
CONTRAIL_EXTERN void contrail_log_0(uint32_t gate);
CONTRAIL_EXTERN void contrail_log_4(uint32_t a, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_8(uint64_t a, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_44(uint32_t a, uint32_t b, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_48(uint32_t a, uint64_t b, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_84(uint64_t a, uint32_t b, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_88(uint64_t a, uint64_t b, uint32_t gate);
CONTRAIL_EXTERN void contrail_log_444(uint32_t a, uint32_t b, uint32_t c, uint32_t gate);

#define CONTRAIL_SHAPE_0 0
#define CONTRAIL_SHAPE_4 CONTRAIL_LOG_NARROW
#define CONTRAIL_SHAPE_8 CONTRAIL_LOG_WIDE
#define CONTRAIL_SHAPE_44 (CONTRAIL_SHAPE_4 | CONTRAIL_SHAPE_4 << 2)
#define CONTRAIL_SHAPE_48 (CONTRAIL_SHAPE_4 | CONTRAIL_SHAPE_8 << 2)
#define CONTRAIL_SHAPE_84 (CONTRAIL_SHAPE_8 | CONTRAIL_SHAPE_4 << 2)
#define CONTRAIL_SHAPE_88 (CONTRAIL_SHAPE_8 | CONTRAIL_SHAPE_8 << 2)
#define CONTRAIL_SHAPE_444 (CONTRAIL_SHAPE_44 | CONTRAIL_SHAPE_4 << 4)

CONTRAIL_INLINE void contrail_log(union contrail_log_value *values, uint32_t shape, uint32_t gate,
                                  const char *format)
{
#ifdef __OPTIMIZE__ /* Otherwise each place would have all the branches. */
    switch (shape) {
    case CONTRAIL_SHAPE_0:
        contrail_log_0(gate);
        return;
    case CONTRAIL_SHAPE_4:
        contrail_log_4(values[0].narrow, gate);
        return;
    case CONTRAIL_SHAPE_8:
        contrail_log_8(values[0].wide, gate);
        return;
    case CONTRAIL_SHAPE_44:
        contrail_log_44(values[0].narrow, values[1].narrow, gate);
        return;
    case CONTRAIL_SHAPE_48:
        contrail_log_48(values[0].narrow, values[1].wide, gate);
        return;
    case CONTRAIL_SHAPE_84:
        contrail_log_84(values[0].wide, values[1].narrow, gate);
        return;
    case CONTRAIL_SHAPE_88:
        contrail_log_88(values[0].wide, values[1].wide, gate);
        return;
    case CONTRAIL_SHAPE_444:
        contrail_log_444(values[0].narrow, values[1].narrow, values[2].narrow, gate);
        return;
    default:
        break;
    }
#endif
    contrail_log_any(values, shape, gate, format);
}

/* It is there for the compiler's check. */
__attribute__((format(__printf__, 1, 2), unused)) static inline void
contrail_log_check(const char *format, ...)
{
    (void)format;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */
/* clang-format off */

/* Calls apply(number, argument) for each of "format, arguments...". */
#define CONTRAIL_LOG_EACH_(apply, ...) \
    CONTRAIL_LOG_PICK_(__VA_ARGS__, 12_, 11_, 10_, 9_, 8_, 7_, 6_, 5_, 4_, 3_, 2_, 1_, 0_, ~) \
    (apply, __VA_ARGS__)
#define CONTRAIL_LOG_PICK_(format, a, b, c, d, e, f, g, h, i, j, k, l, count, ...) CONTRAIL_LOG_##count
#define CONTRAIL_LOG_0_(apply, format)
#define CONTRAIL_LOG_1_(m, s, a) CONTRAIL_LOG_0_(m, s) m(1, a)
#define CONTRAIL_LOG_2_(m, s, a, b) CONTRAIL_LOG_1_(m, s, a) m(2, b)
#define CONTRAIL_LOG_3_(m, s, a, b, c) CONTRAIL_LOG_2_(m, s, a, b) m(3, c)
#define CONTRAIL_LOG_4_(m, s, a, b, c, d) CONTRAIL_LOG_3_(m, s, a, b, c) m(4, d)
#define CONTRAIL_LOG_5_(m, s, a, b, c, d, e) CONTRAIL_LOG_4_(m, s, a, b, c, d) m(5, e)
#define CONTRAIL_LOG_6_(m, s, a, b, c, d, e, f) CONTRAIL_LOG_5_(m, s, a, b, c, d, e) m(6, f)
#define CONTRAIL_LOG_7_(m, s, a, b, c, d, e, f, g) CONTRAIL_LOG_6_(m, s, a, b, c, d, e, f) m(7, g)
#define CONTRAIL_LOG_8_(m, s, a, b, c, d, e, f, g, h) \
    CONTRAIL_LOG_7_(m, s, a, b, c, d, e, f, g) m(8, h)
#define CONTRAIL_LOG_9_(m, s, a, b, c, d, e, f, g, h, i) \
    CONTRAIL_LOG_8_(m, s, a, b, c, d, e, f, g, h) m(9, i)
#define CONTRAIL_LOG_10_(m, s, a, b, c, d, e, f, g, h, i, j) \
    CONTRAIL_LOG_9_(m, s, a, b, c, d, e, f, g, h, i) m(10, j)
#define CONTRAIL_LOG_11_(m, s, a, b, c, d, e, f, g, h, i, j, k) \
    CONTRAIL_LOG_10_(m, s, a, b, c, d, e, f, g, h, i, j) m(11, k)
#define CONTRAIL_LOG_12_(m, s, a, b, c, d, e, f, g, h, i, j, k, l) \
    CONTRAIL_LOG_11_(m, s, a, b, c, d, e, f, g, h, i, j, k) m(12, l)

/* ---- An argument's type code, which is 0 if it cannot be recorded, and its value ---- */

/* Each row is a type after the integer promotions, the type that is recorded, and its code. */
#define CONTRAIL_LOG_TYPES_(row) \
    row(int, int32_t, 'i') \
    row(unsigned, uint32_t, 'I') \
    row(long, long, sizeof(long) == 8 ? 'q' : 'i') \
    row(unsigned long, unsigned long, sizeof(long) == 8 ? 'Q' : 'I') \
    row(long long, long long, 'q') \
    row(unsigned long long, unsigned long long, 'Q') \
    row(float, double, 'd') \
    row(double, double, 'd') \
    row(long double, long double, sizeof(long double) == 8 ? 'd' : 0) \
    CONTRAIL_LOG_TEXTS_(row, char) \
    CONTRAIL_LOG_TEXTS_(row, signed char) \
    CONTRAIL_LOG_TEXTS_(row, unsigned char)
#define CONTRAIL_LOG_TEXTS_(row, character) \
    row(character *, const volatile void *, 's') \
    row(const character *, const volatile void *, 's') \
    row(volatile character *, const volatile void *, 's') \
    row(const volatile character *, const volatile void *, 's')

#ifdef __cplusplus

extern "C++" {
template <typename T, int Code> struct contrail_log_type {
    typedef T type;
    enum { code = Code };
};
#define CONTRAIL_LOG_OVERLOAD_(given, recorded, code) \
    contrail_log_type<recorded, (code)> contrail_log_classify(given);
CONTRAIL_LOG_TYPES_(CONTRAIL_LOG_OVERLOAD_)
CONTRAIL_LOG_OVERLOAD_(decltype(nullptr), const void *, 'P')
template <typename T> CONTRAIL_LOG_OVERLOAD_(T *, T *, 'P')

template <typename Type>
CONTRAIL_INLINE void contrail_log_store(contrail_log_value *place, typename Type::type value)
{
    struct __attribute__((may_alias)) field { typename Type::type content; };
    reinterpret_cast<field *>(place)->content = value;
}
}
#define CONTRAIL_LOG_CODE_(x) decltype(contrail_log_classify(x))::code
#define CONTRAIL_LOG_STORE_(number, x) \
    contrail_log_store<decltype(contrail_log_classify(x))>(&contrail_values[number - 1], x);

#else

/* A 0 promotes a number, and leaves a pointer as it is. The defaults take wide bit-fields too. */
#define CONTRAIL_LOG_CODE_CASE_(given, recorded, code) given: (code),
#define CONTRAIL_LOG_TYPE_CASE_(given, recorded, code) given: (recorded)0,
#define CONTRAIL_LOG_CODE_(x) \
    _Generic(1 ? (x) : 0, CONTRAIL_LOG_TYPES_(CONTRAIL_LOG_CODE_CASE_) default: \
             _Generic(1 ? (x) : 0LL, long long: 'q', unsigned long long: 'Q', default: \
                      __builtin_classify_type(1 ? (x) : 0) == __builtin_classify_type("") ? 'P' : 0))
#define CONTRAIL_LOG_STORE_(number, x) \
    { \
        struct __attribute__((may_alias)) contrail_field { \
            __typeof__(_Generic(1 ? (x) : 0, CONTRAIL_LOG_TYPES_(CONTRAIL_LOG_TYPE_CASE_) \
                                default: 1 ? (x) : 0LL)) content; \
        } *contrail_place = (struct contrail_field *)&contrail_values[number - 1]; \
        contrail_place->content = (x); \
    }

#endif

/* ---- A place's constants ---- */

#define CONTRAIL_LOG_CLASSIFY_(number, x) \
    enum { \
        contrail_code_##number = CONTRAIL_LOG_CODE_(x), \
        contrail_class_##number = CONTRAIL_LOG_CLASS_((int)contrail_code_##number) \
    }; \
    CONTRAIL_STATIC_ASSERT(contrail_code_##number != 0, \
                           "a log takes pointers, and numbers of up to 64 bits");
#define CONTRAIL_LOG_CLASS_(code) \
    (code == 's' ? CONTRAIL_LOG_TEXT \
     : code == 'i' || code == 'I' || (code == 'P' && sizeof(void *) == 4) ? CONTRAIL_LOG_NARROW \
     : CONTRAIL_LOG_WIDE)
#define CONTRAIL_LOG_ONE_(number, x) + 1
#define CONTRAIL_LOG_SHAPE_(number, x) | contrail_class_##number << 2 * (number - 1)
#define CONTRAIL_LOG_SIZE_(number, x) + (int)contrail_class_##number % (int)CONTRAIL_LOG_TEXT * 4
#define CONTRAIL_LOG_HAS_TEXT_(number, x) | (contrail_code_##number == 's')
#define CONTRAIL_LOG_HEAD_(name, ...) name "\0" CONTRAIL_FIRST_(__VA_ARGS__, ~)

/* ---- Its description and its entry, which make `contrail_gate` ---- */

#if defined(__cplusplus) && !defined(__clang__)

#include <contrail/log_site_gxx.h>

#else

#define CONTRAIL_LOG_MEMBERS_(number, x) char code_##number, name_##number[sizeof "arg" #number];
#define CONTRAIL_LOG_FIELD_(number, x) contrail_code_##number, "arg" #number,
#define CONTRAIL_LOG_DECLARE_(name, ...) \
    static CONTRAIL_DESCRIPTION_QUALIFIER struct { \
        uint32_t words[CONTRAIL_DESCRIPTION_VALUES]; \
        char head[sizeof(CONTRAIL_LOG_HEAD_(name, __VA_ARGS__))]; \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_MEMBERS_, __VA_ARGS__) \
        char end; \
    } contrail_description CONTRAIL_DESCRIPTION_PLACE_ = { \
        {sizeof contrail_description + 65536u * CONTRAIL_DESCRIPTION_VALUES, \
         65536u * CONTRAIL_KIND_LOG}, \
        CONTRAIL_LOG_HEAD_(name, __VA_ARGS__), \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_FIELD_, __VA_ARGS__) 0}; \
    static uint32_t contrail_gate; \
    static const struct contrail_event contrail_entry CONTRAIL_EVENT_PLACE = { \
        &contrail_gate, &contrail_description, contrail_size, CONTRAIL_KIND_LOG}

#endif

/* ---- The statements ---- */

#define CONTRAIL_LOG_AS_(name, ...) \
    do { \
        if (0) \
            contrail_log_check("" __VA_ARGS__); \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_CLASSIFY_, __VA_ARGS__) \
        enum { \
            contrail_shape = 0 CONTRAIL_LOG_EACH_(CONTRAIL_LOG_SHAPE_, __VA_ARGS__), \
            contrail_size = 8 CONTRAIL_LOG_EACH_(CONTRAIL_LOG_SIZE_, __VA_ARGS__), \
            contrail_has_text = 0 CONTRAIL_LOG_EACH_(CONTRAIL_LOG_HAS_TEXT_, __VA_ARGS__) \
        }; \
        CONTRAIL_STATIC_ASSERT(sizeof(CONTRAIL_FIRST_(__VA_ARGS__, ~)) <= CONTRAIL_MAX_LOG_FORMAT + 1, \
                               "a log's format is too long"); \
        CONTRAIL_LOG_DECLARE_(name, __VA_ARGS__); \
        union contrail_log_value contrail_values[1 CONTRAIL_LOG_EACH_(CONTRAIL_LOG_ONE_, __VA_ARGS__)]; \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_STORE_, __VA_ARGS__) \
        uint32_t contrail_open = CONTRAIL_LOAD(contrail_gate, RELAXED); \
        if (contrail_open) \
            contrail_log(contrail_values, contrail_shape, contrail_open, \
                         (CONTRAIL_DESCRIPTIONS_IN_ELF ? contrail_has_text : 0) \
                             ? CONTRAIL_FIRST_(__VA_ARGS__, ~) : NULL); \
    } while (0)

#define CONTRAIL_LOG_EVALUATE_(number, x) (void)(x);
#define CONTRAIL_NO_LOG_(...) \
    do { \
        if (0) \
            contrail_log_check("" __VA_ARGS__); \
        CONTRAIL_LOG_EACH_(CONTRAIL_LOG_EVALUATE_, __VA_ARGS__) \
    } while (0)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
