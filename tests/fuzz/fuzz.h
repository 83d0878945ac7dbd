/* What the harnesses share. test_fuzz.py says which seeds and words each is given. */
#ifndef CONTRAIL_TESTS_FUZZ_H
#define CONTRAIL_TESTS_FUZZ_H

#include "base/bytes.h"
#include "cli/commands.h"

/* libFuzzer's interface, for which it has no C header. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void set_frame_size(uint8_t *frame, size_t content_size);
/* Gives a frame the checksums that its bytes call for. Returns its whole size. */
size_t seal_frame(uint8_t *frame);

/* Declares the two names that the linker's --wrap gives a function. */
#define INTERPOSE(name) __typeof__(name) __real_##name, __wrap_##name

/* Paths in a directory that goes when the process ends. They are borrowed. */
const char *scratch_path(const char *name);
const char *scratch_write(const char *name, const void *bytes, size_t size);
void scratch_remove(const char *name);

/* RUN(print, path, "--format=csv") is `contrail print ...`, and gives its status. */
#define RUN(command, ...) run_command(command_##command, (const char *[]){#command, __VA_ARGS__, 0})
enum exit_status run_command(enum exit_status (*command)(char **argv), const char **argv);

/* Prints the input and, unless it is refused, gives it to the one more command that `pick` picks.
 */
void consume(const char *path, size_t pick);
/* The first few picks convert it to each version of CTF, and slice it. */
#define PICK_CONVERSION(pick) ((pick) % 4)

/* The same for bytes in a file. Some come through a pipe instead, as live input. */
void consume_bytes(const uint8_t *data, size_t size, size_t pick);

/*
 * A trace directory as one input: the metadata, and before each stream file this line. The files
 * are named as the recorder names them. Returns the directory's path.
 */
#define TRACE_SEPARATOR "\n--stream--\n"
const char *scratch_write_trace(const uint8_t *data, size_t size);
size_t trace_metadata_size(const uint8_t *data, size_t size);

/* A short recording with every kind of field. */
#define SAMPLE (FIXTURES "/recorder/version-1/stream.bin")

#endif
