#include "setup/saving.h"

#include "base/error.h"
#include "source/source.h"

void saving_add_options(struct saving *saving, const struct front_end *front_end,
                        GOptionGroup *group)
{
    const GOptionEntry entries[] = {
        {"save", 0, 0, G_OPTION_ARG_FILENAME, &saving->path,
         "Keep the bytes of a live input in this new file", "FILE"},
        {"no-save", 0, 0, G_OPTION_ARG_NONE, &saving->is_off,
         "Do not keep the bytes that a target sends", NULL},
        {0},
    };
    saving->front_end = front_end;
    g_option_group_add_entries(group, entries);
}

bool saving_open(struct saving *saving, const char *input, GError **error)
{
    if (saving->path && saving->is_off)
        return error_set(error, ERROR_USAGE, "--save cannot be used with --no-save");
    if (saving->path && !source_input_is_live(input))
        return error_set(error, ERROR_USAGE, "--save is for a live input, and %s is not one",
                         input);
    if (saving->is_off || (!saving->path && !source_input_is_link(input)))
        return true;
    if (saving->front_end->survive_failed_writes)
        saving->front_end->survive_failed_writes();
    saving->notices = saving->front_end->notices;
    saving->capture = capture_file_create(saving->path, input, &saving->notices, error);
    return saving->capture != NULL;
}

void saving_close(struct saving *saving)
{
    g_clear_pointer(&saving->capture, capture_file_destroy);
}

void saving_deinit(struct saving *saving)
{
    saving_close(saving);
    g_free(saving->path);
}
