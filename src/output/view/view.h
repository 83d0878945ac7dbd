/*
 * All that the page can ask about a trace, as JSON. The server gives the answers one by one, and a
 * report holds a choice of them. web/types.d.ts describes them.
 */
#ifndef CONTRAIL_OUTPUT_VIEW_VIEW_H
#define CONTRAIL_OUTPUT_VIEW_VIEW_H

#include "output/view/event_log.h"
#include "output/view/row_choice.h"

/* What the user was told about the input. More may come while the server is answering. */
struct messages {
    pthread_mutex_t lock;
    GPtrArray *texts;
};

/* All but the chart and the log is borrowed. */
struct view {
    const char *title;
    struct figures *figures;
    const struct rules *rules; /* Or NULL. */
    const struct report *report;
    struct chart *chart;
    struct event_log *log;
    struct messages *messages;
    bool is_live;
};

/* Call it before the tracker runs. */
void view_init(struct view *view, struct tracker *tracker, const struct print_style *style);
void view_deinit(struct view *view);

/* Whether the temporary files are in order. If not, answers are incomplete. */
bool view_check(const struct view *view, GError **error);

/* NULL if there are no rules. The figures must be settled. */
struct verdict *view_judge(const struct view *view);

/* Each of these adds one value to an array that has been opened. */

/* The lanes, and the names of all that they refer to. */
void view_add_outline(const struct view *view, struct text_buffer *json);

/* Those of `contrail stats`, with times from each recording's start, and the verdicts. */
void view_add_figures(const struct view *view, unsigned row_limit, unsigned explained_threads,
                      struct text_buffer *json);

/* A row of those with its causes, if the thread has one. */
bool view_add_thread_figures(const struct view *view, unsigned thread_index,
                             struct text_buffer *json);

/* Returns whether it holds every span as it is. */
bool view_add_piece(const struct view *view, unsigned lane, struct track_query query,
                    struct text_buffer *json);

void view_add_page(const struct view *view, uint64_t page_number, struct text_buffer *json);

/* Looks from this event on. It gives up after a moment, and then says where to go on. */
void view_add_match(const struct view *view, const char *text, uint64_t first, bool is_backwards,
                    struct text_buffer *json);

#endif
