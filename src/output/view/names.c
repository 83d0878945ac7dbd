#include "output/view/names.h"

#include "analysis/modules/subjects.h"
#include "analysis/tables/wording.h"

#include <inttypes.h>

char *name_cpu(const struct cpu *cpu)
{
    return cpu->id == CPU_UNKNOWN ? g_strdup("CPU") : g_strdup_printf("CPU %" PRId64, cpu->id);
}

char *name_interrupt(const struct interrupt *interrupt)
{
    g_autofree char *name = describe_interrupt(interrupt);
    return g_strconcat(interrupt->is_soft ? "" : "IRQ ", name, NULL);
}

/* Either may be NULL. */
static char *join(const char *id, const char *origin)
{
    return id ? g_strjoin(", ", id, origin, NULL) : g_strdup(origin);
}

/* A thread with no name is called by its id, which then need not follow. */
char *identify_thread(const struct figures *figures, const struct thread *thread)
{
    g_autofree char *hex = g_strdup_printf("0x%08" PRIx64, (uint64_t)thread->id);
    bool has_name = *thread->name && !g_str_equal(thread->name, hex);
    g_autofree char *id = thread->id > 0 && has_name ? describe_id((uint64_t)thread->id) : NULL;
    g_autofree char *life = thread->id > 0 && thread->life > 1
                                ? g_strdup_printf("%s#%u", id ? id : "", thread->life)
                                : NULL;
    g_autofree char *origin = describe_origin(figures, thread->span->machine, thread->span);
    return join(life ? life : id, origin);
}

char *identify_row(const struct row *row, bool has_namesake)
{
    const struct subject *subject = row->table->subject;
    if (subject == &thread_subject)
        return identify_thread(row->table->figures, row->thread);
    g_autofree char *id = subject->describe_id          ? subject->describe_id(row)
                          : has_namesake && row->has_id ? describe_id(row->id)
                                                        : NULL;
    g_autofree char *origin = describe_origin(row->table->figures, row->machine, row->span);
    return join(g_strcmp0(id, row_label(row)) == 0 ? NULL : id, origin);
}

static char *qualify(const char *name, const char *identity)
{
    return identity ? g_strdup_printf("%s (%s)", name, identity) : g_strdup(name);
}

char *name_thread_fully(const struct figures *figures, const struct thread *thread)
{
    g_autofree char *name = describe_thread(thread);
    g_autofree char *identity = identify_thread(figures, thread);
    return qualify(name, identity);
}

static bool has_namesake(const struct row *row)
{
    const GPtrArray *rows = row->table->rows;
    for (unsigned i = 0; i < rows->len; i++) {
        if (rows->pdata[i] != row && g_str_equal(row_label(rows->pdata[i]), row_label(row)))
            return true;
    }
    return false;
}

char *name_row_fully(const struct row *row)
{
    const struct subject *subject = row->table->subject;
    g_autofree char *name = g_strconcat(subject->name, " ", row_label(row), NULL);
    g_autofree char *identity = identify_row(row, !subject->describe_id && has_namesake(row));
    return qualify(name, identity);
}

GHashTable *namesakes_create(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void namesakes_add(GHashTable *namesakes, char *name)
{
    g_hash_table_insert(namesakes, name, GINT_TO_POINTER(g_hash_table_contains(namesakes, name)));
}

bool namesakes_exist(GHashTable *namesakes, const char *name)
{
    return g_hash_table_lookup(namesakes, name) != NULL;
}
