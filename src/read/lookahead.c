#include "read/lookahead.h"

#include "read/resync.h"

enum {
    BATCH_EVENTS = 2048,
    RECENT_EVENTS = 32,
    /* Garbage can be a table of close values, so after a surprising step so many must follow. */
    PROBATION_EVENTS = 8,
    /* So many false events may lie between two true ones. */
    DETOUR_EVENTS = PROBATION_EVENTS - 2,
    FOLLOWED_IDS = 1024,
    ZERO_FILL_BYTES = 32,
    /* Zephyr writes only whole events to RAM, and the few bytes that are left over stay zero. */
    LEFT_OVER_BYTES = 2,
    BANNER_BYTES = 12,
    /* In live data, an event that is still not whole after so many is damage. */
    LIVE_EVENT_BYTES = 1024 * 1024,
};

struct recent_event {
    uint64_t position;
    uint64_t stamp;
    uint64_t id;
};

struct lookahead {
    struct decoder *decoder;
    struct value_pool pool;
    const struct stream_data *data;
    struct stamp_history history;
    uint16_t sizes[FOLLOWED_IDS];      /* In bytes, of the classes seen that have only one. */
    uint64_t first_ends[FOLLOWED_IDS]; /* Of each class's first event, or 0. */

    /* The run of events since the start or the last damage. */
    uint64_t position;
    uint64_t count;
    struct recent_event recent[RECENT_EVENTS];
    uint64_t probation_end; /* The count at which the last surprising step is proven. */
    uint64_t unproven_step; /* The first that the history has yet to learn, or 0. */
    uint64_t learning_count;

    uint64_t trusted_end;
    uint64_t given_end;
    size_t zeros_end; /* Nothing but zeros lies between the position and this. */
    bool is_over;
    char *cause; /* Of damage at `damage_offset`, or NULL. */
    size_t damage_offset;
    bool has_dropped; /* Events before it. */
    struct resync_search search;
    char *message;
};

bool lookahead_applies(const struct packet *packet)
{
    struct stamp_history history;
    stamp_history_attach(&history, packet->plan);
    return history.mask != 0 && !packet->plan->scopes[SCOPE_PACKET_HEADER] &&
           !packet->plan->scopes[SCOPE_PACKET_CONTEXT];
}

struct lookahead *lookahead_create(struct trace_plan *trace, struct stream_data *data)
{
    struct lookahead *self = g_new0(struct lookahead, 1);
    self->decoder = decoder_create();
    self->data = data;
    /* With no header to read, it cannot fail. */
    decoder_begin_packet(self->decoder, trace, data, 0, NULL);
    stamp_history_attach(&self->history, self->decoder->packet->plan);
    return self;
}

void lookahead_destroy(struct lookahead *self)
{
    decoder_destroy(self->decoder);
    value_pool_deinit(&self->pool);
    g_free(self->cause);
    g_free(self->message);
    g_free(self);
}

/* ---- The evidence ---- */

static struct recent_event recent(const struct lookahead *self, uint64_t index)
{
    return index == self->count ? (struct recent_event){.position = self->position}
                                : self->recent[index % RECENT_EVENTS];
}

static uint64_t step_between(const struct lookahead *self, uint64_t from, uint64_t to)
{
    return (recent(self, to).stamp - recent(self, from).stamp) & self->history.mask;
}

static bool comes_by_surprise(const struct lookahead *self, uint64_t index)
{
    return stamp_history_is_surprised(&self->history, step_between(self, index - 1, index));
}

/* The first event that damage at `end` may have touched. Those before it have their proof. */
static uint64_t find_first_doubtful(const struct lookahead *self, uint64_t end)
{
    uint64_t first = end;
    unsigned weight = 0;
    while (first > 0 && end - first < RESYNC_RUN_EVENTS) {
        bool is_on_probation = first + PROBATION_EVENTS >= self->probation_end &&
                               end < self->probation_end && self->probation_end > 0;
        if (weight >= STAMP_PROOF_BITS && !is_on_probation)
            break;
        if (first == 1)
            return 0;
        first--;
        weight = comes_by_surprise(self, first)
                     ? 0
                     : weight + stamp_history_weigh(&self->history,
                                                    step_between(self, first - 1, first));
    }
    return first;
}

/* Whether the class of an event had occurred by the end of an earlier one. */
static bool was_familiar(const struct lookahead *self, uint64_t index, uint64_t earlier)
{
    uint64_t id = recent(self, index).id;
    return id >= FOLLOWED_IDS || self->first_ends[id] <= recent(self, earlier + 1).position;
}

/* Whether the events between these two are all of new classes, as garbage tends to be. */
static bool are_strange(const struct lookahead *self, uint64_t start, uint64_t last)
{
    for (uint64_t index = start + 1; index < last; index++) {
        if (was_familiar(self, index, start))
            return false;
    }
    return was_familiar(self, last, start);
}

/* Whether the next two lie before the last, in order and of known classes, unlike garbage. */
static bool are_in_order(const struct lookahead *self, uint64_t start, uint64_t last)
{
    for (uint64_t index = start + 1; index < MIN(last, start + 3); index++) {
        uint64_t step = step_between(self, index - 1, index);
        if (!was_familiar(self, index, start) || step == 0 || step > self->history.range / 2)
            return false;
    }
    return last - start > 2;
}

static bool is_detour(const struct lookahead *self, uint64_t start, uint64_t last)
{
    uint64_t range = self->history.range;
    uint64_t swap_step = range / 512;
    uint64_t shortcut = step_between(self, start, last);
    uint64_t furthest = 0;
    for (uint64_t index = start + 1; index < last; index++) {
        if (step_between(self, index, start) > swap_step)
            furthest = MAX(furthest, step_between(self, start, index));
    }
    if (shortcut >= furthest || are_in_order(self, start, last))
        return false;
    if (are_strange(self, start, last) && shortcut <= range / 4 && furthest - shortcut > swap_step)
        return true;
    bool leaps =
        comes_by_surprise(self, start + 1) || (start + 2 == last && comes_by_surprise(self, last));
    return leaps && shortcut <= 2 * stamp_history_usual_step(&self->history) &&
           step_between(self, last - 1, last) > self->history.longest_step;
}

/*
 * Garbage may end just where a true event begins. Time then leaps away and comes back, which on a
 * narrow stamp would pass for a wrap. Returns how many events have led it astray before the last.
 */
static unsigned measure_detour(const struct lookahead *self)
{
    uint64_t last = self->count - 1;
    for (unsigned length = 1; length <= DETOUR_EVENTS && length < last; length++) {
        if (stamp_history_is_telling(&self->history) && is_detour(self, last - length - 1, last))
            return length;
    }
    return 0;
}

static bool begins_with_text(struct lookahead *self)
{
    const uint8_t *bytes = window_show(&self->decoder->window, 0, BANNER_BYTES);
    for (size_t i = 0; i < BANNER_BYTES; i++) {
        if (i >= self->data->size || !(g_ascii_isprint(bytes[i]) || g_ascii_isspace(bytes[i])))
            return false;
    }
    return true;
}

/* ---- Conclusions ---- */

static void trust_before(struct lookahead *self, uint64_t index)
{
    self->trusted_end = MAX(self->trusted_end, recent(self, index).position);
}

/* It has shown at the event of this index. */
static void find_damage(struct lookahead *self, uint64_t index, const char *cause)
{
    trust_before(self, find_first_doubtful(self, index));
    self->cause = g_strdup(cause);
    self->damage_offset = recent(self, index).position / 8;
    self->search = (struct resync_search){.offset = self->damage_offset + 1};
    self->has_dropped = self->trusted_end < recent(self, index).position;
}

/* Whether the damage, with no event after it, is a plain cut or lies past a buffer's end. */
static bool has_spared_last_events(struct lookahead *self, bool was_stopped)
{
    size_t offset = self->damage_offset;
    if (offset != self->position / 8 || (self->count < self->probation_end && !was_stopped))
        return false;
    struct decoder *decoder = self->decoder;
    decoder_move(decoder, self->position, 8 * (uint64_t)self->data->size);
    decoder->machine.cycles = self->count > 0 ? recent(self, self->count - 1).stamp : 0;
    uint64_t before = decoder->machine.cycles;
    bool is_cut =
        decoder_read_header(decoder)
            ? !stamp_history_is_surprised(&self->history, decoder->machine.cycles - before)
            : decoder->machine.end - self->position <
                  decoder->packet->plan->header_shapes.shapes[0].size_bits;
    g_clear_error(&decoder->machine.error);
    return is_cut || window_is_zero(&decoder->window, offset,
                                    MIN(offset + LEFT_OVER_BYTES, self->data->size));
}

static struct lookahead_finding step_over_damage(struct lookahead *self)
{
    g_autofree char *cause = g_steal_pointer(&self->cause);
    g_free(self->message);
    self->message =
        !self->has_dropped
            ? g_steal_pointer(&cause)
            : g_strdup_printf("%s, so what follows byte %" G_GUINT64_FORMAT " is left out", cause,
                              self->trusted_end / 8);
    for (size_t id = 0; id < FOLLOWED_IDS; id++) {
        if (self->first_ends[id] > self->trusted_end)
            self->first_ends[id] = self->sizes[id] = 0;
    }
    self->position = self->trusted_end = self->given_end = 8 * (uint64_t)self->search.offset;
    self->count = self->probation_end = self->unproven_step = self->zeros_end = 0;
    return (struct lookahead_finding){FINDING_DAMAGE, self->position, self->damage_offset,
                                      self->message};
}

/* ---- Going ahead ---- */

static bool has_one_size(const struct field *field)
{
    if (!field)
        return true;
    const struct type *type = field->type;
    bool is_fixed = type->extent == EXTENT_FIXED && type->alignment_bits <= 8 && !type->roles &&
                    type->kind != TYPE_VARIANT && type->kind != TYPE_OPTIONAL;
    for (size_t i = 0; is_fixed && i < field->child_count; i++)
        is_fixed = has_one_size(&field->children[i]);
    return is_fixed;
}

static void learn_class(struct lookahead *self, const struct event_plan *plan, uint64_t size_bits)
{
    uint64_t id = plan->class->id;
    if (id >= FOLLOWED_IDS || self->first_ends[id] > 0)
        return;
    self->first_ends[id] = self->position + size_bits;
    if ((self->position | size_bits) % 8 == 0 && size_bits / 8 <= UINT16_MAX &&
        plan->stream->header_shapes.alignment_mask < 8 &&
        has_one_size(plan->scopes[SCOPE_COMMON_CONTEXT]) &&
        has_one_size(plan->scopes[SCOPE_SPECIFIC_CONTEXT]) &&
        has_one_size(plan->scopes[SCOPE_PAYLOAD]))
        self->sizes[id] = (uint16_t)(size_bits / 8);
}

/* Steps over events of known size that hold no surprise, without decoding them. */
__attribute__((always_inline)) static inline void pass_ordinary(struct lookahead *self,
                                                                uint64_t end_count, bool big_endian)
{
    const struct header_shape shape = self->decoder->packet->plan->header_shapes.shapes[0];
    struct window *window = &self->decoder->window;
    const uint8_t *bytes = window_show(window, self->position / 8, RESYNC_CUT_BYTES);
    size_t left = window->end - self->position / 8;
    uint64_t calm_step = stamp_history_calm_step(&self->history);
    uint64_t position = self->position;
    uint64_t count = self->count;
    uint64_t last = recent(self, count - 1).stamp;
    for (; count < end_count && left >= (shape.size_bits + 7) / 8; count++) {
        uint64_t id = bit_span_read(&shape.id, bytes, big_endian);
        uint64_t stamp = bit_span_read(&shape.timestamp, bytes, big_endian);
        size_t size = id < FOLLOWED_IDS ? self->sizes[id] : 0;
        if (size == 0 || size > left || stamp == 0 ||
            ((stamp - last) & shape.timestamp.mask) > calm_step)
            break;
        self->recent[count % RECENT_EVENTS] = (struct recent_event){position, stamp, id};
        last = stamp;
        bytes += size;
        left -= size;
        position += 8 * size;
    }
    self->position = position;
    self->count = count;
}

/* For the event that has just been added. Returns false at damage. */
static bool judge_step(struct lookahead *self)
{
    uint64_t last = self->count - 1;
    if (self->unproven_step && self->count >= self->learning_count) {
        self->history.longest_step = MAX(self->history.longest_step, self->unproven_step);
        self->unproven_step = 0;
    }
    unsigned detour = measure_detour(self);
    bool is_surprise = comes_by_surprise(self, last);
    bool is_banner = is_surprise && self->trusted_end == 0 && begins_with_text(self);
    if (detour || is_banner) {
        find_damage(self, is_banner ? 0 : last - detour,
                    is_banner ? "text instead of an event"
                              : "an event's time does not fit those around it");
        self->search.offset = recent(self, last).position / 8;
        return false;
    }
    uint64_t step = step_between(self, last - 1, last);
    if (is_surprise)
        self->probation_end = last + PROBATION_EVENTS;
    if (is_surprise && !self->unproven_step && step <= INT64_MAX) {
        self->unproven_step = step;
        self->learning_count = self->probation_end;
    }
    return true;
}

/* A buffer in RAM that did not fill ends in zeros. They would pass for events of class 0. */
static bool stops_at_zeros(struct lookahead *self)
{
    size_t offset = self->position / 8;
    if (self->count == 0 || recent(self, self->count - 1).stamp == 0)
        return false;
    self->zeros_end =
        window_skip_zeros(&self->decoder->window, MAX(self->zeros_end, offset), self->data->size);
    if (self->zeros_end == self->data->size) {
        self->is_over = !self->data->is_growing;
        return true;
    }
    if (self->zeros_end - offset < ZERO_FILL_BYTES)
        return false;
    find_damage(self, self->count, "zeros instead of an event");
    return true;
}

/* Any event. Returns false if there is none, or none yet. */
static bool pass_event(struct lookahead *self)
{
    struct decoder *decoder = self->decoder;
    uint64_t end = 8 * (uint64_t)self->data->size;
    self->is_over = self->position >= end && !self->data->is_growing;
    if (self->position >= end || stops_at_zeros(self))
        return false;
    decoder_move(decoder, self->position, end);
    decoder->machine.cycles = self->count > 0 ? recent(self, self->count - 1).stamp : 0;
    struct placed_event placed;
    bool has_header = decoder_read_header(decoder);
    if (!has_header || !decoder_read_fields(decoder, &self->pool, &placed)) {
        g_autoptr(GError) cause = decoder_take_error(decoder);
        size_t awaited = has_header ? LIVE_EVENT_BYTES : RESYNC_CUT_BYTES;
        if (!self->data->is_growing || (end - self->position) / 8 > awaited)
            find_damage(self, self->count, cause->message);
        return false;
    }
    learn_class(self, decoder->plan, decoder->machine.position - self->position);
    self->recent[self->count++ % RECENT_EVENTS] = (struct recent_event){
        self->position, placed.event.cycles & self->history.mask, decoder->plan->class->id};
    self->position = decoder->machine.position;
    return self->count == 1 || judge_step(self);
}

static void go_ahead(struct lookahead *self)
{
    uint64_t end_count = self->count + BATCH_EVENTS;
    bool is_big_endian = self->decoder->packet->plan->header_shapes.is_big_endian;
    do {
        if (self->count <= self->probation_end || self->position % 8 != 0)
            continue;
        if (is_big_endian)
            pass_ordinary(self, end_count, true);
        else
            pass_ordinary(self, end_count, false);
    } while (pass_event(self) && self->count < end_count);
    if (!self->cause)
        trust_before(self, self->is_over ? self->count : find_first_doubtful(self, self->count));
}

struct lookahead_finding lookahead_next(struct lookahead *self, bool was_stopped)
{
    if (!self->cause && !self->is_over)
        go_ahead(self);
    bool is_at_damage = self->cause && self->given_end == self->trusted_end &&
                        resync_find(&self->search, self->decoder, &self->history);
    if (is_at_damage && self->search.offset == self->data->size && self->has_dropped &&
        has_spared_last_events(self, was_stopped)) {
        trust_before(self, self->count);
        self->has_dropped = false;
    }
    if (self->given_end < self->trusted_end)
        return (struct lookahead_finding){FINDING_EVENTS,
                                          .end = self->given_end = self->trusted_end};
    if (is_at_damage)
        return step_over_damage(self);
    return (struct lookahead_finding){self->is_over ? FINDING_END : FINDING_STARVED,
                                      .end = self->given_end};
}
