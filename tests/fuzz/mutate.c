#include "mutate.h"

#include "base/heap.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

size_t mutate_part(uint8_t *data, size_t size, size_t max_size, size_t begin, size_t end)
{
    size_t rest = size - end;
    if (begin + rest >= max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    g_autofree uint8_t *tail = heap_copy(data + end, rest);
    end = begin + LLVMFuzzerMutate(data + begin, end - begin, max_size - begin - rest);
    if (tail)
        memcpy(data + end, tail, rest);
    return end + rest;
}

size_t mutate_in_place(uint8_t *data, size_t size, size_t max_size, size_t window_size,
                       unsigned seed)
{
    if (size <= window_size || seed % 8 == 0)
        return LLVMFuzzerMutate(data, size, max_size);
    /* Runs of zeros are mostly padding, or memory that nothing points to. */
    size_t at = seed / 8 % (size - window_size);
    while (at < size - window_size && data[at + window_size / 2] == 0)
        at++;
    LLVMFuzzerMutate(data + at, window_size, window_size);
    return size;
}

struct span {
    const char *at;
    size_t size;
};

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool is_in_word(char character)
{
    return g_ascii_isalnum(character) || is_one_of(character, "_-");
}

/* The first word from a random place on. It may be empty. */
static struct span pick_word(struct span text, GRand *random)
{
    size_t begin = g_rand_int(random) % text.size;
    while (begin < text.size && is_in_word(text.at[begin]))
        begin++;
    while (begin < text.size && !is_in_word(text.at[begin]))
        begin++;
    size_t end = begin;
    while (end < text.size && is_in_word(text.at[end]))
        end++;
    return (struct span){text.at + begin, end - begin};
}

/* A statement or a member, from after one separator to after the next at its depth. */
static struct span pick_item(struct span text, GRand *random)
{
    size_t begin = g_rand_int(random) % text.size;
    while (begin < text.size && !is_one_of(text.at[begin++], "{[,;:"))
        continue;
    size_t end = begin;
    for (int depth = 0; end < text.size; end++) {
        depth += is_one_of(text.at[end], "{[(") - is_one_of(text.at[end], "}])");
        if (depth < 0 || (depth == 0 && is_one_of(text.at[end], ",;")))
            return (struct span){text.at + begin, end - begin + (depth == 0)};
    }
    return (struct span){text.at + begin, 0};
}

size_t mutate_syntax(uint8_t *data, size_t size, size_t max_size, size_t text_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct span text = {(const char *)data, text_size};
    bool is_word = g_rand_boolean(random);
    struct span old = (is_word ? pick_word : pick_item)(text, random);
    struct span new = (is_word ? pick_word : pick_item)(text, random);
    char number[24];
    if (is_word && old.size > 0 && g_ascii_isdigit(old.at[old.size - 1])) {
        /* Near a power of two, and most often a small one. */
        uint64_t power = (uint64_t)1 << g_rand_int_range(random, 0, seed & 256 ? 7 : 64);
        uint64_t value = power - (uint64_t)g_rand_int_range(random, -1, 3);
        new = (struct span){number,
                            (size_t)g_snprintf(number, sizeof number, "%" G_GUINT64_FORMAT, value)};
    } else if (!is_word) {
        /* Or it is only put in, or only taken out. */
        old.size *= g_rand_int_range(random, 0, 3) > 0;
        new.size *= old.size == 0 || g_rand_boolean(random);
    }
    g_autoptr(GString) result = g_string_new_len(text.at, old.at - text.at);
    g_string_append_len(result, new.at, (gssize) new.size);
    g_string_append_len(result, old.at + old.size, text.at + size - (old.at + old.size));
    if (result->len > max_size)
        return size;
    memcpy(data, result->str, result->len);
    return result->len;
}
