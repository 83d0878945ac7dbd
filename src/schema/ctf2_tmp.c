#include "base/error.h"
#include "schema/ctf2.h"

struct schema *ctf2_parse(const char *name, const char *text G_GNUC_UNUSED,
                          size_t size G_GNUC_UNUSED, GError **error)
{
    error_set(error, ERROR_UNSUPPORTED, "%s: cannot read CTF 2", name);
    return NULL;
}

char *ctf2_format(const struct schema *schema G_GNUC_UNUSED, GError **error)
{
    error_set(error, ERROR_UNSUPPORTED, "cannot write CTF 2");
    return NULL;
}
