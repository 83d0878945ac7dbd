#include "ctf/schema/schema.h"

#include <stdalign.h>
#include <string.h>

/* Small, because a reader keeps the schemas of every boot in its input. */
#ifndef ARENA_CHUNK_SIZE
#define ARENA_CHUNK_SIZE ((size_t)4 * 1024)
#endif

struct arena {
    GPtrArray *chunks;
    uint8_t *next;
    size_t remaining;
};

static void stream_class_deinit(void *data)
{
    struct stream_class *stream = data;
    g_ptr_array_unref(stream->event_classes);
}

struct schema *schema_create(void)
{
    struct schema *schema = g_rc_box_new0(struct schema);
    schema->env = g_ptr_array_new();
    schema->clocks = g_ptr_array_new();
    schema->stream_classes = g_ptr_array_new_with_free_func(stream_class_deinit);
    schema->arena = g_new0(struct arena, 1);
    schema->arena->chunks = g_ptr_array_new_with_free_func(g_free);
    return schema;
}

static void schema_deinit(void *data)
{
    struct schema *schema = data;
    g_ptr_array_unref(schema->env);
    g_ptr_array_unref(schema->clocks);
    g_ptr_array_unref(schema->stream_classes);
    g_ptr_array_unref(schema->arena->chunks);
    g_free(schema->arena);
}

void schema_destroy(struct schema *schema)
{
    g_rc_box_release_full(schema, schema_deinit);
}

struct schema *schema_retain(const struct schema *schema)
{
    return g_rc_box_acquire((struct schema *)schema);
}

static void *arena_add_chunk(struct arena *arena, size_t size)
{
    void *chunk = g_malloc0(size);
    g_ptr_array_add(arena->chunks, chunk);
    return chunk;
}

void *schema_allocate(struct schema *schema, size_t size)
{
    struct arena *arena = schema->arena;
    size = (MAX(size, 1) + alignof(uint64_t) - 1) & ~(alignof(uint64_t) - 1);
    if (size > ARENA_CHUNK_SIZE / 8)
        return arena_add_chunk(arena, size);
    if (size > arena->remaining) {
        arena->next = arena_add_chunk(arena, ARENA_CHUNK_SIZE);
        arena->remaining = ARENA_CHUNK_SIZE;
    }
    void *memory = arena->next;
    arena->next += size;
    arena->remaining -= size;
    return memory;
}

void *schema_copy(struct schema *schema, const void *bytes, size_t size)
{
    void *copy = schema_allocate(schema, size);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

const char *schema_copy_text(struct schema *schema, const char *text)
{
    return text ? schema_copy(schema, text, strlen(text) + 1) : NULL;
}

static void *add_object(struct schema *schema, GPtrArray *list, size_t size)
{
    void *object = schema_allocate(schema, size);
    g_ptr_array_add(list, object);
    schema->revision++;
    return object;
}

void schema_add_env_text(struct schema *schema, const char *name, const char *text)
{
    struct env_entry *entry = add_object(schema, schema->env, sizeof *entry);
    entry->name = schema_copy_text(schema, name);
    entry->text = schema_copy_text(schema, text);
}

void schema_add_env_number(struct schema *schema, const char *name, int64_t number)
{
    struct env_entry *entry = add_object(schema, schema->env, sizeof *entry);
    entry->name = schema_copy_text(schema, name);
    entry->number = number;
}

struct clock_class *schema_add_clock(struct schema *schema, const char *name, uint64_t frequency_hz)
{
    struct clock_class *clock = add_object(schema, schema->clocks, sizeof *clock);
    clock->name = schema_copy_text(schema, name);
    clock->frequency_hz = frequency_hz;
    return clock;
}

struct stream_class *schema_add_stream_class(struct schema *schema, uint64_t id)
{
    struct stream_class *stream = add_object(schema, schema->stream_classes, sizeof *stream);
    stream->id = id;
    stream->event_classes = g_ptr_array_new();
    return stream;
}

struct event_class *schema_add_event_class(struct schema *schema, struct stream_class *stream,
                                           uint64_t id, const char *name)
{
    struct event_class *event = add_object(schema, stream->event_classes, sizeof *event);
    event->id = id;
    event->name = schema_copy_text(schema, name);
    return event;
}

const struct env_entry *schema_find_env(const struct schema *schema, const char *name)
{
    /* Of two entries with one name, the later counts. */
    for (guint i = schema->env->len; i-- > 0;) {
        const struct env_entry *entry = schema->env->pdata[i];
        if (strcmp(entry->name, name) == 0)
            return entry;
    }
    return NULL;
}

const char *schema_env_text(const struct schema *schema, const char *name)
{
    const struct env_entry *entry = schema_find_env(schema, name);
    return entry ? entry->text : NULL;
}

struct type *schema_new_integer(struct schema *schema, uint32_t size_bits, bool is_signed)
{
    struct type type = {
        .kind = TYPE_INTEGER,
        .alignment_bits = 8,
        .size_bits = size_bits,
        .is_signed = is_signed,
        .display_base = 10,
    };
    return schema_copy(schema, &type, sizeof type);
}

struct type *schema_new_string(struct schema *schema)
{
    struct type type = {.kind = TYPE_STRING, .extent = EXTENT_TERMINATED, .alignment_bits = 8};
    return schema_copy(schema, &type, sizeof type);
}

struct type *schema_new_struct(struct schema *schema, const struct member *members, size_t count)
{
    struct type type = {
        .kind = TYPE_STRUCT,
        .members = schema_copy(schema, members, count * sizeof *members),
        .member_count = count,
    };
    for (size_t i = 0; i < count; i++)
        type.members[i].name = schema_copy_text(schema, members[i].name);
    type.alignment_bits = type_content_alignment(&type);
    return schema_copy(schema, &type, sizeof type);
}

uint64_t type_largest_value(const struct type *integer)
{
    unsigned bits = integer->size_bits - integer->is_signed;
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

uint32_t type_content_alignment(const struct type *type)
{
    uint32_t alignment_bits = 1;
    if (type->kind == TYPE_ARRAY)
        alignment_bits = MAX(alignment_bits, type->element->alignment_bits);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->member_count; i++)
        alignment_bits = MAX(alignment_bits, type->members[i].type->alignment_bits);
    return alignment_bits;
}

const struct member *type_find_member(const struct type *type, const char *name)
{
    for (size_t i = 0; i < type->member_count; i++) {
        if (type->members[i].name && strcmp(type->members[i].name, name) == 0)
            return &type->members[i];
    }
    return NULL;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *first = a, *second = b;
    return (first->lower > second->lower) - (first->lower < second->lower);
}

bool variant_options_overlap(const struct type *variant, bool is_signed)
{
    /* Flipping the top bit puts signed numbers in unsigned order. */
    uint64_t flip = (uint64_t)is_signed << 63;
    struct owned_range {
        struct range range;
        size_t option;
    };
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct owned_range));
    for (size_t i = 0; i < variant->member_count; i++) {
        const struct range_set *set = &variant->members[i].selected_by;
        for (size_t j = 0; j < set->count; j++) {
            struct owned_range entry = {{set->ranges[j].lower ^ flip, set->ranges[j].upper ^ flip},
                                        i};
            g_array_append_val(all, entry);
        }
    }
    g_array_sort(all, compare_ranges);
    const struct owned_range *furthest = NULL;
    for (guint i = 0; i < all->len; i++) {
        const struct owned_range *entry = &g_array_index(all, struct owned_range, i);
        if (furthest && entry->range.lower <= furthest->range.upper &&
            entry->option != furthest->option)
            return true;
        if (!furthest || entry->range.upper > furthest->range.upper)
            furthest = entry;
    }
    return false;
}

void clock_normalize_offset(struct clock_class *clock)
{
    uint64_t seconds = clock->offset_cycles / clock->frequency_hz;
    clock->offset_s = (int64_t)((uint64_t)clock->offset_s + seconds);
    clock->offset_cycles %= clock->frequency_hz;
}
