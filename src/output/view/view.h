/*
 * All that the page can ask about a trace, as JSON. The server gives the answers one by one, and a
 * report holds a choice of them. web/types.d.ts describes them.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_VIEW_H
#define CONTRAIL_OUTPUT_VIEW_VIEW_H

#include "base/progress.h"
#include "output/view/findings.h"

/* What the user was told about the input. More may come while the server is answering. */
struct messages {
    pthread_mutex_t lock;
    GPtrArray *texts;
    GPtrArray *failures; /* Those of them that tell of damage or a broken link. */
};

/* All but the chart, the log and the crashes is borrowed. */
struct view {
    const char *title;
    struct figures *figures;
    const struct rules *rules; /* Or NULL. */
    struct chart *chart;
    struct event_log *log;
    struct crashes *crashes;
    struct messages *messages;
    const GPtrArray *hashes;        /* A line for each file that was read. Or NULL. */
    const struct progress *loading; /* NULL unless a file is being read. */
    bool is_live;
    bool was_live;
    uint64_t held_records; /* As reader_held_records(). */
    int64_t grown_at_us;   /* When a live input last gave an event, by the monotonic clock. */
};

/* Call it before the tracker runs. */
void view_init(struct view *view, struct tracker *tracker, const struct print_style *style);
void view_deinit(struct view *view);

/* Whether the temporary files are in order. If not, answers are incomplete. */
bool view_check(const struct view *view, GError **error);

/* As findings_list(). */
GArray *view_list_findings(const struct view *view);

/* Each of these adds one value to an array that has been opened. */

/* The lanes, and the names of all that they refer to. */
void view_add_outline(const struct view *view, struct text_buffer *json);

/* The findings and the tables. Unless it `explains`, the page asks for a row's details singly. */
void view_add_figures(const struct view *view, unsigned row_limit, bool explains,
                      struct text_buffer *json);

/* A row's cells with all their details, if there is such a row. */
bool view_add_cells(const struct view *view, const char *subject, uint64_t number,
                    struct text_buffer *json);

/* Returns whether it holds every span as it is. */
bool view_add_piece(const struct view *view, unsigned lane, struct track_query query,
                    struct text_buffer *json);

void view_add_page(const struct view *view, uint64_t page_number, struct text_buffer *json);

enum search_aim {
    SEARCH_FORWARDS,
    SEARCH_BACKWARDS,
    SEARCH_COUNT,
};

/* Looks from this event on. It gives up after a moment, and then says where to go on. */
void view_add_match(const struct view *view, const char *text, uint64_t first, enum search_aim aim,
                    struct text_buffer *json);

#endif
