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

static bool take_hex_image(void *context, const GString *bytes, const GArray *runs, GError **error)
{
    struct recogniser *recogniser = context;
    return image_import(recogniser->context, recogniser->name, (const uint8_t *)bytes->str,
                        bytes->len, runs, error);
}

static struct byte_sink *create_for_records(struct recogniser *recogniser)
{
    return rtems_framer_create(recogniser->context, recogniser->name, recogniser->depth == 1);
}

static struct byte_sink *create_for_compressed(struct recogniser *recogniser)
{
    return inflater_create(&recogniser->inner, recogniser->name, recogniser->depth > 1);
}

static struct byte_sink *create_for_hex_image(struct recogniser *recogniser)
{
    return hex_image_create(recogniser->name, take_hex_image, recogniser);
}

static struct byte_sink *create_for_capture(struct recogniser *recogniser)
{
    bool is_whole_file = recogniser->depth == 1 && !source_is_live(recogniser->context->source);
    return capture_create(recogniser->context, recogniser->name,
                          is_whole_file ? recogniser->name : NULL, &recogniser->inner);
}

/* The first row that recognises an input's first bytes takes it. */
static const struct importer {
    bool (*recognises)(const uint8_t *signature); /* NULL in the last, which searches the input. */
    struct byte_sink *(*create)(struct recogniser *recogniser);
    bool may_be_dumped;   /* As base64 on a console. */
    const char *expected; /* For the message about input of no known kind. Or NULL. */
} importers[] = {
    {rtems_framer_recognises, create_for_records, true, "a record stream from its first byte"},
    {inflater_recognises, create_for_compressed, true, NULL},
    {hex_image_recognises, create_for_hex_image, false, NULL},
    {NULL, create_for_capture, false,
     "a console log with a line '*** BEGIN OF RECORDS BASE64 ***', or the frames, dump or memory "
     "of Contrail's recorder"},
};

static const struct importer *find_importer(const uint8_t *signature)
{
    const struct importer *importer = importers;
    while (importer->recognises && !importer->recognises(signature))
        importer++;
    return importer;
}

static bool begins_dump(const uint8_t *signature)
{
    return find_importer(signature)->may_be_dumped;
}

bool recogniser_refuse(const struct import_context *context, const char *name, GError **error)
{
    const char *advice = other_formats_advice(context->start);
    if (advice)
        return error_set(error, ERROR_NOT_A_TRACE, "%s is %s", name, advice);
    g_autoptr(GString) kinds = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++) {
        if (importers[i].expected)
            g_string_append_printf(kinds, "%s%s", kinds->len ? ", " : "", importers[i].expected);
    }
    return error_set(error, ERROR_NOT_A_TRACE, "%s: not a recording: expected %s", name,
                     kinds->str);
}

static bool choose_next(struct recogniser *recogniser, GError **error)
{
    if (recogniser->depth > DEPTH_LIMIT)
        return error_set(error, ERROR_UNSUPPORTED, "%s: more than %d layers of encoding",
                         recogniser->name, DEPTH_LIMIT);
    recogniser->next = find_importer(recogniser->signature)->create(recogniser);
    return recogniser->next->write(recogniser->next, recogniser->signature,
                                   recogniser->signature_size, error);
}

/* The innermost layer's is the one that stays. */
static void keep_start(struct recogniser *recogniser, const uint8_t *bytes, size_t size)
{
    struct import_context *context = recogniser->context;
    if (recogniser->depth < context->start_depth || size == 0)
        return;
    if (recogniser->depth > context->start_depth)
        context->start_size = 0;
    context->start_depth = recogniser->depth;
    size = MIN(size, sizeof context->start - context->start_size);
    memcpy(context->start + context->start_size, bytes, size);
    context->start_size += size;
}

static bool recogniser_write(struct byte_sink *sink, const uint8_t *bytes, size_t size,
                             GError **error)
{
    struct recogniser *recogniser = (struct recogniser *)sink;
    keep_start(recogniser, bytes, size);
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
                  .recognises = begins_dump,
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
