#include "setup/judging.h"

#include "analysis/rules/verdict_text.h"

void judging_add_options(struct judging *judging, const struct front_end *front_end,
                         GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"pool", 0, 0, G_OPTION_ARG_NONE, &judging->campaigning.is_asked_for,
         "Take the traces of different hosts for separate runs too", NULL},
        {0},
    };
    g_option_group_add_entries(group, entries);
    analysing_add_options(&judging->analysing, front_end, group);
}

bool judging_run(struct judging *judging, struct report *report, GError **error)
{
    struct analysing *analysing = &judging->analysing;
    analysing->options.explains_requests = true;
    if (!campaigning_find_runs(&judging->campaigning, analysing, error))
        return false;
    if (campaigning_is_needed(&judging->campaigning))
        return campaigning_run(&judging->campaigning, analysing, report, error);
    if (!analysing_open(analysing, report, error) || !analysing_run(analysing, report, error))
        return false;
    analysing_report_old_damage(analysing, report);
    judging->verdict = verdict_create(analysing->rules, analysing->figures);
    return true;
}

void judging_deinit(struct judging *judging)
{
    g_clear_pointer(&judging->verdict, verdict_destroy);
    campaigning_deinit(&judging->campaigning);
    analysing_deinit(&judging->analysing);
}

enum outcome judging_outcome(const struct judging *judging)
{
    return judging->verdict ? judging->verdict->outcome
                            : campaign_verdict_outcome(judging->campaigning.verdict);
}

void judging_write_text(const struct judging *judging, struct output *output)
{
    if (judging->verdict)
        verdict_write_text(judging->verdict, output);
    else
        campaign_verdict_write_text(judging->campaigning.verdict, output);
}

void judging_write_json(const struct judging *judging, struct output *output)
{
    if (judging->verdict)
        verdict_write_json(judging->verdict, output);
    else
        campaign_verdict_write_json(judging->campaigning.verdict, output);
}

void judging_write_junit(const struct judging *judging, struct output *output)
{
    if (judging->verdict)
        verdict_write_junit(judging->verdict, output);
    else
        campaign_verdict_write_junit(judging->campaigning.verdict, output);
}
