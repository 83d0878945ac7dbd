/* Arguments and results of traced calls that are ids of kernel objects. Each gains a name. */
#ifndef CONTRAIL_IMPORT_RECORDER_TRANSLATE_OBJECT_FIELDS_H
#define CONTRAIL_IMPORT_RECORDER_TRANSLATE_OBJECT_FIELDS_H

#include "import/recorder/translate/names.h"

/* Returns NULL if the payload has none. Otherwise the result lasts as long as the schema. */
struct object_fields *object_fields_find(const struct type *payload, struct schema *schema);

/* The payload, followed by a string FIELD_name for each, which its format shows in FIELD's place.
 */
struct type *object_fields_payload(const struct object_fields *fields);

/* Fills `out` with the record's fields, which must fit the payload, and then the names. */
void object_fields_add_names(const struct object_fields *fields, struct names *names,
                             const uint8_t *bytes, size_t size, bool big_endian, GByteArray *out);

#endif
