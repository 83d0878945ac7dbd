/* The probe is another master on the bus, so these need real barriers even on one CPU. */
#include <contrail/rtt.h>

#define MIN_UP_SIZE 2

/* Probes search RAM for the id, and must not find this constant in a program that runs there. */
static const volatile char reversed_id[] = "TTR REGGES";
#define ID_LENGTH (sizeof reversed_id - 1)

static char id_at(size_t index)
{
    return (char)(index < ID_LENGTH ? reversed_id[ID_LENGTH - 1 - index] : 0);
}

static bool has_id(const struct contrail_rtt_header *header)
{
    for (size_t i = 0; i < ID_LENGTH; i++)
        if (header->id[i] != id_at(i))
            return false;
    return true;
}

static uint32_t step(const struct contrail_rtt_buffer *buffer, uint32_t offset)
{
    return offset + 1 < buffer->size ? offset + 1 : 0;
}

static size_t write_up(struct contrail_sink *sink, const void *bytes, size_t size)
{
    const struct contrail_rtt *rtt =
        (const void *)((const char *)sink - offsetof(struct contrail_rtt, sink));
    struct contrail_rtt_buffer *up = rtt->up;
    /* These two pair with the probe, which reads our offset, then the bytes, then sets its own. */
    uint32_t read_at = __atomic_load_n(&up->read_at, __ATOMIC_ACQUIRE);
    uint32_t at = up->write_at;
    size_t count = 0;
    for (uint32_t next; count < size && (next = step(up, at)) != read_at; at = next)
        up->bytes[at] = ((const uint8_t *)bytes)[count++];
    __atomic_store_n(&up->write_at, at, __ATOMIC_RELEASE);
    return count;
}

size_t contrail_rtt_read(struct contrail_rtt *rtt, void *bytes, size_t size)
{
    struct contrail_rtt_buffer *down = rtt->down;
    if (!down)
        return 0;
    /* These two pair with the probe, which reads our offset, then writes the bytes and its own. */
    uint32_t write_at = __atomic_load_n(&down->write_at, __ATOMIC_ACQUIRE);
    uint32_t at = down->read_at;
    size_t count = 0;
    for (; count < size && at != write_at && write_at < down->size; at = step(down, at))
        ((uint8_t *)bytes)[count++] = down->bytes[at];
    __atomic_store_n(&down->read_at, at, __ATOMIC_RELEASE);
    return count;
}

static struct contrail_rtt_buffer *open_buffer(struct contrail_rtt_buffer *buffer, void *bytes,
                                               uint32_t size)
{
    buffer->name = "Contrail";
    buffer->bytes = bytes;
    buffer->write_at = buffer->read_at = buffer->flags = 0;
    /* A probe takes a buffer with a size to be ready. */
    __atomic_store_n(&buffer->size, size, __ATOMIC_RELEASE);
    return bytes ? buffer : NULL;
}

static bool join_block(struct contrail_rtt *rtt, const struct contrail_rtt_config *config)
{
    struct contrail_rtt_header *header = config->block;
    if (!has_id(header) || config->channel >= header->up_count ||
        (config->down && config->channel >= header->down_count))
        return false;
    struct contrail_rtt_buffer *up = (struct contrail_rtt_buffer *)(header + 1) + config->channel;
    if (up->bytes || (config->down && up[header->up_count].bytes))
        return false;
    rtt->up = open_buffer(up, config->up, config->up_size);
    rtt->down =
        config->down ? open_buffer(up + header->up_count, config->down, config->down_size) : NULL;
    return true;
}

static bool make_block(struct contrail_rtt *rtt, const struct contrail_rtt_config *config)
{
    if (config->channel != 0)
        return false;
    rtt->header.up_count = rtt->header.down_count = 1;
    rtt->up = open_buffer(&rtt->buffers[0], config->up, config->up_size);
    rtt->down = open_buffer(&rtt->buffers[1], config->down, config->down ? config->down_size : 0);
    /* Last, so that a probe finds the block only once it is whole. */
    for (size_t i = sizeof rtt->header.id; i-- > 0;)
        __atomic_store_n(&rtt->header.id[i], id_at(i), __ATOMIC_RELEASE);
    return true;
}

bool contrail_rtt_init(struct contrail_rtt *rtt, const struct contrail_rtt_config *config)
{
    if (!config->up || config->up_size < MIN_UP_SIZE ||
        (config->down && config->down_size < CONTRAIL_RTT_DOWN_SIZE) ||
        !(config->block ? join_block(rtt, config) : make_block(rtt, config)))
        return false;
    rtt->sink.write = write_up;
    return true;
}
