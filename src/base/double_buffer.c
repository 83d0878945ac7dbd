#include "base/double_buffer.h"

#include "base/pipeline.h"

void double_buffer_init(struct double_buffer *buffer, void (*take)(void *outgoing, void *context),
                        void *context)
{
    *buffer = (struct double_buffer){.pipeline = pipeline_create(take, context, 1)};
}

void double_buffer_deinit(struct double_buffer *buffer)
{
    double_buffer_wait(buffer);
    pipeline_destroy(buffer->pipeline);
    g_free(buffer->newest.start);
    g_free(buffer->outgoing.start);
}

void double_buffer_send(struct double_buffer *buffer)
{
    double_buffer_wait(buffer);
    struct text_buffer spare = buffer->outgoing;
    buffer->outgoing = buffer->newest;
    buffer->sent_size += text_buffer_size(&buffer->outgoing);
    buffer->newest = (struct text_buffer){spare.start, spare.start, spare.end};
    pipeline_give(buffer->pipeline, &buffer->outgoing);
}

void double_buffer_wait(struct double_buffer *buffer)
{
    pipeline_take_back(buffer->pipeline, 0);
}

void double_buffer_flush(struct double_buffer *buffer)
{
    if (text_buffer_size(&buffer->newest) > 0)
        double_buffer_send(buffer);
    double_buffer_wait(buffer);
}
