/* How the page names things. Each result is a new string. */
#ifndef CONTRAIL_OUTPUT_VIEW_NAMES_H
#define CONTRAIL_OUTPUT_VIEW_NAMES_H

#include "analysis/tables/figures.h"

char *name_cpu(const struct cpu *cpu);
char *name_interrupt(const struct interrupt *interrupt);

/* What tells it from a namesake: its id, and its boot and machine if there are several. */
char *identify_thread(const struct figures *figures, const struct thread *thread);
char *identify_row(const struct row *row, bool has_namesake);

/* With all of that, as in "thread ACS (0x0a010002, boot 2)". The second begins with the subject. */
char *name_thread_fully(const struct figures *figures, const struct thread *thread);
char *name_row_fully(const struct row *row);

/* Counts names, to find those that several things have. It takes over each name. */
GHashTable *namesakes_create(void);
void namesakes_add(GHashTable *namesakes, char *name);
bool namesakes_exist(GHashTable *namesakes, const char *name);

#endif
