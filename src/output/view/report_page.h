/* The page with its answers inside, as one file of bounded size. */
#ifndef CONTRAIL_OUTPUT_VIEW_REPORT_PAGE_H
#define CONTRAIL_OUTPUT_VIEW_REPORT_PAGE_H

#include "output/view/campaign.h"

#define MAX_REPORT_SIZE 10000000

/* What the bare page leaves of that. */
size_t report_page_room(void);

/*
 * A trace's answers for page_create(), in no more than `room` bytes. If the whole trace does not
 * fit, they have an overview, and the detail around the worst cases. `is_complete` says which.
 */
char *report_pack_trace(const struct view *view, size_t room, bool *is_complete, GError **error);

/*
 * The same of a campaign. `wanted` is as campaign_add_answers() returns it. The answers of any of
 * those inputs may follow, each after a line end, its index and a colon.
 */
char *report_pack_campaign(const struct campaign_view *campaign, GArray **wanted);

#endif
