#include "import/context.h"

struct vocabulary *import_begin_recording(struct import_context *context,
                                          struct vocab_target target)
{
    target.has_code = context->options->symbols != NULL;
    return vocabulary_create(context->sink, ++context->recording_count, &target);
}
