#include "schema/metadata.h"

#include "base/error.h"
#include "schema/tsdl.h"

char *metadata_format(const struct schema *schema, enum ctf_version version, GError **error)
{
    if (version == CTF_2) {
        error_set(error, ERROR_UNSUPPORTED, "cannot write CTF 2");
        return NULL;
    }
    return tsdl_format(schema, version, error);
}
