/* Visits every payload field of an input through libcontrail, and finds one by its name. */
#include <contrail/reader.h>

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct contrail_error *error = NULL;
    struct contrail_reader *reader = contrail_reader_open(argv[argc - 1], NULL, NULL, &error);
    uint64_t sum = 0;
    for (const struct contrail_event *event;
         reader && (event = contrail_reader_next(reader, &error));) {
        struct contrail_field payload = contrail_event_scope(event, CONTRAIL_SCOPE_PAYLOAD);
        for (size_t i = 0, count = contrail_field_count(payload); i < count; i++)
            sum += contrail_field_unsigned(contrail_field_at(payload, i));
        sum += contrail_field_unsigned(contrail_event_field(event, "next_tid"));
    }
    contrail_reader_close(reader);
    printf("%" PRIu64 "\n", sum);
    if (error)
        fprintf(stderr, "%s\n", contrail_error_message(error));
    return error != NULL;
}
