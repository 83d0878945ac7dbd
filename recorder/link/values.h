/* Recording an event of a call: following a recipe over the saved registers and the stack. */
#ifndef CONTRAIL_LINK_VALUES_H
#define CONTRAIL_LINK_VALUES_H

#include "runtime.h"

#ifdef CONTRAIL_CONSOLE
#include "console.h"
#define contrail_emit contrail_emit_to_console
#endif

#include "machine.h"

/*
 * A recorder that the program brings may have been built with settings that cannot be seen from
 * here. Only its own code can then be trusted to write a record.
 */
#if (defined(CONTRAIL_UNKNOWN_SETTINGS) && !__has_include(<contrail_config.h>)) || defined(CONTRAIL_CONSOLE)
#define contrail_call_begin(writer, gate) false
#else
#define contrail_call_begin contrail_writer_begin
#endif

#define CONTRAIL_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

typedef uint32_t __attribute__((may_alias)) contrail_word;
typedef uint64_t __attribute__((may_alias, aligned(4))) contrail_long;

struct contrail_gathering {
    const uint8_t *sources[CONTRAIL_FROM_TARGET + 1]; /* NULL where there is nothing to read. */
    struct contrail_call_frame frame;
    uint8_t *next;
    struct contrail_piece *pieces;
    size_t count;
    size_t array_size;
    bool has_variable_size;
};

/* Volatile, so that it does not become a call to a library that may use the FPU. */
static void contrail_move(void *to, const void *from, size_t size)
{
    if (from && size % 4 == 0 && ((uintptr_t)to | (uintptr_t)from) % 4 == 0)
        for (size_t i = 0; i < size / 4; i++)
            ((volatile contrail_word *)to)[i] = ((const contrail_word *)from)[i];
    else
        for (size_t i = 0; i < size; i++)
            ((volatile uint8_t *)to)[i] = from ? ((const uint8_t *)from)[i] : 0;
}

/* Offsets count as DWARF's do. */
static uint64_t contrail_bits(const uint8_t *base, size_t offset, unsigned width, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < width; i++) {
        size_t bit = offset + (CONTRAIL_IS_BIG_ENDIAN ? i : width - 1 - i);
        unsigned set = base[bit / 8] >> (CONTRAIL_IS_BIG_ENDIAN ? 7 - bit % 8 : bit % 8) & 1;
        value = i == 0 && is_signed ? 0 - (uint64_t)set : value << 1 | set;
    }
    return value;
}

/* Cuts a number to fewer bits of exponent and fraction. A cast would need the FPU. */
static uint64_t contrail_cut(bool sign, int exponent, int top, uint64_t fraction, int new_top,
                             unsigned fraction_bits)
{
    int biased = exponent - top / 2 + new_top / 2;
    if (exponent != top && (biased <= 0 || biased >= new_top))
        fraction = 0;
    biased = biased < 0 ? 0 : biased > new_top ? new_top : biased;
    return (uint64_t)(sign * (new_top + 1) + biased) << fraction_bits | fraction;
}

static uint64_t contrail_narrow(const uint8_t *wide)
{
#ifdef __powerpc__
    return contrail_bits(wide, 0, 64, false); /* It is a pair, with the greater first. */
#else
#ifdef __x86_64__
    size_t top_at = 64, fraction_at = 11;
#else
    size_t top_at = CONTRAIL_IS_BIG_ENDIAN ? 0 : 112,
           fraction_at = CONTRAIL_IS_BIG_ENDIAN ? 16 : 60;
#endif
    int top = (int)contrail_bits(wide, top_at, 16, false);
    return contrail_cut(top >> 15, top & 0x7fff, 0x7fff,
                        contrail_bits(wide, fraction_at, 52, false), 0x7ff, 52);
#endif
}

static uint64_t contrail_convert(const struct contrail_step *step, const uint8_t *bytes)
{
    if (step->operation == CONTRAIL_STEP_BITS)
        return contrail_bits(bytes, step->at, step->detail, step->source);
    if (step->operation == CONTRAIL_STEP_NARROW)
        return contrail_narrow(bytes);
    uint64_t bits = contrail_bits(bytes, 0, 64, false);
    return contrail_cut(bits >> 63, bits >> 52 & 0x7ff, 0x7ff, bits >> 29 & 0x7fffff, 0xff, 23);
}

static void contrail_add_piece(struct contrail_gathering *to, const void *data, size_t size,
                               enum contrail_piece_kind kind)
{
    struct contrail_piece *piece = &to->pieces[to->count++];
    piece->data = data;
    piece->size = (uint16_t)size;
    piece->kind = (uint16_t)kind;
    to->has_variable_size |= kind != CONTRAIL_PIECE_VALUE;
}

static void contrail_append(struct contrail_gathering *to, const void *from, size_t size)
{
    contrail_move(to->next, from, size);
    to->next += size;
    to->pieces[to->count - 1].size += size;
}

static void contrail_copy_step(struct contrail_gathering *to, const struct contrail_step *step)
{
    const uint8_t *from = to->sources[step->source] ? to->sources[step->source] + step->at : NULL;
#ifdef __x86_64__
    uint8_t x87[32];
    if (step->source == CONTRAIL_FROM_X87) {
        contrail_read_x87(x87);
        from = x87 + step->at;
    }
#endif
    if (step->source == CONTRAIL_FROM_STACK &&
        contrail_readable(&to->frame, (uintptr_t)from, step->size) < step->size)
        from = NULL;
    if (step->operation == CONTRAIL_STEP_FIELD)
        contrail_add_piece(to, to->next, 0, CONTRAIL_PIECE_VALUE);
    contrail_append(to, from, step->size);
}

/* Returns false for a pointer that cannot be the compiler's. */
static bool contrail_pointer_step(struct contrail_gathering *to, const struct contrail_step *step,
                                  uintptr_t pointer)
{
    if (step->operation == CONTRAIL_STEP_FOLLOW &&
        pointer - (uintptr_t)to->frame.stack > CONTRAIL_STACK_REACH)
        return false;
    size_t wanted = step->size < to->array_size ? step->size : to->array_size;
    size_t size = contrail_readable(&to->frame, pointer, wanted);
    to->array_size = SIZE_MAX;
    if (step->operation >= CONTRAIL_STEP_STRING)
        contrail_add_piece(to, (const void *)pointer, size,
                           step->operation == CONTRAIL_STEP_STRING ? CONTRAIL_PIECE_STRING
                                                                   : CONTRAIL_PIECE_BYTES);
    else
        to->sources[CONTRAIL_FROM_TARGET] = size == wanted ? (const uint8_t *)pointer : NULL;
    return size == wanted || step->operation != CONTRAIL_STEP_FOLLOW;
}

static bool contrail_take_step(struct contrail_gathering *to, const struct contrail_step *step)
{
    if (step->operation < CONTRAIL_STEP_BITS) {
        contrail_copy_step(to, step);
        return true;
    }
    to->next = (uint8_t *)to->pieces[--to->count].data;
    if (step->operation == CONTRAIL_STEP_COUNT) {
        int64_t count;
        contrail_move(&count, to->next, sizeof count);
        to->array_size = (count < 0 ? 0 : count > 0xffff ? 0xffff : (size_t)count) * step->detail;
    } else if (step->operation >= CONTRAIL_STEP_FOLLOW) {
        uintptr_t pointer;
        contrail_move(&pointer, to->next, sizeof pointer);
        return contrail_pointer_step(to, step, pointer);
    } else {
        uint64_t value = contrail_convert(step, to->next);
        contrail_add_piece(to, to->next, 0, CONTRAIL_PIECE_VALUE);
        contrail_append(to, (uint8_t *)&value + CONTRAIL_IS_BIG_ENDIAN * (8 - step->size),
                        step->size);
    }
    return true;
}

static void contrail_gathering_init(struct contrail_gathering *to, struct contrail_call_frame frame,
                                    void *bytes, struct contrail_piece *pieces)
{
    contrail_move(to, NULL, sizeof *to);
    to->sources[CONTRAIL_FROM_INTEGERS] = frame.integers;
    to->sources[CONTRAIL_FROM_STACK] = frame.stack;
    to->frame = frame;
    to->next = bytes;
    to->pieces = pieces;
    to->array_size = SIZE_MAX;
}

static bool contrail_gather(struct contrail_gathering *to, const struct contrail_recipe *recipe)
{
    for (const struct contrail_step *step = recipe->steps; step->operation; step++)
        if (!contrail_take_step(to, step))
            return false;
    return true;
}

/* The recorder's slow path, and whatever it calls, may use floating-point registers. */
CONTRAIL_RARE void contrail_emit_safely(const struct contrail_event *event,
                                        const struct contrail_piece *pieces, size_t count)
{
    uint64_t floats[CONTRAIL_FLOAT_BYTES / 8] __attribute__((aligned(8)));
    bool has_floats = contrail_is_fpu_on() && contrail_save_floats(floats);
    contrail_emit_apart(event, pieces, count);
    if (has_floats)
        contrail_restore_floats(floats);
}

static void contrail_write(const struct contrail_event *event,
                           const struct contrail_gathering *gathered)
{
    uint32_t gate = CONTRAIL_LOAD(*event->gate, RELAXED);
    struct contrail_writer out;
    if (!gate || gathered->has_variable_size || !contrail_call_begin(&out, gate)) {
        contrail_emit_safely(event, gathered->pieces, gathered->count);
        return;
    }
    contrail_move(out.next, gathered->pieces->data, event->size - sizeof(struct contrail_record));
    contrail_writer_end(&out, event->size);
}

/* Returns false, having recorded nothing, if a value is out of reach. */
static __attribute__((noinline)) bool
contrail_record_slowly(const struct contrail_function *function, enum contrail_call_moment moment,
                       struct contrail_call_frame frame, const void *kept, bool is_lost)
{
    const struct contrail_recipe *recipe =
        moment == CONTRAIL_CALL_ENTRY ? function->entry : function->exit;
    uint64_t floats[recipe->reads_floats ? CONTRAIL_FLOAT_BYTES / 8 : 1];
    uint32_t bytes[recipe->bytes / 4 + 3];
    struct contrail_piece pieces[recipe->fields + 2];
    struct contrail_gathering to;
    contrail_gathering_init(&to, frame, bytes, pieces);
    to.sources[CONTRAIL_FROM_KEPT] = kept;
    to.sources[CONTRAIL_FROM_FLOATS] = (const uint8_t *)floats;
    contrail_add_piece(&to, to.next, 0, CONTRAIL_PIECE_VALUE);
    contrail_append(&to, &function->real, sizeof function->real);
    if ((recipe->reads_floats && !(contrail_is_fpu_on() && contrail_save_floats(floats))) ||
        !contrail_gather(&to, recipe))
        return false;
    if (is_lost) /* The recorder counts a record that fits in no packet as lost. */
        contrail_add_piece(&to, bytes, UINT16_MAX, CONTRAIL_PIECE_BYTES);
    contrail_write(&function->events[moment], &to);
    return true;
}

CONTRAIL_RARE void contrail_record_bare(const struct contrail_function *function,
                                        enum contrail_call_moment moment, int32_t how, bool is_lost)
{
    const struct contrail_piece pieces[] = {
        {&function->real, sizeof function->real, CONTRAIL_PIECE_VALUE},
        {&how, is_lost ? UINT16_MAX : sizeof how, CONTRAIL_PIECE_VALUE},
    };
    contrail_emit_safely(&function->events[moment], pieces,
                         1 + (is_lost || moment == CONTRAIL_CALL_BARE_EXIT));
}

/* Most calls take this path, which needs no more than integer registers and a short loop. */
CONTRAIL_INLINE bool contrail_record_plainly(const struct contrail_function *function,
                                             const struct contrail_recipe *recipe, uint32_t gate,
                                             const uint8_t *integers)
{
    struct contrail_writer out;
    if (__builtin_expect(!recipe->is_plain || !contrail_call_begin(&out, gate), 0))
        return false;
    CONTRAIL_PUT(&out, uintptr_t, (uintptr_t)function->real);
    for (const struct contrail_step *step = recipe->steps; step->operation; step++) {
        out.next = __builtin_assume_aligned(out.next, 4);
        if (sizeof(void *) == 4 || step->size == 4)
            CONTRAIL_PUT(&out, uint32_t, *(const contrail_word *)(integers + step->at));
        else
            CONTRAIL_PUT(&out, uint64_t, *(const contrail_long *)(integers + step->at));
    }
    contrail_writer_end(&out, CONTRAIL_GATE_SIZE(gate));
    return true;
}

#endif
