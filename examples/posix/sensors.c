/*
 * A traced program needs no set-up:
 *
 *     cc sensors.c $(pkg-config --cflags --libs contrail-recorder) -o sensors
 *     CONTRAIL_OUTPUT=sensors.bin ./sensors
 *     contrail print sensors.bin
 */
#include <contrail/recorder.h>

enum mode {
    MODE_SAFE,
    MODE_NOMINAL = 5
};

CONTRAIL_EVENT(sample, "channel {channel} read {value:#x}", CONTRAIL_U32(channel),
               CONTRAIL_U32(value));
CONTRAIL_EVENT(mode_change, "", CONTRAIL_ENUM(mode, MODE_SAFE, MODE_NOMINAL),
               CONTRAIL_STRING(reason));
CONTRAIL_EVENT(telemetry, "", CONTRAIL_BYTES(frame));
CONTRAIL_SPAN(scan, "", CONTRAIL_U8(channels));
CONTRAIL_COUNTER(backlog);

int main(void)
{
    contrail_record_mode_change(MODE_NOMINAL, "self-test passed");
    contrail_begin_scan(3);
    for (uint32_t channel = 1; channel <= 3; channel++) {
        contrail_record_sample(channel, 0x7c + channel);
        contrail_count_backlog(3 - (int64_t)channel);
    }
    contrail_end_scan();
    contrail_record_telemetry("\x08\x01\xc0", 3);
    return 0;
}
