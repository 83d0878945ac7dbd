#include "import/rtems/frame/damage.h"

enum {
    TOLERATED = 2,  /* Leaps, or items out of place, among those ahead. */
    CALM_ITEMS = 8, /* In a row, they mark where the damage had not yet begun. */
    REVERSAL_SPACING = 24,
    FEWEST_TO_GO_ON = 4,
    GARBAGE_ITEMS = 256, /* Of so many, more than those tolerated make no sense. */
};

struct oddity_tally {
    size_t empty;
    size_t unassigned;
    size_t out_of_place;
    size_t leaps;
    size_t reversals;
};

bool damage_is_small_step(uint32_t earlier_word, uint32_t later_word)
{
    return rtems_ticks_between(earlier_word, later_word) < RTEMS_WRAP_TICKS / 8;
}

bool damage_is_chunk_start(const struct rtems_format *format, const uint8_t *item)
{
    return rtems_item_word(format, item) < RTEMS_EVENT_COUNT &&
           rtems_item_meaning(format, item) == RTEMS_PROCESSOR &&
           rtems_item_data(format, item) < format->cpu_count;
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
    return (bytes[0] == 0 || bytes[0] == 0xff) && memcmp(bytes, bytes + 1, size - 1) == 0;
}

bool damage_is_blank(const struct rtems_format *format, const uint8_t *item)
{
    return is_blank(item, format->item_size);
}

/* Random bytes pass this once in a hundred times. */
static bool is_calm_step(const struct rtems_format *format, const uint8_t *item)
{
    const uint8_t *next = item + format->item_size;
    return rtems_item_meaning(format, next) != RTEMS_UNASSIGNED && !damage_is_blank(format, next) &&
           rtems_ticks_between(rtems_item_word(format, item), rtems_item_word(format, next)) <
               RTEMS_WRAP_TICKS / 128;
}

/* Time seems to go back. It often does in bytes read out of step, and in real items seldom. */
static bool is_reversal(const struct rtems_format *format, const uint8_t *item, const uint8_t *next)
{
    return rtems_ticks_between(rtems_item_word(format, item), rtems_item_word(format, next)) >
           RTEMS_WRAP_TICKS / 2;
}

static struct oddity_tally take_tally(const struct rtems_format *format, const uint8_t *item,
                                      size_t count)
{
    struct oddity_tally tally = {0};
    const uint8_t *previous = NULL;
    for (; count > 0; count--, item += format->item_size) {
        uint32_t word = rtems_item_word(format, item);
        enum rtems_meaning meaning = rtems_meaning(format->events, word);
        if (meaning < RTEMS_UNTIMED) {
            tally.empty += rtems_event_number(word) == 0;
            tally.unassigned += meaning == RTEMS_UNASSIGNED;
            tally.leaps +=
                previous && !damage_is_small_step(rtems_item_word(format, previous), word);
            tally.reversals += previous && is_reversal(format, previous, item);
            previous = item;
        } else if (damage_is_chunk_start(format, item)) {
            previous = NULL;
        } else if (meaning != RTEMS_THREAD_NAME) {
            bool opens_chunk = meaning > RTEMS_PROCESSOR && meaning <= RTEMS_OVERFLOW &&
                               word < RTEMS_EVENT_COUNT && !previous;
            tally.out_of_place += !opens_chunk;
        }
    }
    return tally;
}

bool damage_is_confirmed(const struct rtems_format *format, const uint8_t *items, size_t count)
{
    uint32_t word = rtems_item_word(format, items);
    if (word == 0 || (rtems_meaning(format->events, word) == RTEMS_PROCESSOR &&
                      rtems_item_data(format, items) >= format->cpu_count))
        return true;
    struct oddity_tally tally = take_tally(format, items, count);
    size_t tolerated = TOLERATED * count / DAMAGE_ITEMS_AHEAD;
    return tally.leaps > tolerated || tally.empty + tally.out_of_place > TOLERATED;
}

size_t damage_count_trusted(const struct rtems_format *format, const uint8_t *items, size_t count,
                            size_t count_ahead)
{
    const uint8_t *ahead = items + count * format->item_size;
    if (count > 0 && is_blank(ahead, count_ahead * format->item_size) && ahead[-1] != 0xff)
        return count; /* The unused rest of a buffer. */
    size_t trusted = count;
    size_t oldest = count > DAMAGE_ITEMS_BEHIND ? count - DAMAGE_ITEMS_BEHIND : 0;
    size_t reversal = count;
    for (size_t i = count; i > oldest + 1 && reversal < i + REVERSAL_SPACING; i--) {
        const uint8_t *item = items + (i - 2) * format->item_size;
        if (is_reversal(format, item, item + format->item_size))
            trusted = reversal = i - 1;
        else if (trusted < i + CALM_ITEMS && !is_calm_step(format, item))
            trusted = i - 1;
    }
    /* The damage may have begun in the data of an item whose time is good. */
    return trusted > oldest ? trusted - 1 : trusted;
}

size_t damage_count_before_garbage(const struct rtems_format *format, const uint8_t *items,
                                   size_t count)
{
    for (size_t i = 0; i < count; i += GARBAGE_ITEMS / 2) {
        struct oddity_tally tally =
            take_tally(format, items + i * format->item_size, MIN(count - i, GARBAGE_ITEMS));
        if (tally.unassigned + tally.out_of_place > 4 * TOLERATED ||
            tally.reversals > 8 * TOLERATED)
            return i - MIN(i, GARBAGE_ITEMS);
    }
    return count;
}

bool damage_has_reversal(const struct rtems_format *format, const uint8_t *items, size_t count)
{
    return take_tally(format, items, count).reversals > 0;
}

bool damage_is_over(const struct rtems_format *format, const uint8_t *items, size_t count)
{
    bool is_chunk_start = damage_is_chunk_start(format, items);
    enum rtems_meaning meaning = rtems_item_meaning(format, items);
    if (!is_chunk_start &&
        (count < FEWEST_TO_GO_ON || meaning >= RTEMS_UNTIMED || !is_calm_step(format, items) ||
         !is_calm_step(format, items + format->item_size)))
        return false;
    struct oddity_tally tally = take_tally(format, items, count);
    return tally.unassigned == 0 && tally.out_of_place == 0 &&
           (is_chunk_start ||
            (tally.reversals == 0 && tally.leaps <= TOLERATED * count / DAMAGE_ITEMS_AHEAD));
}
