/* Turns items that have their time into the vocabulary, following threads across CPUs. */
#ifndef CONTRAIL_IMPORT_RTEMS_TRANSLATE_TRANSLATOR_H
#define CONTRAIL_IMPORT_RTEMS_TRANSLATE_TRANSLATOR_H

#include "import/rtems/frame/head.h"
#include "import/rtems/translate/feed.h"
#include "import/rtems/translate/summary.h"

/* Takes the vocabulary over and borrows the rest. */
struct translator *translator_create(struct timeline *timeline, struct span_feed *feed,
                                     const struct rtems_head *head,
                                     const struct import_options *options,
                                     struct vocabulary *vocabulary);
void translator_destroy(struct translator *translator);

/* Before the first run: puts the whole recording in a gap. */
void translator_distrust(struct translator *translator);

/* Writes what it can, given that every item before `complete_ns` is in the feed. */
void translator_run(struct translator *translator, int64_t complete_ns);
/* With the time line, it promises nothing past the start of any damage on it. */
void translator_flush(struct translator *translator, const struct timeline *timeline);

/* After a run to TIMELINE_END. Completes the summary, and returns the latest CPU's end. */
struct moment translator_finish(struct translator *translator, const struct timeline *timeline,
                                bool is_cut);
const struct translation_summary *translator_summary(const struct translator *translator);

#endif
