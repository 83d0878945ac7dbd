/* The RTT sink against a probe and an application that know only the control block's layout. */
#include <contrail/rtt.h>

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct channel {
    const char *name;
    uint8_t *bytes;
    unsigned size, write_at, read_at, flags;
};

static struct block {
    char id[16];
    int up_count, down_count;
    struct channel up[3], down[2];
} block;

static uint8_t up[61];
static uint8_t down[CONTRAIL_RTT_DOWN_SIZE];
static struct contrail_rtt rtt;

static unsigned used(const struct channel *channel)
{
    return (channel->write_at + channel->size - channel->read_at) % channel->size;
}

static void pass_bytes_up(struct channel *channel)
{
    uint8_t bytes[100], sent = 0, received = 0;
    for (int round = 0; round < 10000; round++) {
        size_t size = (size_t)rand() % sizeof bytes, room = channel->size - 1 - used(channel);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(sent + i);
        size_t taken = rtt.sink.write(&rtt.sink, bytes, size);
        assert(taken == (size < room ? size : room));
        sent += taken;
        for (int count = rand() % 80; count > 0 && used(channel) > 0; count--) {
            assert(channel->bytes[channel->read_at] == received++);
            channel->read_at = (channel->read_at + 1) % channel->size;
        }
    }
}

static void pass_bytes_down(struct channel *channel)
{
    uint8_t bytes[100], sent = 0, received = 0;
    for (int round = 0; round < 10000; round++) {
        for (int count = rand() % 100; count > 0 && used(channel) < channel->size - 1; count--) {
            channel->bytes[channel->write_at] = sent++;
            channel->write_at = (channel->write_at + 1) % channel->size;
        }
        size_t size = (size_t)rand() % sizeof bytes, ready = used(channel);
        size_t taken = contrail_rtt_read(&rtt, bytes, size);
        assert(taken == (size < ready ? size : ready));
        for (size_t i = 0; i < taken; i++)
            assert(bytes[i] == received++);
    }
    channel->write_at = channel->size;
    assert(contrail_rtt_read(&rtt, bytes, sizeof bytes) == 0);
}

static void expect_refusal(struct contrail_rtt_config config)
{
    uint8_t before[sizeof block];
    memcpy(before, &block, sizeof block);
    assert(!contrail_rtt_init(&rtt, &config) && memcmp(before, &block, sizeof block) == 0);
}

int main(void)
{
    struct contrail_rtt_config config = {up, sizeof up, down, sizeof down, &block, 1};
    block.up_count = 3;
    block.down_count = 2;
    block.up[0] = block.down[0] = (struct channel){"Terminal", (uint8_t[16]){0}, 16, 3, 1, 2};
    expect_refusal(config); /* It has no id yet. */
    strcpy(block.id, "SEGGER RTT");
    expect_refusal((struct contrail_rtt_config){up, sizeof up, NULL, 0, &block, 0});
    expect_refusal((struct contrail_rtt_config){up, sizeof up, NULL, 0, &block, 3});
    expect_refusal((struct contrail_rtt_config){up, sizeof up, down, sizeof down, &block, 2});
    expect_refusal((struct contrail_rtt_config){up, sizeof up, down, 16, &block, 1});
    expect_refusal((struct contrail_rtt_config){up, 1, NULL, 0, &block, 1});
    expect_refusal((struct contrail_rtt_config){up, sizeof up, NULL, 0, NULL, 1});

    assert(contrail_rtt_init(&rtt, &config));
    assert(rtt.header.id[0] == '\0'); /* A probe must find one block only. */
    pass_bytes_up(&block.up[1]);
    pass_bytes_down(&block.down[1]);
    assert(block.up[0].write_at == 3 && block.down[0].read_at == 1 && block.up[2].size == 0);
    expect_refusal(config);

    assert(contrail_rtt_init(&rtt, &(struct contrail_rtt_config){.up = up, .up_size = sizeof up}));
    memcpy(&block, &rtt, offsetof(struct block, up[2]));
    assert(strcmp(block.id, "SEGGER RTT") == 0 && block.up_count == 1 && block.down_count == 1);
    assert(block.up[0].bytes == up && block.up[1].size == 0);
    assert(contrail_rtt_read(&rtt, down, sizeof down) == 0);
    return 0;
}
