/* What `contrail info` says about an input. */
#ifndef CONTRAIL_OUTPUT_PRINT_INFO_H
#define CONTRAIL_OUTPUT_PRINT_INFO_H

#include "base/text_buffer.h"
#include "read/survey.h"

struct info {
    const struct survey *survey;
    const GPtrArray *origins;   /* See reader_origins(). */
    const GPtrArray *summaries; /* What an importer said about its input. */
    const GPtrArray *warnings;
    uint64_t damage_count;
    bool is_gmt;
};

void info_write_text(const struct info *info, struct text_buffer *buffer);
void info_write_json(const struct info *info, struct text_buffer *buffer);

#endif
