/* Writes numbered pieces of text in order, whichever threads finish them first. */
#ifndef CONTRAIL_OUTPUT_PRINT_ORDERED_OUTPUT_H
#define CONTRAIL_OUTPUT_PRINT_ORDERED_OUTPUT_H

#include "base/auto.h"
#include "base/text_buffer.h"

#include <stdint.h>

struct ordered_output *ordered_output_create(int descriptor);
void ordered_output_destroy(struct ordered_output *output);
DEFINE_AUTO(ordered_output)

/*
 * Numbers count from 0 with no gap. Takes the text and leaves an empty buffer. A piece whose turn
 * has not come is left for the thread that brings the missing one, so this rarely waits.
 */
void ordered_output_put(struct ordered_output *output, uint64_t number, struct text_buffer *text);

/* 0 until a write fails. Later text is then dropped. */
int ordered_output_errno(const struct ordered_output *output);

#endif
