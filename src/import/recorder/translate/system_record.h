/* What the translations of system events share. Fields are read by their offsets. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEM_RECORD_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_SYSTEM_RECORD_H

#include "import/recorder/translate/state.h"

struct system_translation {
    const char *name;
    const char *codes;
    system_handler *handler;
    enum vocab_event event; /* What the trace lacks without it, or VOCAB_OTHER for nothing. */
};

static inline uint32_t u32_at(const struct interpreter *interpreter,
                              const struct system_event *event, size_t offset)
{
    return load_u32(event->fields + offset, interpreter->is_big_endian);
}

static inline uint64_t u64_at(const struct interpreter *interpreter,
                              const struct system_event *event, size_t offset)
{
    return load_u64(event->fields + offset, interpreter->is_big_endian);
}

static inline int16_t i16_at(const struct interpreter *interpreter,
                             const struct system_event *event, size_t offset)
{
    return (int16_t)load_u16(event->fields + offset, interpreter->is_big_endian);
}

static inline struct named *named_at(struct interpreter *interpreter,
                                     const struct system_event *event, size_t offset,
                                     enum contrail_name_kind kind)
{
    return names_find(&interpreter->names, kind, u32_at(interpreter, event, offset));
}

static inline const struct thread_label *thread_at(struct interpreter *interpreter,
                                                   const struct system_event *event, size_t offset)
{
    return &named_at(interpreter, event, offset, CONTRAIL_NAME_THREAD)->label;
}

#endif
