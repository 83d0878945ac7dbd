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

void cells_add_portion(const struct chart *chart, const struct portion *portion, enum unit unit,
                       struct text_buffer *json);

/* As json_add_text(), and frees the text. */
void json_take_text(struct text_buffer *json, const char *key, char *text);

#endif
