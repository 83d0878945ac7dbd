/* The machinery behind the macros of contrail/recorder.h. Nothing here is for direct use. */
#ifndef CONTRAIL_DECLARE_H
#define CONTRAIL_DECLARE_H

#include <contrail/ring.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and lists. */
/* clang-format off */

/* Applies a macro to each field of "format, fields...". The format keeps the list from being empty. */
#define CONTRAIL_EACH_(apply, between, none, ...) \
    CONTRAIL_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~) \
    (apply, between, none, __VA_ARGS__)
#define CONTRAIL_PICK_(format, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) \
    CONTRAIL_EACH_##count
#define CONTRAIL_EACH_0(apply, between, none, format) none
#define CONTRAIL_EACH_1(apply, between, none, format, field) apply field
#define CONTRAIL_EACH_2(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_1(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_3(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_2(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_4(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_3(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_5(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_4(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_6(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_5(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_7(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_6(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_8(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_7(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_9(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_8(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_10(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_9(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_11(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_10(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_12(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_11(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_13(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_12(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_14(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_13(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_15(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_14(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_EACH_16(a, b, n, f, x, ...) a x b() CONTRAIL_EACH_15(a, b, n, f, __VA_ARGS__)
#define CONTRAIL_COMMA_() ,
#define CONTRAIL_NOTHING_()
#define CONTRAIL_FIRST_(first, ...) first
#define CONTRAIL_SPREAD_(...) __VA_ARGS__
#define CONTRAIL_ALL_(apply, ...) CONTRAIL_EACH_(apply, CONTRAIL_NOTHING_, , __VA_ARGS__)
#define CONTRAIL_PARAMETERS_(...) CONTRAIL_EACH_(CONTRAIL_PARAMETER_, CONTRAIL_COMMA_, void, __VA_ARGS__)
#define CONTRAIL_ARGUMENTS_(...) CONTRAIL_EACH_(CONTRAIL_ARGUMENT_, CONTRAIL_COMMA_, , __VA_ARGS__)

/* A field is (shape, C type, name, its strings in the description, (its enumeration's values)). */
#define CONTRAIL_PARAMETER_(shape, type, name, text, values) CONTRAIL_PARAMETER_##shape(type, name)
#define CONTRAIL_PARAMETER_VALUE_(type, name) type name
#define CONTRAIL_PARAMETER_LABEL_(type, name) contrail_label name
#define CONTRAIL_PARAMETER_STRING_(type, name) type name
#define CONTRAIL_PARAMETER_BYTES_(type, name) type name, size_t name##_length

#define CONTRAIL_ARGUMENT_(shape, type, name, text, values) CONTRAIL_ARGUMENT_##shape(name)
#define CONTRAIL_ARGUMENT_VALUE_(name) name
#define CONTRAIL_ARGUMENT_LABEL_(name) name
#define CONTRAIL_ARGUMENT_STRING_(name) name
#define CONTRAIL_ARGUMENT_BYTES_(name) name, name##_length

#define CONTRAIL_EARLY_PARAMETER_(...) CONTRAIL_PARAMETER_(__VA_ARGS__),
#define CONTRAIL_EARLY_ARGUMENT_(...) CONTRAIL_ARGUMENT_(__VA_ARGS__),

#define CONTRAIL_GATED_PARAMETERS_(...) \
    CONTRAIL_ALL_(CONTRAIL_EARLY_PARAMETER_, __VA_ARGS__) uint32_t contrail_gate
#define CONTRAIL_GATED_ARGUMENTS_(...) \
    CONTRAIL_ALL_(CONTRAIL_EARLY_ARGUMENT_, __VA_ARGS__) contrail_gate

/* Assignments, because G++ clears an array with memset() before it initialises it. */
#define CONTRAIL_PIECE_(shape, type, name, text, values) CONTRAIL_PIECE_##shape(name);
#define CONTRAIL_PIECE_VALUE_(name) CONTRAIL_ADD_PIECE_(&name, sizeof name, CONTRAIL_PIECE_VALUE)
#define CONTRAIL_PIECE_LABEL_ CONTRAIL_PIECE_VALUE_
#define CONTRAIL_PIECE_STRING_(name) CONTRAIL_ADD_PIECE_(name, CONTRAIL_MAX_STRING, CONTRAIL_PIECE_STRING)
#define CONTRAIL_PIECE_BYTES_(name) \
    CONTRAIL_ADD_PIECE_(name, name##_length < 0xffff ? name##_length : 0xffff, CONTRAIL_PIECE_BYTES)
#define CONTRAIL_ADD_PIECE_(address, length, type) \
    contrail_next->data = (const void *)(address); \
    contrail_next->size = (uint16_t)(length); \
    contrail_next++->kind = type

#define CONTRAIL_IS_VALUE_ 1
#define CONTRAIL_IS_LABEL_ 1
#define CONTRAIL_IS_STRING_ 0
#define CONTRAIL_IS_BYTES_ 0
#define CONTRAIL_IS_FIXED_(shape, type, name, text, values) && CONTRAIL_IS_##shape
#define CONTRAIL_SIZE_(shape, type, name, text, values) + CONTRAIL_IS_##shape * sizeof(type)
#define CONTRAIL_ONE_(shape, type, name, text, values) + 1
#define CONTRAIL_PUT_(shape, type, name, text, values) CONTRAIL_PUT(&contrail_out, type, name);
#define CONTRAIL_TEXT_(shape, type, name, text, values) text "\0"
#define CONTRAIL_VALUES_(shape, type, name, text, values) CONTRAIL_SPREAD_ values

#ifdef __cplusplus
/* Takes scoped enumerations too. */
extern "C++" {
struct contrail_label {
    int32_t value;
    constexpr operator int32_t() const { return value; }
    template <typename T> constexpr contrail_label(T label) : value(static_cast<int32_t>(label)) {}
};
}
#else
typedef int32_t contrail_label;
#endif

#if CONTRAIL_DESCRIPTIONS_IN_ELF
#define CONTRAIL_DESCRIPTION_PLACE_ __attribute__((unused, section("contrail_descriptions")))
#else
#define CONTRAIL_DESCRIPTION_PLACE_ __attribute__((unused))
#endif

/* LLD collects sections that only their start and stop symbols refer to. */
#if defined(__clang__) && __has_attribute(retain)
#define CONTRAIL_KEEP_ used, retain
#else
#define CONTRAIL_KEEP_ used
#endif

/* The alignment stops the compiler from raising it, which would leave gaps in the section. */
#define CONTRAIL_EVENT_PLACE \
    __attribute__((CONTRAIL_KEEP_, section(CONTRAIL_EVENT_SECTION), aligned(sizeof(void *))))

#define CONTRAIL_STRINGS_(name, ...) \
    name "\0" CONTRAIL_FIRST_(__VA_ARGS__, ~) "\0" CONTRAIL_ALL_(CONTRAIL_TEXT_, __VA_ARGS__)

#define CONTRAIL_DESCRIBE_(symbol, name, kind, version, ...) \
    __extension__ enum { \
        contrail_kind_##symbol = kind, \
        contrail_size_##symbol = 8 CONTRAIL_ALL_(CONTRAIL_SIZE_, __VA_ARGS__), \
        contrail_words_##symbol = \
            sizeof((const contrail_label[]){0, 0, CONTRAIL_ALL_(CONTRAIL_VALUES_, __VA_ARGS__)}) / 4 \
    }; \
    static CONTRAIL_DESCRIPTION_QUALIFIER struct { \
        contrail_label words[contrail_words_##symbol]; \
        char strings[sizeof(CONTRAIL_STRINGS_(name, __VA_ARGS__))]; \
    } contrail_description_##symbol CONTRAIL_DESCRIPTION_PLACE_ = { \
        {(int32_t)sizeof contrail_description_##symbol + 65536 * contrail_words_##symbol, \
         (version) + 65536 * (kind), CONTRAIL_ALL_(CONTRAIL_VALUES_, __VA_ARGS__)}, \
        CONTRAIL_STRINGS_(name, __VA_ARGS__)}

#define CONTRAIL_APART_ static __attribute__((noinline, no_instrument_function, unused))

/* A call is recorded from one place, in a wrapper that does little else. */
#define CONTRAIL_IS_INLINED_(kind) \
    (CONTRAIL_INLINE_EVENTS || (int)(kind) >= CONTRAIL_KIND_FUNCTION_ENTRY)

/*
 * The test is inlined, and the fast path is a call: that keeps the application's code small, and
 * its registers free while the event is off. The slow path is apart so the fast one needs no frame.
 */
#define CONTRAIL_FUNCTIONS_(symbol, function, ...) \
    CONTRAIL_APART_ void contrail_emit_##symbol(CONTRAIL_PARAMETERS_(__VA_ARGS__)) \
    { \
        struct contrail_piece contrail_pieces[ \
            0 CONTRAIL_EACH_(CONTRAIL_ONE_, CONTRAIL_NOTHING_, + 1, __VA_ARGS__)]; \
        struct contrail_piece *contrail_next = contrail_pieces; \
        CONTRAIL_EACH_(CONTRAIL_PIECE_, CONTRAIL_NOTHING_, contrail_next->data = NULL;, __VA_ARGS__) \
        contrail_emit(&contrail_event_##symbol, contrail_pieces, \
                      (size_t)(contrail_next - contrail_pieces)); \
    } \
    CONTRAIL_INLINE void contrail_write_##symbol(CONTRAIL_GATED_PARAMETERS_(__VA_ARGS__)) \
    { \
        struct contrail_writer contrail_out; \
        if (1 CONTRAIL_ALL_(CONTRAIL_IS_FIXED_, __VA_ARGS__) && \
            contrail_writer_begin(&contrail_out, contrail_gate)) { \
            CONTRAIL_ALL_(CONTRAIL_PUT_, __VA_ARGS__) \
            contrail_writer_end(&contrail_out, contrail_size_##symbol); \
        } else { \
            contrail_emit_##symbol(CONTRAIL_ARGUMENTS_(__VA_ARGS__)); \
        } \
    } \
    CONTRAIL_APART_ void contrail_apart_##symbol(CONTRAIL_GATED_PARAMETERS_(__VA_ARGS__)) \
    { \
        contrail_write_##symbol(CONTRAIL_GATED_ARGUMENTS_(__VA_ARGS__)); \
    } \
    CONTRAIL_INLINE void function(CONTRAIL_PARAMETERS_(__VA_ARGS__)) \
    { \
        uint32_t contrail_gate = CONTRAIL_LOAD(contrail_gate_##symbol, RELAXED); \
        if (contrail_gate && CONTRAIL_IS_INLINED_(contrail_kind_##symbol)) \
            contrail_write_##symbol(CONTRAIL_GATED_ARGUMENTS_(__VA_ARGS__)); \
        else if (contrail_gate) \
            contrail_apart_##symbol(CONTRAIL_GATED_ARGUMENTS_(__VA_ARGS__)); \
    } \
    struct contrail_ring /* Takes the semicolon. */

#define CONTRAIL_ENTRY_(symbol) \
    const struct contrail_event contrail_event_##symbol CONTRAIL_EVENT_PLACE = { \
        &contrail_gate_##symbol, &contrail_description_##symbol, contrail_size_##symbol, \
        contrail_kind_##symbol}

#define CONTRAIL_LOCAL_(symbol, function, name, kind, version, ...) \
    CONTRAIL_DESCRIBE_(symbol, name, kind, version, __VA_ARGS__); \
    static uint32_t contrail_gate_##symbol; \
    static CONTRAIL_ENTRY_(symbol); \
    CONTRAIL_FUNCTIONS_(symbol, function, __VA_ARGS__)

#define CONTRAIL_SHARED_(symbol, function, name, kind, version, ...) \
    CONTRAIL_DESCRIBE_(symbol, name, kind, version, __VA_ARGS__); \
    CONTRAIL_EXTERN uint32_t contrail_gate_##symbol; \
    CONTRAIL_EXTERN const struct contrail_event contrail_event_##symbol; \
    CONTRAIL_FUNCTIONS_(symbol, function, __VA_ARGS__)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
