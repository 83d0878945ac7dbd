/* Cutting text into words, and matching them. */
#include "syntax.h"

static bool is_one_of(char character, const char *set)
{
    while (*set && *set != character)
        set++;
    return *set != '\0';
}

static bool is_space(char character)
{
    return is_one_of(character, " \t\r");
}

static bool is_operator(char character)
{
    return is_one_of(character, "<>=!&");
}

static bool ends_statement(char character)
{
    return !character || is_one_of(character, ";#\n");
}

/* A quote that is not closed on its line is a word of its own, which no rule accepts. */
static const char *take_quoted(const char *quote, struct contrail_word *word)
{
    const char *end = quote + 1;
    while (*end && *end != '\n' && *end != *quote)
        end++;
    word->is_quoted = *end == *quote;
    word->at = word->is_quoted ? quote + 1 : quote;
    word->size = word->is_quoted ? (size_t)(end - word->at) : 1;
    return word->is_quoted ? end + 1 : quote + 1;
}

void contrail_word_take(const char **at, struct contrail_word *word)
{
    const char *end = *at;
    while (is_space(*end))
        end++;
    if (*end == '"' || *end == '\'') {
        *at = take_quoted(end, word);
        return;
    }
    word->at = end;
    if (*end == ',')
        end++;
    else
        while (!ends_statement(*end) && !is_space(*end) && *end != ',' &&
               is_operator(*end) == is_operator(*word->at) &&
               !(is_operator(*word->at) && (*end == '"' || *end == '\'')))
            end++;
    word->size = (size_t)(end - word->at);
    word->is_quoted = false;
    *at = end;
}

bool contrail_list_take(struct contrail_word *list, struct contrail_word *word)
{
    do {
        if (list->size == 0)
            return false;
        const char *end = list->at + list->size;
        contrail_word_take(&list->at, word);
        list->size = (size_t)(end - list->at);
    } while (!word->is_quoted && *word->at == ',');
    return true;
}

bool contrail_word_equals(const struct contrail_word *word, const char *text)
{
    size_t same = 0;
    while (same < word->size && word->at[same] == text[same])
        same++;
    return same == word->size && !text[same];
}

/* Only the last star is ever tried again, so the time is at most the product of the lengths. */
bool contrail_glob(const struct contrail_word *pattern, const char *text, size_t size)
{
    size_t next = 0;
    size_t after_star = 0;
    size_t star_end = 0;
    for (size_t at = 0; at < size && text[at];) {
        char wanted = (char)(next < pattern->size ? pattern->at[next] : '\0');
        if (wanted == '*') {
            after_star = ++next;
            star_end = at;
        } else if (wanted == '?' || wanted == text[at]) {
            next++;
            at++;
        } else if (after_star > 0) {
            next = after_star;
            at = ++star_end;
        } else {
            return false;
        }
    }
    while (next < pattern->size && pattern->at[next] == '*')
        next++;
    return next == pattern->size;
}

bool contrail_refuse(struct contrail_syntax_error *error, const struct contrail_word *word,
                     const char *reason)
{
    error->reason = reason;
    error->word = *word;
    return false;
}

/* A loop that the compiler cannot turn into a call, because there may be no C library. */
void contrail_zero(void *object, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile uint8_t *)object)[i] = 0;
}
