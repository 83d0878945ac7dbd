/* The directory that a conversion fills: what may be replaced in it, and when. */
#ifndef CONTRAIL_CTF_DIRECTORY_OUTPUT_DIRECTORY_H
#define CONTRAIL_CTF_DIRECTORY_OUTPUT_DIRECTORY_H

#include "base/auto.h"
#include "base/report.h"

#include <glib.h>
#include <stdbool.h>

#define OUTPUT_CAPTURE_NAME "capture.bin"

/*
 * Creates the directory if need be. Fails if it holds a trace, unless `force` is set. Even then the
 * old files stay until the new are published, which for a live input is at its first packet.
 */
struct output_directory *output_directory_create(const char *path, bool force, bool is_live,
                                                 GError **error);
/* If nothing was published and the capture is not kept, leaves the directory as it was found. */
void output_directory_destroy(struct output_directory *output);
DEFINE_AUTO(output_directory)

/*
 * Before the first trace begins: announces a trace directory or a file under an unusual name, so
 * that what is there is refused or replaced like the rest.
 */
bool output_directory_claim(struct output_directory *output, const char *name, GError **error);

bool output_directory_is_live(const struct output_directory *output);

/*
 * Returns the descriptor or -1. It and the path stay the directory's. An earlier capture is refused
 * or replaced like an earlier trace.
 */
int output_directory_open_capture(struct output_directory *output, char **path, GError **error);

/* After a failure: keeps the capture unless it is empty, and the one before it, and says where. */
void output_directory_keep_capture(struct output_directory *output, struct report *report);

/*
 * Creates the directory of a trace. The first recording lies at the top, until a second begins:
 * then it moves to boot-1/. So ask for the path again each time it is needed.
 */
bool output_directory_begin_trace(struct output_directory *output, unsigned recording,
                                  const char *name, GError **error);
char *output_directory_trace_path(const struct output_directory *output, unsigned recording,
                                  const char *name);
bool output_directory_set_metadata(const struct output_directory *output, unsigned recording,
                                   const char *name, const char *text, GError **error);

/* Traces are hidden until they are published. That replaces the earlier trace, and moves them. */
bool output_directory_is_published(const struct output_directory *output);
bool output_directory_would_replace(const struct output_directory *output);
bool output_directory_publish(struct output_directory *output, GError **error);

/* Publishes, and lets the earlier capture go too. */
bool output_directory_complete(struct output_directory *output, GError **error);

#endif
