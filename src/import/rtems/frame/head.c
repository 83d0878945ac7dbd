#include "import/rtems/frame/head.h"

#include "base/error.h"

#include <inttypes.h>

enum {
    VERSION_EVENT = 1,      /* In every version. */
    THREAD_LIMIT = 1 << 18, /* RTEMS has 65,535 ids for each of three APIs. */
};

void rtems_head_init(struct rtems_head *head, size_t item_size, bool is_big_endian)
{
    *head = (struct rtems_head){
        .format = {.item_size = item_size, .is_big_endian = is_big_endian},
        .threads = g_array_new(false, false, sizeof(struct rtems_listed_thread)),
    };
}

void rtems_head_deinit(struct rtems_head *head)
{
    g_clear_pointer(&head->threads, g_array_unref);
    g_clear_pointer(&head->format.events, g_free);
}

bool rtems_head_has_place_for(const struct rtems_head *head, const uint8_t *item)
{
    if (!head->format.events)
        return true;
    enum rtems_meaning meaning = rtems_item_meaning(&head->format, item);
    return meaning > RTEMS_VERSION || meaning == RTEMS_THREAD_ID || meaning == RTEMS_THREAD_NAME;
}

static bool take_version(struct rtems_format *format, const uint8_t *item, GError **error)
{
    uint64_t version = rtems_item_data(format, item);
    if (rtems_event_number(rtems_item_word(format, item)) != VERSION_EVENT)
        return error_set(error, ERROR_INVALID, "expected the record version");
    if (version < RTEMS_OLDEST_VERSION || version > RTEMS_NEWEST_VERSION)
        return error_set(error, ERROR_UNSUPPORTED,
                         "record version %" PRIu64 " is not supported; versions 9 (RTEMS 5) and "
                         "10 (RTEMS 6.1 and later) are",
                         version);
    format->version = (unsigned)version;
    format->events = rtems_events_create(format->version);
    return true;
}

static bool take_thread(GArray *threads, enum rtems_meaning meaning, uint64_t data, GError **error)
{
    if (threads->len >= THREAD_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "more than %d threads", THREAD_LIMIT);
    if (meaning == RTEMS_THREAD_ID)
        g_array_append_vals(threads, &(struct rtems_listed_thread){.id = (uint32_t)data}, 1);
    else if (threads->len > 0)
        rtems_append_text(g_array_index(threads, struct rtems_listed_thread, threads->len - 1).name,
                          THREAD_NAME_SIZE, data);
    return true;
}

bool rtems_head_take(struct rtems_head *head, const uint8_t *item, GError **error)
{
    struct rtems_format *format = &head->format;
    if (!format->events)
        return take_version(format, item, error);
    uint64_t data = rtems_item_data(format, item);
    enum rtems_meaning meaning = rtems_item_meaning(format, item);
    switch (meaning) {
    case RTEMS_PROCESSOR_MAXIMUM:
        if (data >= RTEMS_CPU_LIMIT)
            return error_set(error, ERROR_UNSUPPORTED,
                             "CPUs are numbered up to %" PRIu64 "; the limit is %d CPUs", data,
                             RTEMS_CPU_LIMIT);
        format->cpu_count = (unsigned)data + 1;
        return true;
    case RTEMS_RING_SIZE:
        format->ring_size = data;
        return true;
    case RTEMS_FREQUENCY:
        format->frequency_hz = (uint32_t)data;
        return true;
    case RTEMS_THREAD_ID:
    case RTEMS_THREAD_NAME:
        return take_thread(head->threads, meaning, data, error);
    default:
        rtems_append_text(head->texts[meaning - RTEMS_ARCH], RTEMS_HEAD_TEXT_SIZE, data);
        return true;
    }
}

bool rtems_head_check(const struct rtems_head *head, GError **error)
{
    if (head->format.cpu_count == 0)
        return error_set(error, ERROR_INVALID, "expected PROCESSOR_MAXIMUM before any event");
    if (head->format.frequency_hz == 0)
        return error_set(error, ERROR_INVALID,
                         "expected a counter FREQUENCY above 0 before any event");
    return true;
}

const char *rtems_head_text(const struct rtems_head *head, enum rtems_meaning meaning)
{
    return head->texts[meaning - RTEMS_ARCH];
}

void rtems_head_fill_env(const struct rtems_head *head, struct env_entry env[RTEMS_HEAD_ENV_SIZE])
{
    static const char *const names[RTEMS_HEAD_TEXT_COUNT] = {"arch", "multilib", "bsp",
                                                             "rtems_version", "tools"};
    *env++ = (struct env_entry){.name = "sysname", .text = "RTEMS"};
    for (size_t i = 0; i < RTEMS_HEAD_TEXT_COUNT; i++) {
        if (*head->texts[i])
            *env++ = (struct env_entry){.name = names[i], .text = head->texts[i]};
    }
    *env++ = (struct env_entry){.name = "record_version", .number = head->format.version};
    *env++ = (struct env_entry){.name = "counter_frequency_hz",
                                .number = (int64_t)head->format.frequency_hz};
    *env++ = (struct env_entry){.name = "priorities", .text = "unknown"};
    *env++ = (struct env_entry){.name = "thread_states", .text = "inferred"};
    *env = (struct env_entry){0};
}
