#include "ctf/schema/words.h"

const struct ctf2_class ctf2_classes[] = {
    {"fixed-length-unsigned-integer", TYPE_INTEGER, .extent = EXTENT_FIXED},
    {"fixed-length-signed-integer", TYPE_INTEGER, .extent = EXTENT_FIXED, .is_signed = true},
    {"variable-length-unsigned-integer", TYPE_INTEGER, .extent = EXTENT_TERMINATED},
    {"variable-length-signed-integer", TYPE_INTEGER, .extent = EXTENT_TERMINATED,
     .is_signed = true},
    {"fixed-length-boolean", TYPE_BOOLEAN, .extent = EXTENT_FIXED},
    {"fixed-length-bit-array", TYPE_BIT_ARRAY, .extent = EXTENT_FIXED},
    {"fixed-length-bit-map", TYPE_BIT_ARRAY, .extent = EXTENT_FIXED, .has_flags = true},
    {"fixed-length-floating-point-number", TYPE_FLOAT, .extent = EXTENT_FIXED},
    {"null-terminated-string", TYPE_STRING, .extent = EXTENT_TERMINATED},
    {"static-length-string", TYPE_STRING, .extent = EXTENT_FIXED},
    {"dynamic-length-string", TYPE_STRING, .extent = EXTENT_LOCATED},
    {"static-length-blob", TYPE_BLOB, .extent = EXTENT_FIXED},
    {"dynamic-length-blob", TYPE_BLOB, .extent = EXTENT_LOCATED},
    {"static-length-array", TYPE_ARRAY, .extent = EXTENT_FIXED},
    {"dynamic-length-array", TYPE_ARRAY, .extent = EXTENT_LOCATED},
    {"structure", TYPE_STRUCT, .extent = EXTENT_FIXED},
    {"optional", TYPE_OPTIONAL, .extent = EXTENT_FIXED},
    {"variant", TYPE_VARIANT, .extent = EXTENT_FIXED},
    {0},
};

const char *const ctf2_encodings[] = {"utf-8",    "utf-16be", "utf-16le",
                                      "utf-32be", "utf-32le", NULL};

const char *const ctf2_log_levels[] = {
    "emergency",      "alert",         "critical",     "error",
    "warning",        "notice",        "info",         "debug:system",
    "debug:program",  "debug:process", "debug:module", "debug:unit",
    "debug:function", "debug:line",    "debug",        NULL,
};

const char *const ctf2_leftover_keys[] = {"namespace", "name",       "uid", "origin",
                                          "accuracy",  "attributes", NULL};

bool ctf2_is_escaped(enum scope scope, const struct type *root, const char *name)
{
    static const char *const spellings[] = {"_vtid", "_vpid", "_procname", "_ip"};
    if (scope != SCOPE_COMMON_CONTEXT && scope != SCOPE_SPECIFIC_CONTEXT)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (g_strcmp0(name, spellings[i] + 1) == 0)
            return !type_find_member(root, spellings[i]);
    }
    return false;
}

json_object *json_parse_text(const char *text)
{
    g_autoptr(json_tokener) tokener = json_tokener_new_ex(CTF2_MAX_JSON_DEPTH);
    return json_tokener_parse_ex(tokener, text, -1);
}
