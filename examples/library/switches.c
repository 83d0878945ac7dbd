/*
 * Lists the thread switches of a trace or a recording.
 *
 *     cc switches.c $(pkg-config --cflags --libs contrail) -o switches
 */
#include <contrail/reader.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_switch(const struct contrail_event *event)
{
    size_t length;
    const char *name = contrail_field_bytes(contrail_event_field(event, "next_comm"), &length);
    printf("%" PRId64 " ns: CPU %" PRId64 " runs %" PRId64 " (%.*s)\n",
           contrail_event_time_ns(event), contrail_event_cpu(event),
           contrail_field_signed(contrail_event_field(event, "next_tid")), (int)length,
           name ? name : "");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("Usage: switches INPUT\n", stderr);
        return 2;
    }
    struct contrail_error *error = NULL;
    struct contrail_reader *reader = contrail_reader_open(argv[1], NULL, NULL, &error);
    for (const struct contrail_event *event;
         reader && (event = contrail_reader_next(reader, &error));) {
        if (strcmp(contrail_event_name(event), "sched_switch") == 0)
            print_switch(event);
    }
    int status = error ? 1 : contrail_reader_damage_count(reader) > 0 ? 3 : 0;
    if (error)
        fprintf(stderr, "%s\n", contrail_error_message(error));
    contrail_error_destroy(error);
    contrail_reader_close(reader);
    return status;
}
