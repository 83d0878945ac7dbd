/* Runs a script in RTEMS's shell. */
#define CONFIGURE_SHELL_COMMANDS_INIT
#define CONFIGURE_SHELL_COMMAND_ECHO
#include <rtems/shellconfig.h>

#include "system.h"

CONTRAIL_EVENT(step, "", CONTRAIL_U32(number));

static void type(const char *command)
{
    FILE *script = fopen("/script", "w");
    fprintf(script, "%s\n", command);
    CHECK(fclose(script));
    printf("$ %s\n", command);
    fflush(stdout);
    rtems_shell_script("SHLL", 32 * 1024, 4, "/script", "stdout", false, true, false);
}

static void run(void)
{
    rtems_shell_init_environment();
    type("contrail");
    contrail_record_step(1);
    type("contrail disable step");
    contrail_record_step(2);
    type("contrail enable no_such_event");
    type("contrail \"enable step; freeze on step if number == 4 after 0\"");
    for (uint32_t number = 3; number < 7; number++)
        contrail_record_step(number);
    type("contrail status");
}
