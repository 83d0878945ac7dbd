/* Mutations that keep more of an input's form than libFuzzer's own do. */
#ifndef CONTRAIL_TESTS_FUZZ_MUTATE_H
#define CONTRAIL_TESTS_FUZZ_MUTATE_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer's. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Mutates the bytes from `begin` to `end` alone, and moves the rest. Returns the new size. */
size_t mutate_part(uint8_t *data, size_t size, size_t max_size, size_t begin, size_t end);

/* Mostly mutates one window, so that the other bytes stay at the offsets that lead to them. */
size_t mutate_in_place(uint8_t *data, size_t size, size_t max_size, size_t window_size,
                       unsigned seed);

/* Within the first `text_size` bytes, exchanges a number, a word or an item of a list for another.
 */
size_t mutate_syntax(uint8_t *data, size_t size, size_t max_size, size_t text_size, unsigned seed);

#endif
