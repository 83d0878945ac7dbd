#include "ctf/schema/roles.h"

#include <string.h>

const struct role_name role_names[] = {
    {ROLE_MAGIC, SCOPE_PACKET_HEADER, "magic", "packet-magic-number"},
    {ROLE_TRACE_UUID, SCOPE_PACKET_HEADER, "uuid", "metadata-stream-uuid"},
    {ROLE_STREAM_CLASS_ID, SCOPE_PACKET_HEADER, "stream_id", "data-stream-class-id"},
    {ROLE_STREAM_ID, SCOPE_PACKET_HEADER, "stream_instance_id", "data-stream-id"},
    {ROLE_PACKET_SIZE, SCOPE_PACKET_CONTEXT, "packet_size", "packet-total-length"},
    {ROLE_CONTENT_SIZE, SCOPE_PACKET_CONTEXT, "content_size", "packet-content-length"},
    {ROLE_TIMESTAMP, SCOPE_PACKET_CONTEXT, "timestamp_begin", "default-clock-timestamp"},
    {ROLE_PACKET_END_TIMESTAMP, SCOPE_PACKET_CONTEXT, "timestamp_end",
     "packet-end-default-clock-timestamp"},
    {ROLE_DISCARDED_COUNT, SCOPE_PACKET_CONTEXT, "events_discarded",
     "discarded-event-record-counter-snapshot"},
    {ROLE_PACKET_SEQUENCE, SCOPE_PACKET_CONTEXT, "packet_seq_num", "packet-sequence-number"},
    {ROLE_EVENT_CLASS_ID, SCOPE_EVENT_HEADER, "id", "event-record-class-id"},
    {ROLE_TIMESTAMP, SCOPE_EVENT_HEADER, "timestamp", "default-clock-timestamp"},
    {0},
};

const struct scope_name scope_names[SCOPE_COUNT] = {
    {"trace.packet.header", "packet-header", "packet header"},
    {"stream.packet.context", "packet-context", "packet context"},
    {"stream.event.header", "event-record-header", "event header"},
    {"stream.event.context", "event-record-common-context", "common event context"},
    {"event.context", "event-record-specific-context", "context"},
    {"event.fields", "event-record-payload", "payload"},
};

uint32_t role_implied_by_name(enum scope scope, size_t depth, const char *name)
{
    if (scope > SCOPE_EVENT_HEADER || (scope != SCOPE_EVENT_HEADER && depth != 1))
        return 0;
    for (const struct role_name *entry = role_names; entry->role; entry++) {
        if (entry->scope == scope && strcmp(entry->field, name) == 0)
            return entry->role;
    }
    return 0;
}
