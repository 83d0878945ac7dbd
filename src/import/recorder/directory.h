/*
 * A CTF directory that the target wrote. Any reader opens it, but its events are the recorder's
 * own, so we translate them like a stream's.
 */
#ifndef CONTRAIL_IMPORT_RECORDER_DIRECTORY_H
#define CONTRAIL_IMPORT_RECORDER_DIRECTORY_H

#include "import/context.h"

/* Takes such a directory or its metadata file, and gives the latter's path. Otherwise NULL. */
char *recorder_directory_find_metadata(const char *path);
bool recorder_directory_recognises(const uint8_t *metadata, size_t size);

struct recorder_directory *recorder_directory_create(struct import_context *context,
                                                     const char *metadata_path);
void recorder_directory_destroy(struct recorder_directory *directory);

enum import_status recorder_directory_step(struct recorder_directory *directory, GError **error);

#endif
