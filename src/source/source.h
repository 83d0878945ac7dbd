/* Bytes from a file, standard input, a TCP server or a serial port. */
#ifndef CONTRAIL_SOURCE_SOURCE_H
#define CONTRAIL_SOURCE_SOURCE_H

#include "base/auto.h"
#include "base/report.h"
#include "source/capture_file.h"

#include <signal.h>
#include <stdbool.h>

struct source_options {
    uint64_t limit_bytes;     /* Stop after this much input. 0 for no limit. */
    double connect_timeout_s; /* How long to wait for a target that is still booting. */
    /* Once this is set, by a signal handler say, the input ends. Optional. */
    const volatile sig_atomic_t *stop;
    struct capture_file *capture; /* Optional. Gets each byte before anything else sees it. */
};

#define SOURCE_DEFAULT_CONNECT_TIMEOUT_S 30.0

enum source_status {
    SOURCE_DATA,
    SOURCE_QUIET, /* A live source sent nothing for a while. */
    SOURCE_END,
    SOURCE_STOPPED, /* By the limit or on request, so a record cut short is no damage. */
    SOURCE_FAILED,
};

/* `input` is a path, "-", tcp://HOST[:PORT] or serial://DEVICE?baud=N. */
struct source *source_create(const char *input, const struct source_options *options,
                             struct report *report, GError **error);
/* A target's memory that has been fetched whole. It reads like a file. */
struct source *source_create_for_memory(const char *name, GBytes *memory);
void source_destroy(struct source *source);
DEFINE_AUTO(source)

/* For messages. */
const char *source_name(const struct source *source);

bool source_is_memory(const struct source *source);

/* A live source is anything but a regular file: its bytes cannot be read again. */
bool source_is_live(const struct source *source);
bool source_input_is_live(const char *input);
/* A TCP server, a GDB server or a serial port, which may also be given as a plain path. */
bool source_input_is_link(const char *input);

/* How much has been read, and of how much: 0 if that is not known. */
uint64_t source_offset(const struct source *source);
uint64_t source_size(const struct source *source);

/* After SOURCE_STOPPED: marks the end of the capture, so that reading that stops there too. */
bool source_save_stop(struct source *source, GError **error);

/* The bytes are borrowed until the next read. */
enum source_status source_read(struct source *source, const uint8_t **bytes, size_t *size,
                               GError **error);

#endif
