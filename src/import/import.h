/* Reads any input that is not yet CTF, a step at a time, and pushes it into a packet sink. */
#ifndef CONTRAIL_IMPORT_IMPORT_H
#define CONTRAIL_IMPORT_IMPORT_H

#include "base/report.h"
#include "ctf/packet_sink.h"
#include "import/options.h"
#include "source/source.h"

/*
 * If the path is a directory that needs importing although it is CTF, because the recorder wrote
 * it, gives the file to make the source from. Otherwise NULL.
 */
char *import_find_in_directory(const char *path);

/* Reads gdb://HOST:PORT whole, keeps the bytes and lets the target go, all before it returns. */
struct source *import_fetch_memory(const char *url, const struct source_options *source_options,
                                   const struct import_options *options, struct report *report,
                                   GError **error);

/* Borrows all its arguments. */
struct import *import_create(struct source *source, const struct import_options *options,
                             struct packet_sink *sink, struct report *report);
void import_destroy(struct import *import);
DEFINE_AUTO(import)

/* Takes one block from the source. On a quiet live source it returns within a fraction of a second.
 */
enum import_status import_step(struct import *import, GError **error);

#endif
