#include "import/recogniser.h"

#include "base/error.h"
#include "import/recorder/capture.h"
#include "import/recorder/image.h"
#include "import/rtems/framer.h"
#include "source/hex_image.h"
#include "source/inflater.h"

/* A gzip file of a log with a zlib dump of records is four deep. */
enum {
    DEPTH_LIMIT = 6
};

struct recogniser {
    struct byte_sink sink;
    struct byte_sink_factory inner; /* For what the next stage unwraps. */
    struct import_context *context;
    char *name;
    unsigned depth;
    struct byte_sink *next;
    size_t signature_size;
    uint8_t signature[BYTE_SINK_SIGNATURE_SIZE];
};

static bool recognises(const uint8_t *bytes)
{
    return rtems_framer_recognises(bytes) || inflater_recognises(bytes);
}

static bool take_hex_image(void *context, const GString *bytes, const GArray *runs, GError **error)
{
    struct recogniser *recogniser = context;
    return image_import(recogniser->context, recogniser->name, (const uint8_t *)bytes->str,
                        bytes->len, runs, error);
}

static bool choose_next(struct recogniser *recogniser, GError **error)
{
    const char *name = recogniser->name;
    bool is_whole_file = recogniser->depth == 1 && !source_is_live(recogniser->context->source);
    if (recogniser->depth > DEPTH_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "%s: more than %d layers of encoding", name,
                         DEPTH_LIMIT);
    if (rtems_framer_recognises(recogniser->signature))
        recogniser->next = rtems_framer_create(recogniser->context, name, recogniser->depth == 1);
    else if (inflater_recognises(recogniser->signature))
        recogniser->next = inflater_create(&recogniser->inner, name, recogniser->depth > 1);
    else if (hex_image_recognises(recogniser->signature))
        recogniser->next = hex_image_create(name, take_hex_image, recogniser);
    else
        recogniser->next = capture_create(recogniser->context, name, is_whole_file ? name : NULL,
                                          &recogniser->inner);
    return recogniser->next->write(recogniser->next, recogniser->signature,
                                   recogniser->signature_size, error);
}

static bool recogniser_write(struct byte_sink *sink, const uint8_t *bytes, size_t size,
                             GError **error)
{
    struct recogniser *recogniser = (struct recogniser *)sink;
    while (!recogniser->next && size > 0) {
        recogniser->signature[recogniser->signature_size++] = *bytes++;
        size--;
        if (recogniser->signature_size == sizeof recogniser->signature &&
            !choose_next(recogniser, error))
            return false;
    }
    return size == 0 || recogniser->next->write(recogniser->next, bytes, size, error);
}

static bool recogniser_skip(struct byte_sink *sink, GError **error)
{
    return byte_sink_skip(((struct recogniser *)sink)->next, error);
}

static bool recogniser_flush(struct byte_sink *sink, GError **error)
{
    return byte_sink_flush(((struct recogniser *)sink)->next, error);
}

static bool recogniser_finish(struct byte_sink *sink, enum ending ending, GError **error)
{
    struct byte_sink *next = ((struct recogniser *)sink)->next;
    return !next || next->finish(next, ending, error);
}

static void recogniser_destroy(struct byte_sink *sink)
{
    struct recogniser *recogniser = (struct recogniser *)sink;
    byte_sink_destroy(recogniser->next);
    g_free(recogniser->name);
    g_free(recogniser);
}

static struct byte_sink *create_inner(const struct byte_sink_factory *factory, const char *name)
{
    const struct recogniser *outer =
        (const void *)((const char *)factory - offsetof(struct recogniser, inner));
    struct byte_sink *sink = recogniser_create(outer->context, name);
    ((struct recogniser *)sink)->depth = outer->depth + 1;
    return sink;
}

struct byte_sink *recogniser_create(struct import_context *context, const char *name)
{
    struct recogniser *recogniser = g_new(struct recogniser, 1);
    *recogniser = (struct recogniser){
        .sink = {recogniser_write, recogniser_skip, recogniser_flush, recogniser_finish,
                 recogniser_destroy},
        .inner = {.create = create_inner,
                  .recognises = recognises,
                  .find_stream = rtems_framer_find,
                  .report = context->report,
                  .is_corrupt = &context->is_corrupt,
                  .source = context->source},
        .context = context,
        .name = g_strdup(name),
        .depth = 1,
    };
    return &recogniser->sink;
}
