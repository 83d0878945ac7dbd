/* The page with its answers inside, as one file of bounded size. */
#ifndef CONTRAIL_OUTPUT_VIEW_REPORT_PAGE_H
#define CONTRAIL_OUTPUT_VIEW_REPORT_PAGE_H

#include "output/view/view.h"

#define MAX_REPORT_SIZE 10000000

/*
 * If the whole trace does not fit, it holds an overview, and the detail around the worst cases.
 * `is_complete` says which.
 */
GString *report_page_create(const struct view *view, bool *is_complete, GError **error);

#endif
