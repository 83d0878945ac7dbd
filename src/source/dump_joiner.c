#include "source/dump_joiner.h"

enum {
    COPY_LIMIT = 4 * 1024 * 1024
};

void dump_joiner_init(struct dump_joiner *joiner, const struct byte_sink_factory *factory)
{
    *joiner = (struct dump_joiner){.factory = factory, .copy = g_byte_array_sized_new(4096)};
}

void dump_joiner_deinit(struct dump_joiner *joiner)
{
    byte_sink_destroy(joiner->sink);
    g_byte_array_unref(joiner->copy);
    g_free(joiner->name);
}

void dump_joiner_begin(struct dump_joiner *joiner, char *name)
{
    g_free(joiner->name);
    joiner->name = name;
    joiner->repeated_size = 0;
}

static bool pass_on(struct dump_joiner *joiner, const uint8_t *bytes, size_t size, GError **error)
{
    if (size == 0)
        return true;
    if (!joiner->sink)
        joiner->sink = joiner->factory->create(joiner->factory, joiner->name);
    joiner->written_size += size;
    return joiner->sink->write(joiner->sink, bytes, size, error);
}

static bool pass_on_copy(struct dump_joiner *joiner, size_t end, GError **error)
{
    size_t start = joiner->written_size;
    g_byte_array_set_size(joiner->copy, (guint)end);
    joiner->is_interrupted = false;
    return pass_on(joiner, joiner->copy->data + start, end - start, error);
}

static bool finish_sink(struct dump_joiner *joiner, enum ending ending, GError **error)
{
    bool is_done = !joiner->sink || joiner->sink->finish(joiner->sink, ending, error);
    byte_sink_destroy(g_steal_pointer(&joiner->sink));
    joiner->written_size = 0;
    return is_done;
}

/* The new dump is another one after all. */
static bool separate(struct dump_joiner *joiner, GError **error)
{
    return pass_on_copy(joiner, joiner->copy->len, error) &&
           finish_sink(joiner, joiner->interrupted_ending, error) &&
           pass_on_copy(joiner, joiner->repeated_size, error);
}

bool dump_joiner_write(struct dump_joiner *joiner, const uint8_t *bytes, size_t size,
                       GError **error)
{
    for (; joiner->is_interrupted && size > 0; bytes++, size--, joiner->repeated_size++) {
        size_t at = joiner->repeated_size;
        if (at < joiner->copy->len && joiner->copy->data[at] == *bytes)
            continue;
        if (!(at < joiner->written_size ? separate(joiner, error)
                                        : pass_on_copy(joiner, at, error)))
            return false;
        break;
    }
    if (joiner->written_size + size <= COPY_LIMIT)
        g_byte_array_append(joiner->copy, bytes, (guint)size);
    return pass_on(joiner, bytes, size, error);
}

bool dump_joiner_skip(struct dump_joiner *joiner, GError **error)
{
    return (!joiner->is_interrupted || separate(joiner, error)) &&
           byte_sink_skip(joiner->sink, error);
}

bool dump_joiner_interrupt(struct dump_joiner *joiner, const uint8_t *bytes, size_t size,
                           enum ending ending, GError **error)
{
    if (joiner->is_interrupted || joiner->written_size > COPY_LIMIT) {
        if (!dump_joiner_write(joiner, bytes, size, error))
            return false;
        if (joiner->written_size > COPY_LIMIT)
            return dump_joiner_end(joiner, ending, error);
        if (joiner->is_interrupted) /* It got no further than the one before. */
            return true;
    } else {
        g_byte_array_append(joiner->copy, bytes, (guint)size);
    }
    joiner->is_interrupted = true;
    joiner->interrupted_ending = ending;
    return true;
}

bool dump_joiner_end(struct dump_joiner *joiner, enum ending ending, GError **error)
{
    if (joiner->is_interrupted) {
        if (joiner->repeated_size < joiner->copy->len) /* It added nothing. */
            joiner->repeated_size = 0;
        if (!separate(joiner, error))
            return false;
    }
    g_byte_array_set_size(joiner->copy, 0);
    return finish_sink(joiner, ending, error);
}
