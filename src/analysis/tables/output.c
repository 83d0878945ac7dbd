#include "analysis/tables/output.h"

#include "base/error.h"
#include "base/escape.h"
#include "os/file.h"

#define DRAIN_SIZE (64 * 1024)

static void write_out(struct output *output)
{
    struct text_buffer *text = &output->text;
    if (!output->error_number && !file_write_all(output->fd, text->start, text_buffer_size(text)))
        output->error_number = errno;
    text->at = text->start;
}

void output_drain(struct output *output)
{
    if (output->fd != OUTPUT_KEEP && text_buffer_size(&output->text) >= DRAIN_SIZE)
        write_out(output);
}

bool output_finish(struct output *output, GError **error)
{
    write_out(output);
    g_free(output->text.start);
    output->text = (struct text_buffer){0};
    errno = output->error_number;
    return errno == 0 || errno == EPIPE || error_set_errno(error, "cannot write the output");
}

char *output_take_text(struct output *output)
{
    text_buffer_append(&output->text, "", 1);
    return output->text.start;
}

void output_line(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    escape_add(&output->text, g_strchomp(line), ESCAPE_CONTROLS);
    text_buffer_add(&output->text, "\n");
    output_drain(output);
}
