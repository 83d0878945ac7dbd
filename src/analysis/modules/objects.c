#include "analysis/modules/objects.h"

#include <inttypes.h>

void objects_init(struct kernel_objects *self)
{
    self->by_id_and_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self->known = g_ptr_array_new();
}

void objects_deinit(struct analysis *analysis)
{
    struct kernel_objects *self = (struct kernel_objects *)analysis;
    id_map_clear(&self->latest);
    g_clear_pointer(&self->by_id_and_name, g_hash_table_unref);
    g_clear_pointer(&self->known, g_ptr_array_unref);
}

void objects_deinit_part(G_GNUC_UNUSED struct analysis *analysis, void *part)
{
    g_free(((struct kernel_object *)part)->name);
}

void objects_begin_recording(struct observer *observer,
                             G_GNUC_UNUSED const struct recording_span *span)
{
    struct kernel_objects *self = (struct kernel_objects *)observer;
    id_map_clear(&self->latest);
    g_hash_table_remove_all(self->by_id_and_name);
    g_ptr_array_set_size(self->known, 0);
    self->first_gap_ns = NO_TIME;
    self->first_row = self->analysis.table->all_rows->len;
}

void objects_begin_gap(struct observer *observer, const struct gap *gap)
{
    struct kernel_objects *self = (struct kernel_objects *)observer;
    if (gap->name || !(gap->aspects & OF_ASPECT(OBJECTS)))
        return;
    if (self->first_gap_ns == NO_TIME)
        self->first_gap_ns = gap->begin_ns;
    for (unsigned i = 0; i < self->known->len; i++) {
        struct kernel_object *object = self->known->pdata[i];
        object->doubt_ns = gap->begin_ns;
        object->is_listed = false;
        self->forget(self, object, gap->begin_ns);
    }
    g_ptr_array_set_size(self->known, 0);
}

void objects_mark_known(struct kernel_objects *self, struct kernel_object *object)
{
    if (!object->is_listed)
        g_ptr_array_add(self->known, object);
    object->is_listed = true;
    object->doubt_ns = NO_TIME;
}

static struct kernel_object *add_object(struct kernel_objects *self, uint64_t id, char *name)
{
    const struct recording_span *span = current_span(&self->analysis);
    struct row *row = table_add_row(self->analysis.table, NULL, span->machine, span);
    struct kernel_object *object = row_part(&self->analysis, row);
    *object = (struct kernel_object){row, id, name, self->first_gap_ns, false};
    row->entity = object;
    if (object->doubt_ns == NO_TIME)
        objects_mark_known(self, object);
    return object;
}

void *objects_find(struct kernel_objects *self, uint64_t id, const char *name, size_t length)
{
    struct kernel_object *object = id_map_find(&self->latest, id);
    if (G_LIKELY(object) && (length == 0 || (strlen(object->name) == length &&
                                             memcmp(object->name, name, length) == 0)))
        return object;
    g_autofree char *text = g_strndup(length > 0 ? name : "", length);
    char *key = g_strdup_printf("%" PRIx64 " %s", id, text);
    if (object && !*object->name) {
        g_free(object->name);
        object->name = g_steal_pointer(&text);
    } else {
        object = g_hash_table_lookup(self->by_id_and_name, key)
                     ?: add_object(self, id, g_steal_pointer(&text));
    }
    g_hash_table_insert(self->by_id_and_name, key, object);
    id_map_set(&self->latest, id, object);
    return object;
}

void *objects_find_in_event(struct kernel_objects *self, const struct kernel_event *event,
                            unsigned id_field, unsigned name_field)
{
    const struct value *name = kernel_event_value(event, name_field);
    if (G_UNLIKELY(binding_has(event->binding, CONTEXT_VPID))) {
        uint64_t address = kernel_event_value(event, id_field)->u;
        char text[48];
        g_snprintf(text, sizeof text, "%" PRId64 ":0x%" PRIx64,
                   kernel_event_value(event, CONTEXT_VPID)->i, address);
        return objects_find(self, address, text, strlen(text));
    }
    return objects_find(self, kernel_event_value(event, id_field)->u, name->text, name->length);
}

void objects_visit(struct kernel_objects *self,
                   void (*visit)(struct kernel_objects *self, struct kernel_object *object))
{
    const GPtrArray *rows = self->analysis.table->all_rows;
    for (unsigned i = self->first_row; i < rows->len; i++)
        visit(self, row_part(&self->analysis, rows->pdata[i]));
}

void objects_allow_unseen(const struct analysis *analysis, struct distribution **cell,
                          int64_t begin_ns, int64_t end_ns, const char *cause)
{
    const struct recording_span *span = current_span(analysis);
    if (span->is_chosen && end_ns > span->chosen_begin_ns)
        allow_unseen(cell, gap_set_longest_between(&span->gaps[ASPECT_OBJECTS], begin_ns, end_ns),
                     !cause && objects_clear_ns(span) <= span->chosen_begin_ns, cause);
}

void objects_identify(struct row *row)
{
    const struct kernel_object *object = row->entity;
    row_set_name(row, g_strdup(object->name),
                 *object->name ? NULL : g_strdup_printf("0x%08" PRIx64, object->id));
    row->has_id = true;
    row->id = object->id;
}
