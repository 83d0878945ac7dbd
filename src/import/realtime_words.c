#include "import/realtime_words.h"

/* No event here has more than three names and a few numbers. */
enum {
    SIZE_BOUND = 3 * sizeof(struct thread_label) + 16
};

static uint8_t *store_le16(uint8_t *at, uint16_t value)
{
    store_le32(at, value);
    return at + sizeof value;
}

static struct packet_stream *kernel_stream(struct moment moment)
{
    return &moment.vocabulary->kernel->streams[moment.cpu];
}

static inline uint8_t *begin(struct moment moment, enum word word)
{
    return packet_stream_begin_event(kernel_stream(moment), vocabulary_id(moment.vocabulary, word),
                                     moment.time_ns, SIZE_BOUND);
}

static void end(struct moment moment, uint8_t *at)
{
    packet_stream_end_event(kernel_stream(moment), at);
}

void write_switch(struct moment moment, const struct thread_label *previous,
                  int16_t previous_priority, unsigned reason, const struct thread_label *next,
                  int16_t next_priority)
{
    uint8_t *at = thread_label_store(previous, begin(moment, WORD_DETAILED_SWITCH));
    at = store_le16(at, (uint16_t)previous_priority);
    *at++ = (uint8_t)moment.vocabulary->wait_reasons[reason].state;
    at = store_le16(thread_label_store(next, at), (uint16_t)next_priority);
    *at++ = (uint8_t)reason;
    end(moment, at);
}

void write_waking(struct moment moment, const struct thread_label *thread, int16_t priority,
                  uint16_t target_cpu)
{
    uint8_t *at = thread_label_store(thread, begin(moment, WORD_WAKING));
    end(moment, store_le32(store_le16(at, (uint16_t)priority), target_cpu));
}

void write_priority(struct moment moment, const struct thread_label *thread, int16_t priority)
{
    uint8_t *at = thread_label_store(thread, begin(moment, WORD_PRIORITY));
    end(moment, store_le16(at, (uint16_t)priority));
}

void write_migration(struct moment moment, const struct thread_label *thread, uint16_t cpu)
{
    end(moment, store_le32(thread_label_store(thread, begin(moment, WORD_MIGRATION)), cpu));
}

void write_stack_use(struct moment moment, const struct thread_label *thread, uint32_t used,
                     uint32_t size)
{
    uint8_t *at = thread_label_store(thread, begin(moment, WORD_STACK_USE));
    end(moment, store_le32(store_le32(at, used), size));
}

void write_lock_wait(struct moment moment, const struct thread_label *thread, uint32_t lock,
                     const struct thread_label *lock_name, unsigned kind,
                     const struct thread_label *owner)
{
    uint8_t *at = thread_label_store(thread, begin(moment, WORD_LOCK_WAIT));
    at = thread_label_store_name(lock_name, store_le32(at, lock));
    *at++ = (uint8_t)kind;
    end(moment, thread_label_store(owner, at));
}

void write_period_release(struct moment moment, const struct thread_label *thread,
                          uint64_t period_ns)
{
    uint8_t *at = thread_label_store(thread, begin(moment, WORD_PERIOD_RELEASE));
    end(moment, store_le64(at, period_ns));
}

void write_about_thread(struct moment moment, enum word word, const struct thread_label *thread)
{
    end(moment, thread_label_store(thread, begin(moment, word)));
}

void write_interrupt_entry(struct moment moment, uint32_t number, const struct thread_label *name)
{
    end(moment, thread_label_store_name(name, store_le32(begin(moment, WORD_IRQ_ENTRY), number)));
}

void write_interrupt_exit(struct moment moment, uint32_t number)
{
    uint8_t *at = store_le32(begin(moment, WORD_IRQ_EXIT), number);
    *at++ = 1; /* Handled. */
    end(moment, at);
}

void write_fatal_error(struct moment moment, uint32_t source, uint64_t code)
{
    end(moment, store_le64(store_le32(begin(moment, WORD_FATAL_ERROR), source), code));
}

void write_object_load(struct moment moment, const struct thread_label *thread, uint64_t base,
                       uint64_t size, const char *path)
{
    uint32_t id = vocabulary_id(moment.vocabulary, WORD_OBJECT_LOAD);
    struct packet_stream *stream = &moment.vocabulary->ust->streams[moment.cpu];
    uint8_t *at =
        vocabulary_begin_in_thread(stream, id, moment.time_ns, thread, SIZE_BOUND + strlen(path));
    at = (uint8_t *)stpcpy((char *)store_le64(store_le64(at, base), size), path) + 1;
    packet_stream_end_event(stream, store_le16(at, 0)); /* No build id and no debug link. */
}

void write_object_unload(struct moment moment, const struct thread_label *thread, uint64_t base)
{
    uint32_t id = vocabulary_id(moment.vocabulary, WORD_OBJECT_UNLOAD);
    struct packet_stream *stream = &moment.vocabulary->ust->streams[moment.cpu];
    uint8_t *at = vocabulary_begin_in_thread(stream, id, moment.time_ns, thread, sizeof base);
    packet_stream_end_event(stream, store_le64(at, base));
}

void write_loss(struct moment moment, const struct thread_label *thread)
{
    uint64_t count = kernel_stream(moment)->newly_lost;
    if (count > 0)
        end(moment, store_le64(begin(moment, WORD_LOSS), count));
    struct packet_writer *ust = moment.vocabulary->ust;
    count = ust ? ust->streams[moment.cpu].newly_lost : 0;
    if (count == 0)
        return;
    struct packet_stream *stream = &ust->streams[moment.cpu];
    uint32_t id = vocabulary_id(moment.vocabulary, WORD_THREAD_LOSS);
    uint8_t *at = vocabulary_begin_in_thread(stream, id, moment.time_ns, thread, sizeof count);
    packet_stream_end_event(stream, store_le64(at, count));
}
