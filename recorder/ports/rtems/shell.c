/* The `contrail` shell command. */
#include "output.h"

#include <contrail/maps.h>
#include <contrail/watch.h>

#include <rtems/shell.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Weak, so that the command is there if the application has a shell, and does not bring one. */
WRAP(rtems_shell_add_cmd_struct);
#pragma weak __real_rtems_shell_add_cmd_struct

static void print_line(void *unused, const char *line)
{
    (void)unused;
    puts(line);
}

static void print_status(void)
{
    const char *output = contrail_rtems_output_name();
    printf("# %s; output: %s\n", contrail_is_paused() ? "paused" : "recording",
           output ? output : "console, when the system ends");
    for (uint32_t cpu = 0; cpu < rtems_scheduler_get_processor_maximum(); cpu++) {
        const struct contrail_ring *ring = &contrail_rings[cpu];
        printf("# CPU %" PRIu32 ": %" PRIu64 " events recorded, %" PRIu64 " sent, %" PRIu32
               " dropped\n",
               cpu, ring->events_before + (ring->packet ? ring->counts.events : 0),
               ring->reader.delivered, ring->counts.dropped_low);
    }
}

static int run(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "flush") == 0)
        return !contrail_rtems_flush();
    if (count == 1 || (count == 2 && strcmp(words[1], "status") == 0)) {
        print_status();
        count = 1;
    }
    char text[CONTRAIL_REQUEST_SIZE] = "";
    for (int i = 1; i < count; i++) {
        if ((i > 1 && strlcat(text, " ", sizeof text) >= sizeof text) ||
            strlcat(text, words[i], sizeof text) >= sizeof text) {
            printf("contrail: a command has at most %zu characters\n", sizeof text - 1);
            return 1;
        }
    }
    return !contrail_maps_command(text, print_line, NULL);
}

/* The shell adds its first commands through this. It ignores one that it already has. */
rtems_shell_cmd_t *__wrap_rtems_shell_add_cmd_struct(rtems_shell_cmd_t *other)
{
    static rtems_shell_cmd_t command = {
        .name = "contrail",
        .usage = "contrail [status]    show the recorder, its enables and its triggers\n"
                 "contrail list        show every event\n"
                 "contrail flush       send what has been recorded\n"
                 "contrail STATEMENTS  change enables and triggers",
        .topic = "rtems",
        .command = run,
    };
    __real_rtems_shell_add_cmd_struct(&command);
    return __real_rtems_shell_add_cmd_struct(other);
}
