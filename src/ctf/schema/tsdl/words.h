/* How TSDL spells identifiers, strings and other values. */
#ifndef CONTRAIL_CTF_SCHEMA_TSDL_WORDS_H
#define CONTRAIL_CTF_SCHEMA_TSDL_WORDS_H

#include <glib.h>
#include <stdbool.h>

/* In the JSON of an attribute, {"identifier": "a.b"} stands for a bare path. */
#define TSDL_IDENTIFIER_KEY "identifier"

bool tsdl_is_keyword(const char *word);
/* Letters, digits and underscores only. */
bool tsdl_is_word(const char *text);
/* Identifiers joined by dots. */
bool tsdl_is_path(const char *text);

/* Quotes text so that it is safe in a comment too. */
void tsdl_append_string(GString *out, const char *text);
void tsdl_append_json(GString *out, const char *json);

#endif
