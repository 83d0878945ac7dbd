/*
 * Base64 that checks as it decodes. GLib's decoder skips what it does not know, so it cannot tell
 * a dump's lines from the console output between them.
 */
#ifndef CONTRAIL_SOURCE_BASE64_H
#define CONTRAIL_SOURCE_BASE64_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool base64_is_digit(char character);

/*
 * Decodes `length` digits, with no padding, into length * 3 / 4 bytes; up to four more may be
 * scribbled on. Returns false if any character is not a digit.
 */
bool base64_decode(const char *text, size_t length, uint8_t *bytes);

#endif
