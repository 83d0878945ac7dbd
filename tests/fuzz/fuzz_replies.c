/*
 * `contrail control`, on a link that is played from the input: a script, a null byte, and replies.
 * A reply is a byte that gives half its size, and then all that follows its id.
 */
#include "fuzz.h"

#include "os/link.h"

#include <contrail/wire.h>
#include <sys/socket.h>
#include <unistd.h>

INTERPOSE(link_open);
INTERPOSE(link_write);

static const uint8_t *next, *end;
static int target;

int __wrap_link_open(G_GNUC_UNUSED const char *url, G_GNUC_UNUSED double wait_s,
                     G_GNUC_UNUSED const volatile sig_atomic_t *stop,
                     G_GNUC_UNUSED struct report *report, G_GNUC_UNUSED GError **error)
{
    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    target = ends[1];
    return ends[0];
}

void __wrap_link_write(G_GNUC_UNUSED int fd, const void *request, G_GNUC_UNUSED size_t size)
{
    /* With no whole reply the host would wait. */
    size_t length = next < end ? sizeof(struct contrail_reply) + 2 * (size_t)*next++ : 0;
    size_t given = length - sizeof(uint32_t);
    if (length == 0 || given > (size_t)(end - next)) {
        shutdown(target, SHUT_WR);
        return;
    }

    const char *line = strstr(request, CONTRAIL_REQUEST_PREFIX);
    g_autofree char *digits = g_strndup(line + CONTRAIL_REQUEST_ID_AT, 8);
    uint8_t frame[1024] = CONTRAIL_FRAME_MAGIC;
    uint8_t *content = frame + CONTRAIL_FRAME_HEADER_SIZE;
    frame[CONTRAIL_FRAME_VERSION_AT] = CONTRAIL_WIRE_VERSION;
    frame[CONTRAIL_FRAME_TYPE_AT] = CONTRAIL_FRAME_REPLY;
    set_frame_size(frame, length);
    memcpy(store_le32(content, (uint32_t)strtoul(digits, NULL, 16)), next, given);
    next += given;
    g_assert(write(target, frame, seal_frame(frame)) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t script_size = strnlen((const char *)data, size);
    next = data + MIN(script_size + 1, size);
    end = data + size;
    target = -1;
    g_autofree char *url = g_strconcat("serial://", scratch_write("device", "", 0), NULL);
    command_control((char *[]){"control", url, "--no-save", "-f",
                               (char *)scratch_write("script", data, script_size), NULL});
    if (target >= 0)
        close(target);
    return 0;
}
