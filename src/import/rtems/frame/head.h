/* The head of a record stream: the target, and the threads that were alive when it was sent. */
#ifndef CONTRAIL_IMPORT_RTEMS_FRAME_HEAD_H
#define CONTRAIL_IMPORT_RTEMS_FRAME_HEAD_H

#include "import/context.h"
#include "import/rtems/frame/format.h"

enum {
    RTEMS_CPU_LIMIT = 1024,
    RTEMS_HEAD_TEXT_COUNT = RTEMS_TOOLS - RTEMS_ARCH + 1,
    RTEMS_HEAD_TEXT_SIZE = 512,
    RTEMS_HEAD_ENV_SIZE = RTEMS_HEAD_TEXT_COUNT + 6,
};

struct rtems_listed_thread {
    uint32_t id;
    char name[THREAD_NAME_SIZE];
};

struct rtems_head {
    struct rtems_format format;
    char texts[RTEMS_HEAD_TEXT_COUNT][RTEMS_HEAD_TEXT_SIZE];
    GArray *threads;
};

void rtems_head_init(struct rtems_head *head, size_t item_size, bool is_big_endian);
void rtems_head_deinit(struct rtems_head *head);

/* Whether the item is part of the head. The first is, in any case. */
bool rtems_head_has_place_for(const struct rtems_head *head, const uint8_t *item);
bool rtems_head_take(struct rtems_head *head, const uint8_t *item, GError **error);

/* Fails if the body cannot be read for lack of something. */
bool rtems_head_check(const struct rtems_head *head, GError **error);

/* For RTEMS_ARCH to RTEMS_TOOLS. Empty if the head lacks it. */
const char *rtems_head_text(const struct rtems_head *head, enum rtems_meaning meaning);

/* The entries borrow from the head, and end with one that has no name. */
void rtems_head_fill_env(const struct rtems_head *head, struct env_entry env[RTEMS_HEAD_ENV_SIZE]);

#endif
