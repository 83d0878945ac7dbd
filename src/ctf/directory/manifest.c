#include "ctf/directory/manifest.h"

#include <inttypes.h>

void manifest_add(struct schema *schema, const GArray *sizes)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < sizes->len; i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? "," : "", g_array_index(sizes, uint64_t, i));
    schema_add_env_text(schema, MANIFEST_SIZES, text->str);
}

/* Babeltrace copies the env into traces of its own, which have other packets. */
static bool has_our_packets(const struct schema *schema)
{
    const struct type *header = schema->packet_header;
    return header && header->member_count == 3 && header->members[2].type->size_bits == 32;
}

static void check_file(const char *path, uint64_t written, manifest_measure *measure, void *context,
                       struct report *report)
{
    uint64_t size;
    if (!measure(context, path, &size))
        report_add(report, REPORT_DAMAGE, "%s is missing", path);
    else if (size < written)
        report_add(report, REPORT_DAMAGE,
                   "%s has %" PRIu64 " of the %" PRIu64 " bytes that were written", path, size,
                   written);
}

void manifest_check(const struct schema *schema, const char *directory, manifest_measure *measure,
                    void *context, struct report *report)
{
    uint64_t damage_count = report->damage_count;
    if (schema_find_env(schema, MANIFEST_DAMAGE))
        report_add(report, REPORT_DAMAGE,
                   "%s was converted from a trace that lacked some of its files", directory);
    const char *text = has_our_packets(schema) ? schema_env_text(schema, MANIFEST_SIZES) : NULL;
    for (unsigned stream = 0; text && g_ascii_isdigit(*text); stream++) {
        char *end;
        uint64_t written = g_ascii_strtoull(text, &end, 10);
        g_autofree char *path = g_strdup_printf("%s/stream_%u", directory, stream);
        if (written > 0)
            check_file(path, written, measure, context, report);
        text = *end == ',' ? end + 1 : NULL;
    }
    report->has_unplaced_damage |= report->damage_count > damage_count;
}
