/* What the manual's `contrail control` commands talk to. Its link is standard input and output. */
#include <contrail/files.h>
#include <contrail/maps.h>

#include <poll.h>
#include <unistd.h>

const bool contrail_drains_itself = true;

CONTRAIL_EVENT(sample, "", CONTRAIL_U32(channel), CONTRAIL_U32(value));
CONTRAIL_SPAN(filter_update, "");

int main(int argc, char **argv)
{
    static struct contrail_file_sink link;
    static struct contrail_stream stream;
    static struct contrail_control control;
    bool is_serial = argc > 1 && argv[1][0] == 's';
    contrail_file_sink_init(&link, STDOUT_FILENO);
    contrail_stream_init(&stream, &(struct contrail_stream_config){.sink = &link.sink});
    contrail_control_init(&control, &stream,
                          is_serial ? CONTRAIL_LINK_SERIAL : CONTRAIL_LINK_CONNECTION);
    for (;;) {
        if (poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 10) > 0) {
            char bytes[256];
            ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
            if (size <= 0)
                return 0;
            contrail_control_receive(&control, bytes, (size_t)size);
        }
        contrail_stream_drain(&stream, (struct contrail_budget){0, 0});
    }
}
