#include "import/recorder/order/receiver.h"

#include "base/error.h"
#include "import/recorder/order/memory.h"

#include <inttypes.h>

void receiver_init(struct receiver *receiver, struct import_context *context, const char *name,
                   struct forecast *forecast)
{
    *receiver =
        (struct receiver){.context = context, .name = name, .kind = "stream", .forecast = forecast};
    wire_packets_init(&receiver->packets);
}

void receiver_deinit(struct receiver *receiver)
{
    g_clear_pointer(&receiver->boot, boot_import_destroy);
    forecast_destroy(receiver->forecast);
    wire_packets_deinit(&receiver->packets);
}

static void end_boot(struct receiver *receiver, enum ending ending)
{
    if (receiver->boot)
        boot_finish(receiver->boot, receiver->kind, ending);
    g_clear_pointer(&receiver->boot, boot_import_destroy);
}

static void begin_boot(struct receiver *receiver, const struct wire_frame *frame)
{
    if (receiver->boot)
        report_add(receiver->context->report, REPORT_WARNING,
                   "%s: the target restarted before offset %" PRIu64, receiver->name,
                   frame->offset);
    end_boot(receiver, ENDING_COMPLETE);
    import_expect_recording(receiver->context);
    receiver->boot = boot_import_create(receiver->context, receiver->name, frame->boot,
                                        frame->is_big_endian, receiver->forecast);
    receiver->boot_id = frame->boot;
    receiver->is_big_endian = frame->is_big_endian;
    receiver->has_identity = false;
}

static void report_frame(const struct receiver *receiver, enum report_level level, uint64_t offset,
                         const char *what)
{
    report_add(receiver->context->report, level, "%s: the frame at offset %" PRIu64 " %s",
               receiver->name, offset, what);
}

static void lose_frame(const struct receiver *receiver, const struct wire_frame *frame,
                       const char *what)
{
    report_frame(receiver, REPORT_DAMAGE, frame->offset, what);
    if (frame_has_packets(frame))
        boot_miss_packet(receiver->boot);
    if (frame->type == CONTRAIL_FRAME_CHANGE)
        journal_doubt(boot_journal(receiver->boot));
}

static const char *fault_of(const struct wire_frame *frame)
{
    return frame->is_cut ? "is cut short" : "is damaged";
}

static void follow_sequence(struct receiver *receiver, const struct wire_frame *frame)
{
    int32_t missing = (int32_t)(frame->sequence - receiver->next_sequence);
    if (!receiver->boot || frame->boot != receiver->boot_id || missing < 0 ||
        frame->is_big_endian != receiver->is_big_endian)
        begin_boot(receiver, frame);
    else if (missing > 0) {
        boot_miss_packet(receiver->boot);
        report_add(receiver->context->report, REPORT_DAMAGE,
                   "%s: %" PRId32 " frame%s missing before offset %" PRIu64, receiver->name,
                   missing, missing == 1 ? " is" : "s are", frame->offset);
    }
    receiver->next_sequence = frame->sequence + 1;
}

static bool take_identity(struct receiver *receiver, const struct wire_frame *frame, GError **error)
{
    struct contrail_identity identity = wire_read_identity(frame->content, frame->is_big_endian);
    if (receiver->has_identity)
        return true;
    receiver->has_identity = true;
    if (!boot_add_identity(receiver->boot, &identity, error))
        return false;
    if (identity.flags & CONTRAIL_HAS_JOURNAL &&
        frame->size >= sizeof identity + sizeof(struct contrail_abilities)) {
        struct contrail_abilities abilities =
            wire_read_abilities(frame->content + sizeof identity, frame->is_big_endian);
        journal_begin(boot_journal(receiver->boot), &abilities);
    }
    if (!(identity.flags & CONTRAIL_DESCRIBED_IN_ELF)) {
        if (!memory_elf_may_match(receiver->context, &identity))
            report_add(receiver->context->report, REPORT_WARNING,
                       "%s: the ELF file is not the one that the target ran: its build id differs",
                       receiver->name);
        return true;
    }
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(struct segment));
    struct memory memory = {segments, frame->is_big_endian, identity.pointer_size, NULL};
    return memory_describe_linked(&memory, receiver->boot, &identity, receiver->context,
                                  receiver->name, error);
}

static bool take_packets(struct receiver *receiver, const struct wire_frame *frame)
{
    if (!frame_read_packets(frame, &receiver->packets))
        return false;
    GArray *list = receiver->packets.list;
    for (guint i = 0; i < list->len; i++) {
        struct wire_packet *packet = &g_array_index(list, struct wire_packet, i);
        packet->is_of_history = frame->type == CONTRAIL_FRAME_HISTORY;
        if (boot_is_contradicted_by(receiver->boot, packet))
            begin_boot(receiver, frame);
        if (!boot_add_packet(receiver->boot, packet))
            return false;
    }
    return true;
}

static bool take_change(struct receiver *receiver, const struct wire_frame *frame)
{
    if (frame->size < sizeof(struct contrail_change))
        return false;
    struct contrail_change change = wire_read_change(frame->content, frame->is_big_endian);
    journal_add_change(boot_journal(receiver->boot), &change);
    return true;
}

static bool take_state(struct receiver *receiver, const struct wire_frame *frame)
{
    if (frame->size < sizeof(struct contrail_state))
        return false;
    struct contrail_state state = wire_read_state(frame->content, frame->is_big_endian);
    journal_add_state(boot_journal(receiver->boot), &state);
    boot_add_date(receiver->boot, state.unix_offset_ns);
    return true;
}

/* Of a mark or an end. Returns 0 if it has none. */
static uint64_t take_time(struct receiver *receiver, const struct wire_frame *frame)
{
    uint64_t cycles =
        frame->size < sizeof cycles ? 0 : load_u64(frame->content, frame->is_big_endian);
    if (frame->size >= sizeof cycles + sizeof(uint32_t))
        journal_add_mark(boot_journal(receiver->boot), cycles,
                         load_u32(frame->content + sizeof cycles, frame->is_big_endian));
    return cycles;
}

/* Returns false if the content is not well formed. It may be longer than we know it. */
static bool take_content(struct receiver *receiver, const struct wire_frame *frame)
{
    bool big_endian = frame->is_big_endian;
    switch (frame->type) {
    case CONTRAIL_FRAME_IDENTITY: /* One of the right size does not come here. */
        return false;
    case CONTRAIL_FRAME_DESCRIPTION:
        if (frame->size < sizeof(uint32_t) || load_u32(frame->content, big_endian) > UINT16_MAX)
            return false;
        boot_add_description(receiver->boot, (uint16_t)load_u32(frame->content, big_endian),
                             frame->content + sizeof(uint32_t), frame->size - sizeof(uint32_t));
        return true;
    case CONTRAIL_FRAME_NAME: {
        if (frame->size < sizeof(struct contrail_name))
            return false;
        struct contrail_name name = wire_read_name(frame->content, big_endian);
        boot_add_name(receiver->boot, &name);
        return true;
    }
    case CONTRAIL_FRAME_ANNOUNCED:
        boot_end_announcements(receiver->boot);
        return true;
    case CONTRAIL_FRAME_MARK:
        if (frame->size < sizeof(uint64_t))
            return false;
        boot_add_mark(receiver->boot, take_time(receiver, frame));
        return true;
    case CONTRAIL_FRAME_END:
        boot_add_end(receiver->boot, take_time(receiver, frame));
        return true;
    case CONTRAIL_FRAME_CHANGE:
        return take_change(receiver, frame);
    case CONTRAIL_FRAME_STATE:
        return take_state(receiver, frame);
    default:
        return !frame_has_packets(frame) || take_packets(receiver, frame);
    }
}

bool receiver_take_frame(void *context, const struct wire_frame *frame, GError **error)
{
    struct receiver *receiver = context;
    receiver->context->is_recognised = true;
    if (!wire_knows_version(frame->version))
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s: the frame at offset %" PRIu64 " is of version %u, and this Contrail "
                         "reads up to %d",
                         receiver->name, frame->offset, frame->version, CONTRAIL_WIRE_VERSION);
    if (receiver->has_bad_frame)
        lose_frame(receiver, &receiver->bad_frame, fault_of(&receiver->bad_frame));
    receiver->has_bad_frame = !frame->is_intact;
    follow_sequence(receiver, frame);
    if (!frame->is_intact)
        receiver->bad_frame = *frame;
    else if (frame->type == CONTRAIL_FRAME_IDENTITY &&
             frame->size >= sizeof(struct contrail_identity))
        return take_identity(receiver, frame, error);
    else if (!take_content(receiver, frame))
        lose_frame(receiver, frame, "is intact but makes no sense");
    return true;
}

void receiver_finish(struct receiver *receiver, enum ending ending)
{
    const struct wire_frame *frame = &receiver->bad_frame;
    if (receiver->has_bad_frame && ending != ENDING_STOPPED) {
        bool may_matter = !frame->is_cut || !receiver->context->options->has_chosen_end;
        report_frame(receiver, may_matter ? REPORT_DAMAGE : REPORT_WARNING, frame->offset,
                     fault_of(frame));
    }
    receiver->has_bad_frame = false;
    end_boot(receiver, ending);
}
