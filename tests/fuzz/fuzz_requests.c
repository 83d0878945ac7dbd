/*
 * The target's end of the control channel. A line is an action's letter and statements, and is sent
 * as a sealed request; one that starts with a slash is sent as it is. The target works in between.
 */
#include "fuzz.h"
#include "target/target.h"

#include <contrail/wire.h>

static GByteArray *sent;

static void keep_sent(const void *bytes, size_t size)
{
    g_byte_array_append(sent, bytes, (guint)size);
}

static void send_request(const char *line, unsigned id)
{
    unsigned position = *line == CONTRAIL_ACTION_SHOW || *line == CONTRAIL_ACTION_LIST
                            ? (unsigned)strtoul(line + 1, NULL, 10)
                            : 0;
    g_autofree char *body = g_strdup_printf("%08x%08x%cy%s", id, position, *line, line + 1);
    g_autofree char *request = g_strdup_printf("\n" CONTRAIL_REQUEST_PREFIX "%08x%s\n",
                                               contrail_crc(0, body, strlen(body)), body);
    target_receive(request, strlen(request));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) bytes = sent = g_byte_array_new();
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 16);
    target_boot(size % 2, keep_sent);
    for (unsigned i = 0; lines[i]; i++) {
        if (*lines[i] == '/')
            target_receive(lines[i], strlen(lines[i]));
        else if (*lines[i])
            send_request(lines[i], i);
        target_receive("\n", 1);
        target_work();
    }
    send_request("s", UINT_MAX);
    target_work();
    target_finish();
    /* Whatever the maps are, what leaves the target is a sound recording. */
    if (size % 8 < 2)
        g_assert(RUN(print, scratch_write("stream", bytes->data, bytes->len)) == STATUS_DONE);
    return 0;
}
