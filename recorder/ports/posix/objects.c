/* What the dynamic loader knows of the program and its libraries. */
#define _GNU_SOURCE 1
#include "posix.h"

#include <contrail/scheduler.h>

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* What has been recorded, for forked children: they cannot safely ask the loader again. */
static struct object {
    struct object *next;
    uint64_t base;
    uint64_t size;
    char path[];
} * objects;

static bool is_repetition_due;

static void search_notes(const uint8_t *notes, size_t size, struct contrail_config *config)
{
    for (const uint8_t *end = notes + size; notes + sizeof(ElfW(Nhdr)) <= end;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(const void *)notes;
        const uint8_t *content = (const uint8_t *)(note + 1) + (note->n_namesz + 3) / 4 * 4;
        if (note->n_type == NT_GNU_BUILD_ID && strcmp((const char *)(note + 1), "GNU") == 0) {
            config->build_id = content;
            config->build_id_size = note->n_descsz;
        }
        notes = content + (note->n_descsz + 3) / 4 * 4;
    }
}

static int search_program(struct dl_phdr_info *object, size_t size, void *config)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            search_notes((const uint8_t *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                         config);
    }
    return 1; /* The program comes first. */
}

void contrail_posix_find_build_id(struct contrail_config *config)
{
    dl_iterate_phdr(search_program, config);
}

static void remember(uint64_t base, uint64_t size, const char *path)
{
    struct object **link = &objects;
    for (; *link; link = &(*link)->next)
        if ((*link)->base == base && strcmp((*link)->path, path) == 0)
            return;
    size_t path_size = strlen(path) + 1;
    struct object *object = malloc(sizeof *object + path_size);
    if (!object)
        return;
    *object = (struct object){.base = base, .size = size};
    memcpy(object->path, path, path_size);
    /* Pairs with contrail_posix_repeat_objects(). */
    CONTRAIL_STORE(*link, object, RELEASE);
}

static int record_object(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    uint64_t end = 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            end = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    char path[PATH_MAX];
    if (realpath(object->dlpi_name[0] ? object->dlpi_name : "/proc/self/exe", path)) {
        contrail_object_load(object->dlpi_addr, end, path);
        remember(object->dlpi_addr, end, path);
    }
    return 0;
}

void contrail_posix_record_objects(void)
{
    const struct contrail_event *event;
    for (uint32_t id = 1; (event = contrail_event_by_id(id)); id++) {
        if (event->kind == CONTRAIL_KIND_FUNCTION_ENTRY) {
            dl_iterate_phdr(record_object, NULL);
            return;
        }
    }
}

void contrail_posix_objects_reset_after_fork(void)
{
    is_repetition_due = true;
}

void contrail_posix_repeat_objects(struct contrail_ring *ring)
{
    if (!__atomic_exchange_n(&is_repetition_due, false, __ATOMIC_RELAXED))
        return;
    uint32_t id = contrail_event_id(&contrail_event_object_load);
    for (const struct object *object = CONTRAIL_LOAD(objects, ACQUIRE); object;
         object = CONTRAIL_LOAD(object->next, ACQUIRE)) {
        const struct contrail_piece pieces[] = {
            {&object->base, sizeof object->base, CONTRAIL_PIECE_VALUE},
            {&object->size, sizeof object->size, CONTRAIL_PIECE_VALUE},
            {object->path, CONTRAIL_MAX_STRING, CONTRAIL_PIECE_STRING},
        };
        contrail_ring_write(ring, id, contrail_port_counter(), pieces,
                            sizeof pieces / sizeof *pieces);
    }
}
