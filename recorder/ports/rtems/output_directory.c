/* A CTF directory on the target's file system. */
#include "output.h"

#include <errno.h>

static struct contrail_file_directory files;

static bool open_directory(const void *path)
{
    if (contrail_file_directory_init(&files, path))
        return true;
    int error = errno;
    contrail_file_directory_deinit(&files);
    errno = error;
    return false;
}

static bool take_turn(void)
{
    return contrail_directory_drain(&files.directory, OUTPUT_TURN);
}

static bool flush(bool is_last)
{
    return is_last ? contrail_directory_finish(&files.directory)
                   : contrail_directory_flush(&files.directory);
}

static void close_directory(void)
{
    contrail_file_directory_deinit(&files);
}

rtems_status_code contrail_rtems_write_directory(const char *path, rtems_task_priority priority)
{
    static const struct output directory = {"directory", open_directory,  take_turn,
                                            flush,       close_directory, .is_slow = false};
    return contrail_rtems_start_output(&directory, path, priority);
}
