/* How the TSDL writer names fields, and refers to them. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_SPELLING_H
#define CONTRAIL_CTF_SCHEMA_TSDL_SPELLING_H

#include "ctf/schema/tsdl/writer.h"

/* Refuses a construct, naming the field that the writer is at. */
void tsdl_refuse_field(struct tsdl_writer *writer, const char *construct);

/* Appends the identifier of the struct member that the writer is at. */
void tsdl_write_member_name(struct tsdl_writer *writer, GString *out);

/* Appends the identifier of the option that the writer is at, which is a label of the selector. */
void tsdl_write_option_name(struct tsdl_writer *writer, GString *out, const struct type *selector);

/* Appends a reference to a field and returns its type, or NULL after a refusal. */
const struct type *tsdl_write_location(struct tsdl_writer *writer, GString *out,
                                       const struct location *location);

#endif
