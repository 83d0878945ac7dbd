/* The control channel. All that a request can do is to set or read the maps. */
#include "maps.h"

#define PREFIX_SIZE (sizeof CONTRAIL_REQUEST_PREFIX - 1)
#define FIRST_REQUEST_WAIT_NS 100000000

static bool is_hex(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (!contrail_is_digit(text[i]) && (text[i] < 'a' || text[i] > 'f'))
            return false;
    return true;
}

static uint32_t read_hex(const char *digits)
{
    uint32_t value = 0;
    for (int i = 0; i < 8; i++)
        value = value * 16 + (uint32_t)(digits[i] - (digits[i] >= 'a' ? 'a' - 10 : '0'));
    return value;
}

/* Returns false, and adds nothing, if it does not fit with a line feed. */
static bool add_line(struct contrail_control *control, const char *line)
{
    size_t size = (size_t)(contrail_next_string(line) - line);
    if (size > sizeof control->reply_text - control->reply_size)
        return false;
    contrail_copy(control->reply_text + control->reply_size, line, size);
    control->reply_size += size;
    control->reply_text[control->reply_size - 1] = '\n';
    return true;
}

static bool show(struct contrail_control *control, bool lists_all,
                 struct contrail_maps_error *error)
{
    if (!contrail_maps_take_turn(error))
        return false;
    char line[CONTRAIL_LINE_SIZE];
    uint32_t position = read_hex(control->request + CONTRAIL_REQUEST_POSITION_AT);
    uint32_t next;
    while ((next = contrail_describe(position, lists_all, line)) != 0 && add_line(control, line))
        position = next;
    control->reply.position = next ? position : 0;
    contrail_maps_end_turn();
    return true;
}

static bool carry_out(struct contrail_control *control, struct contrail_maps_error *error)
{
    const char *text = control->request + CONTRAIL_REQUEST_TEXT_AT;
    char action = control->request[CONTRAIL_REQUEST_ACTION_AT];
    if (action == CONTRAIL_ACTION_IDENTIFY) {
        control->reply_size = sizeof contrail_recorder.anchor.identity;
        contrail_copy(control->reply_text, &contrail_recorder.anchor.identity, control->reply_size);
        return true;
    }
    error->reason = control->refusal ? control->refusal : "the target does not know this request";
    error->at = NULL;
    error->size = 0;
    if (control->refusal)
        return false;
    if (action == CONTRAIL_ACTION_CHECK)
        return contrail_maps_check(text, error);
    if (action == CONTRAIL_ACTION_APPLY)
        return contrail_maps_apply(text, error);
    if (action == CONTRAIL_ACTION_SHOW || action == CONTRAIL_ACTION_LIST)
        return show(control, action == CONTRAIL_ACTION_LIST, error);
    return false;
}

static void answer(struct contrail_control *control, uint32_t id)
{
    struct contrail_reply *reply = &control->reply;
    contrail_zero(reply, sizeof *reply);
    reply->id = id;
    control->reply_size = 0;
    control->has_answered = true;
    struct contrail_maps_error error;
    if (carry_out(control, &error))
        return;
    reply->is_refusal = true;
    reply->position =
        error.at ? (uint32_t)(error.at - control->request) - CONTRAIL_REQUEST_TEXT_AT : 0;
    reply->word_size = (uint16_t)error.size;
    add_line(control, error.reason);
}

static bool is_sending_reply(const struct contrail_control *control)
{
    const struct contrail_frame *frame = &control->stream->frame;
    return control->is_reply_due ||
           (!contrail_frame_is_sent(frame) && frame->body == (const uint8_t *)control->reply_text);
}

/* The host asks again for what is not answered. */
static void end_request(struct contrail_control *control)
{
    char *request = control->request;
    size_t size = control->request_size;
    if (size < CONTRAIL_REQUEST_TEXT_AT || is_sending_reply(control) ||
        !is_hex(request + PREFIX_SIZE, CONTRAIL_REQUEST_ACTION_AT - PREFIX_SIZE) ||
        contrail_core_crc(0, request + CONTRAIL_REQUEST_ID_AT, size - CONTRAIL_REQUEST_ID_AT) !=
            read_hex(request + CONTRAIL_REQUEST_CRC_AT))
        return;
    request[size] = '\0';
    uint32_t id = read_hex(request + CONTRAIL_REQUEST_ID_AT);
    if (!control->has_answered || id != control->reply.id)
        answer(control, id);
    control->is_reply_due = true;
    if (control->silent_until_cycles)
        control->silent_until_cycles = request[CONTRAIL_REQUEST_CAPTURE_AT] == 'y' ? 0 : UINT64_MAX;
}

void contrail_control_receive(struct contrail_control *control, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char byte = ((const char *)bytes)[i];
        size_t at = control->request_size;
        bool ends_line = byte == '\n' || byte == '\r';
        if (ends_line)
            end_request(control);
        if (ends_line || at == sizeof control->request - 1 ||
            (at < PREFIX_SIZE && byte != CONTRAIL_REQUEST_PREFIX[at]))
            control->request_size = 0;
        else
            control->request[control->request_size++] = byte;
    }
}

static bool take_turn(struct contrail_stream_guest *guest, uint64_t now_cycles)
{
    struct contrail_control *control = (struct contrail_control *)guest;
    if (!control->is_reply_due)
        return now_cycles < control->silent_until_cycles &&
               (control->silent_until_cycles == UINT64_MAX || !control->stream->is_finishing);
    struct contrail_frame *frame = &control->stream->frame;
    contrail_copy(&frame->head.reply, &control->reply, sizeof control->reply);
    contrail_frame_begin_with(frame, CONTRAIL_FRAME_REPLY, sizeof control->reply,
                              control->reply_text, control->reply_size);
    control->is_reply_due = false;
    return true;
}

void contrail_control_init(struct contrail_control *control, struct contrail_stream *stream,
                           enum contrail_link_kind kind)
{
    contrail_zero(control, sizeof *control);
    control->guest.take_turn = take_turn;
    control->stream = stream;
    if (kind == CONTRAIL_LINK_CONNECTION)
        control->silent_until_cycles =
            contrail_clock_cycles() + contrail_ns_to_cycles(FIRST_REQUEST_WAIT_NS);
    stream->guest = &control->guest;
}

void contrail_control_refuse(struct contrail_control *control, const char *reason)
{
    control->refusal = reason;
}
