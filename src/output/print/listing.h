/* Prints a whole input, on several cores where it can. */
#ifndef CONTRAIL_OUTPUT_PRINT_LISTING_H
#define CONTRAIL_OUTPUT_PRINT_LISTING_H

#include "output/print/event_printer.h"
#include "read/filter.h"
#include "symbols/load_map.h"

struct listing {
    struct reader *reader;
    struct filter *filter;
    struct load_map *load_map; /* Optional. Resolves addresses, and is kept in step with them. */
    const struct print_options *options;
    struct report *report; /* Hears of losses. */
    int output;
};

/* An output that has been closed at its other end is no failure. */
bool listing_print(const struct listing *listing, GError **error);

#endif
