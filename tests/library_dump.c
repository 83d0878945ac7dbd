/* Writes each event's payload as a line of JSON, through nothing but the public library. */
#include <contrail/reader.h>

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void dump(struct contrail_field field);

static void dump_children(struct contrail_field field, const char *brackets)
{
    putchar(brackets[0]);
    for (size_t i = 0; i < contrail_field_count(field); i++) {
        struct contrail_field child = contrail_field_at(field, i);
        fputs(i > 0 ? "," : "", stdout);
        if (child.name)
            printf("\"%s\":", child.name);
        dump(child.name ? contrail_field_member(field, child.name) : child);
    }
    putchar(brackets[1]);
}

static void dump(struct contrail_field field)
{
    size_t size;
    const char *bytes = contrail_field_bytes(field, &size);
    if (contrail_field_label(field, 0))
        printf("\"%s\"", contrail_field_label(field, 0));
    else if (bytes)
        printf("\"%.*s\"", (int)size, bytes);
    else if (field.kind == CONTRAIL_FIELD_STRUCT || field.kind == CONTRAIL_FIELD_ARRAY)
        dump_children(field, field.kind == CONTRAIL_FIELD_STRUCT ? "{}" : "[]");
    else if (field.kind == CONTRAIL_FIELD_REAL)
        printf("%.17g", contrail_field_real(field));
    else if (field.kind == CONTRAIL_FIELD_SIGNED)
        printf("%" PRId64, contrail_field_signed(field));
    else if (field.kind == CONTRAIL_FIELD_NONE)
        fputs("null", stdout);
    else
        printf("%" PRIu64, contrail_field_unsigned(field));
}

static void show_message(void *stream, bool is_damage, const char *text)
{
    fprintf(stream, "%s: %s\n", is_damage ? "damage" : "warning", text);
}

int main(int argc, char **argv)
{
    struct contrail_reader *reader =
        argc == 2 ? contrail_reader_open(argv[1], show_message, stderr, NULL) : NULL;
    /* As a daemon does. */
    if (!reader || chdir("/") != 0)
        return 1;
    struct contrail_error *error = NULL;
    for (const struct contrail_event *event; (event = contrail_reader_next(reader, &error));) {
        printf("[%" PRIu64 ",", contrail_reader_lost_events(reader));
        dump(contrail_event_field(event, "no such field"));
        putchar(',');
        dump(contrail_event_scope(event, CONTRAIL_SCOPE_PAYLOAD));
        puts("]");
    }
    contrail_reader_close(reader);
    if (!error)
        return 0;
    fprintf(stderr, "error: %s\n", contrail_error_message(error));
    contrail_error_destroy(error);
    return 1;
}
