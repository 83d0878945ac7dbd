/* The cells of the tables, and what explains them, as JSON for the page. */
#ifndef CONTRAIL_OUTPUT_VIEW_CELLS_H
#define CONTRAIL_OUTPUT_VIEW_CELLS_H

#include "output/view/chart.h"

/* Each has all that those before it have. */
enum cell_detail {
    CELLS_BARE,
    CELLS_EXPLAINED,
    CELLS_PLOTTED,
};

/* Adds the member "cells". */
void cells_add(const struct chart *chart, const struct row *row, enum cell_detail detail,
               struct text_buffer *json);

/* Its place on the timeline, and its causes. Nothing for NULL. */
void cells_add_instance(const struct chart *chart, const struct instance *instance,
                        struct text_buffer *json);

/* The parts of a figure, such as the hops of a chain. NULL if it has none. */
GArray *cells_list_portions(const struct row *row, const struct column *column);

void cells_add_portion(const struct chart *chart, const struct portion *portion, enum unit unit,
                       struct text_buffer *json);

/* These are parts of those, for a campaign's tables too. */
void cells_add_legend(struct text_buffer *json);
void cells_add_column(const struct column *column, int64_t window_ns, const char *why_unknown,
                      struct text_buffer *json);
void cells_add_value(const struct column *column, const struct estimate *estimate,
                     struct text_buffer *json);
void cells_add_bounds(const struct column *column, const struct estimate *estimate,
                      struct text_buffer *json);
void cells_add_statistics(const struct column *column, const struct estimate *estimates,
                          struct text_buffer *json);
void cells_add_histogram(const struct column *column, const struct samples *samples,
                         struct text_buffer *json);

/* An array of strings, which is empty for NULL. */
void json_add_texts(struct text_buffer *json, const char *key, const GPtrArray *texts);

/* As json_add_text(), and frees the text. */
void json_take_text(struct text_buffer *json, const char *key, char *text);

#endif
