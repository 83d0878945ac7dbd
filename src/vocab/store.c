#include "vocab/store.h"

void thread_label_set(struct thread_label *label, int32_t tid, const char *name)
{
    *label = (struct thread_label){.tid = tid};
    g_strlcpy(label->name, name, sizeof label->name);
    for (const char *bad; !g_utf8_validate(label->name, -1, &bad);)
        label->name[bad - label->name] = '?';
    /* Not empty: Babeltrace 2.0 prints the field's previous value for an empty string. */
    if (!*g_strchomp(label->name))
        g_snprintf(label->name, sizeof label->name, tid == TID_UNKNOWN ? "unknown" : "0x%08x", tid);
    label->name_size = (uint32_t)strlen(label->name) + 1;
}
