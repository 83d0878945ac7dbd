/* Formats that are known only to be refused by name. */
#ifndef CONTRAIL_IMPORT_OTHER_FORMATS_H
#define CONTRAIL_IMPORT_OTHER_FORMATS_H

#include <stddef.h>
#include <stdint.h>

/* So much of an input's start tells them all. */
enum {
    OTHER_FORMATS_START_SIZE = 272
};

/* Says what the input is and what to do instead, or returns NULL. Zeros pad a shorter input. */
const char *other_formats_advice(const uint8_t start[OTHER_FORMATS_START_SIZE]);

#endif
