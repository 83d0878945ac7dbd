/*
 * The interface of printer plugins for `contrail print`.
 *
 * A plugin is a shared object that defines `contrail_printers`. It links against nothing of ours:
 *
 *     cc -shared -fPIC -o celsius.so celsius.c
 */
#ifndef CONTRAIL_PRINTER_H
#define CONTRAIL_PRINTER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CONTRAIL_PRINTER_VERSION 1

enum contrail_print_kind {
    CONTRAIL_PRINT_ABSENT = 0,        /* An optional member or element that is not there. */
    CONTRAIL_PRINT_UNSIGNED = 1 << 0, /* Booleans, bit arrays and enumerations too. */
    CONTRAIL_PRINT_SIGNED = 1 << 1,
    CONTRAIL_PRINT_REAL = 1 << 2,
    CONTRAIL_PRINT_STRING = 1 << 3,
    CONTRAIL_PRINT_BYTES = 1 << 4, /* A blob, or an array or sequence of 8-bit integers. */
    CONTRAIL_PRINT_ARRAY = 1 << 5,
    CONTRAIL_PRINT_STRUCT = 1 << 6,
};

/* Borrowed until the printer returns. A variant inside a struct or array is its chosen option. */
struct contrail_print_value {
    enum contrail_print_kind kind;
    const char *name;   /* Empty for an element or a whole payload. */
    unsigned size_bits; /* Of a number. */
    uint64_t unsigned_value;
    int64_t signed_value;
    double real_value;
    const uint8_t *bytes; /* Of BYTES, or of a STRING in UTF-8 with no terminator. */
    size_t count;         /* Of the bytes, elements or members. */

    /* Gets an element or a member. The index must be below `count`. */
    void (*get)(const struct contrail_print_value *value, size_t index,
                struct contrail_print_value *part);
    const void *internal[2];
};

struct contrail_print_output {
    /* Control characters other than newline and tab come out escaped. */
    void (*write)(struct contrail_print_output *output, const char *text, size_t length);
};

struct contrail_printer {
    unsigned version; /* CONTRAIL_PRINTER_VERSION */
    const char *name; /* As in a `printers` hint. */
    unsigned accepts; /* A set of enum contrail_print_kind. */
    /* Calls come from several threads, but one at a time unless `is_thread_safe` is set. */
    void (*print)(const struct contrail_print_value *value, struct contrail_print_output *output);
    bool is_thread_safe;
};

/* Ends with an entry of zeros. */
__attribute__((visibility("default"))) extern const struct contrail_printer contrail_printers[];

#ifdef __cplusplus
}
#endif

#endif
