#include "source/unwrapper.h"

void unwrapper_init(struct unwrapper *unwrapper, struct dump_lines *dump)
{
    *unwrapper = (struct unwrapper){.dump = dump, .held = g_string_new(NULL)};
}

void unwrapper_deinit(struct unwrapper *unwrapper)
{
    g_string_free(unwrapper->held, true);
}

static bool release(struct unwrapper *unwrapper, bool is_whole, GError **error)
{
    GString *held = unwrapper->held;
    bool is_taken = held->len == 0 || dump_lines_take(unwrapper->dump, held->str, held->len,
                                                      unwrapper->held_number, is_whole, error);
    g_string_truncate(held, 0);
    return is_taken;
}

static size_t count_final_digits(const GString *text)
{
    return text->len - dump_lines_find_digits(text->str, text->len);
}

static bool continues(const GString *held, const GString *row)
{
    return held->len > 0 && count_final_digits(row) == row->len &&
           count_final_digits(held) + row->len <= DUMP_RTEMS_WIDTH;
}

bool unwrapper_take(struct unwrapper *unwrapper, const GString *row, size_t indent,
                    uint64_t line_number, bool is_whole, GError **error)
{
    struct dump_lines *dump = unwrapper->dump;
    if (!continues(unwrapper->held, row) && !release(unwrapper, true, error))
        return false;
    if (unwrapper->held->len == 0 && dump_lines_is_short_start(dump, row->str, row->len))
        unwrapper->columns = indent + row->len;
    if (unwrapper->columns == 0)
        return dump_lines_take(dump, row->str, row->len, line_number, is_whole, error);
    g_string_append_len(unwrapper->held, row->str, (gssize)row->len);
    unwrapper->held_number = line_number;
    return (is_whole && indent + row->len == unwrapper->columns) ||
           release(unwrapper, is_whole, error);
}

bool unwrapper_finish(struct unwrapper *unwrapper, GError **error)
{
    unwrapper->columns = 0;
    return release(unwrapper, false, error);
}
