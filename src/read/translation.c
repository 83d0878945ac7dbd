#include "read/translation.h"

#include "base/heap.h"
#include "ctf/decode/decoder.h"
#include "import/foreign/translator.h"
#include "read/reader.h"

#define STEP_EVENTS 16384

struct translation {
    struct reader *original;
    struct foreign_translator *translator; /* NULL after the end. */
};

struct translation *translation_create(struct reader *original, struct packet_sink *sink)
{
    const struct trace_directory *directory = reader_directories(original)->pdata[0];
    struct translation translation = {original, foreign_translator_create(directory->schema, sink)};
    return heap_copy(&translation, sizeof translation);
}

void translation_destroy(struct translation *translation)
{
    g_clear_pointer(&translation->translator, foreign_translator_destroy);
    reader_destroy(translation->original);
    g_free(translation);
}

/* Only discarded events can lie within the packet that counts them. */
static int64_t end_of(const struct loss *loss)
{
    return !loss->has_time ? INT64_MIN : loss->events > 0 ? loss->end_ns : loss->resume_ns;
}

static void take_loss(struct foreign_translator *translator, const struct loss *loss)
{
    if (loss->kind == LOSS_STEP_BACK || loss->may_hide_wraps)
        foreign_translator_add_doubt(translator, loss->cpu);
    /* A lost packet is what `convert` makes of damage. */
    if (loss->kind == LOSS_IN_STREAM)
        foreign_translator_add_gap(translator, loss->cpu, loss->is_damage || loss->packets > 0,
                                   end_of(loss));
    if (loss->kind == LOSS_AFTER_STREAM && loss->has_time && loss->begin_ns > loss->clock_offset_ns)
        foreign_translator_end_stream(translator, loss->cpu,
                                      (uint64_t)loss->begin_ns - (uint64_t)loss->clock_offset_ns);
}

/* With one stream there is nothing to merge, so the rest of the event's burst can follow at once.
 */
static bool take_events(struct translation *translation, const struct event *event, size_t *total,
                        GError **error)
{
    if (!foreign_translator_add_event(translation->translator, event, error))
        return false;
    size_t count = 0;
    const struct placed_event *burst = reader_origins(translation->original)->len == 1
                                           ? reader_take_burst(translation->original, &count)
                                           : NULL;
    for (size_t i = 0; i < count; i++) {
        if (!foreign_translator_add_event(translation->translator, &burst[i].event, error))
            return false;
    }
    *total += count;
    return true;
}

enum import_status translation_step(struct translation *translation, GError **error)
{
    struct foreign_translator *translator = translation->translator;
    for (size_t count = 0; count < STEP_EVENTS; count++) {
        struct event event;
        enum read_status status = reader_next(translation->original, &event, error);
        if (status == READ_FAILED ||
            (status == READ_EVENT && !take_events(translation, &event, &count, error)))
            return IMPORT_FAILED;
        if (status == READ_LOSS)
            take_loss(translator, reader_loss(translation->original));
        if (status == READ_IDLE)
            break;
        if (status == READ_END) {
            g_clear_pointer(&translation->translator, foreign_translator_destroy);
            return IMPORT_DONE;
        }
    }
    foreign_translator_flush(translator);
    return IMPORT_MORE;
}
