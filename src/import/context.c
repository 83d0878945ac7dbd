#include "import/context.h"

struct vocabulary *import_begin_recording(struct import_context *context,
                                          struct vocab_target target)
{
    target.has_code = context->options->symbols != NULL;
    return vocabulary_create(context->sink, ++context->recording_count, &target);
}

static bool take_new_damage(struct import_context *context)
{
    bool has_new_damage = context->report->damage_count > context->placed_damage_count;
    context->placed_damage_count = context->report->damage_count;
    return has_new_damage;
}

void import_expect_recording(struct import_context *context)
{
    context->has_lost_recording |= take_new_damage(context);
}

void import_place_damage(struct import_context *context, struct moment moment)
{
    if (take_new_damage(context) && !moment.vocabulary->tells_of_damage)
        vocabulary_write_damage(moment, GAP_ALL, GAP_DAMAGE, true);
}

void import_add_lost_recording(struct import_context *context)
{
    if (context->recording_count == 0 ||
        (!take_new_damage(context) && !context->has_lost_recording))
        return;
    struct vocabulary *vocabulary =
        import_begin_recording(context, (struct vocab_target){.cpu_count = 1});
    vocabulary_write_damage((struct moment){.vocabulary = vocabulary}, GAP_ALL, GAP_DAMAGE, false);
    vocabulary_destroy(vocabulary);
}
