/* Writes a CTF directory to the in-memory file system, and prints its files in hexadecimal. */
#include "system.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(number));

static void print_file(const char *name)
{
    FILE *file = fopen(name, "rb");
    uint8_t bytes[64];
    for (size_t size; file && (size = fread(bytes, 1, sizeof bytes, file)) > 0;) {
        printf("test: file name=%s hex=", name);
        for (size_t i = 0; i < size; i++)
            printf("%02x", bytes[i]);
        printf("\n");
    }
}

static void run(void)
{
    assert(contrail_rtems_write_directory("/no/such", 0) == RTEMS_IO_ERROR && errno == ENOENT);
    CHECK(contrail_rtems_write_directory("/trace", CONTRAIL_RTEMS_LOWEST_PRIORITY));
    assert(contrail_rtems_write_directory("/other", 0) == RTEMS_RESOURCE_IN_USE);
    /* More than a ring holds. */
    for (uint32_t number = 0; number < 6000; number++) {
        contrail_record_sample(number);
        if (number % 20 == 0)
            rtems_task_wake_after(1);
    }
    assert(contrail_rtems_finish());

    CHECK(chdir("/trace"));
    DIR *directory = opendir(".");
    for (struct dirent *entry; (entry = readdir(directory));)
        print_file(entry->d_name);
}
