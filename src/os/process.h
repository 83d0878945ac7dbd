/* The running program: its signals, where it lies, and what it loads and starts. */
#ifndef CONTRAIL_OS_PROCESS_H
#define CONTRAIL_OS_PROCESS_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

/* From now on, the first Ctrl-C, SIGTERM or SIGHUP only leaves its number in what this returns. */
const volatile sig_atomic_t *process_catch_interrupt(void);

/* While they are deferred, those signals and Ctrl-Z wait, however often they come. */
void process_defer_interrupts(bool defers);
bool process_has_deferred_interrupt(void);

/* From now on, a closed pipe or a file size limit fails a write and does not end the process. */
void process_survive_failed_writes(void);

unsigned process_id(void);
char *process_program_directory(GError **error);

/* Runs a program in place of this one, and returns only on failure. */
bool process_become(const char *program, char **argv, GError **error);

/* Sets `*address` to NULL if the plugin lacks the symbol. The plugin stays loaded. */
bool process_load_plugin(const char *path, const char *symbol, const void **address,
                         GError **error);

/* In one of the system's libraries, which stays loaded. */
bool process_find_symbol(const char *library, const char *symbol, void **address, GError **error);

/* Returns whether one started. It outlives this process. */
bool process_start_browser(const char *url);

/* 128 bits that nobody can guess, in hexadecimal. */
char *process_make_secret(GError **error);

#endif
