"""The text of `contrail print` against babeltrace2, on real tracers and on random schemas."""

import json
import os
import random
import re
import struct

import pytest

from harness import contrail, run, tool
from traces import METADATA, assert_prints_as_babeltrace, packet, record_ust, tick, write_trace


@pytest.fixture(scope="module")
def ust(tmp_path_factory):
    return record_ust(tmp_path_factory.mktemp("ust"), 20000, contexts="vtid procname ip")


@pytest.mark.parametrize("options", ["", "--clock-cycles", "--clock-seconds", "--clock-gmt",
                                     "--clock-date", "--no-delta", "--clock-date --clock-gmt",
                                     "--clock-cycles --no-delta", "--clock-seconds --clock-date"])
def test_lttng_ust(ust, options):
    assert_prints_as_babeltrace(ust, *options.split(), env=os.environ | {"TZ": "NST3:30"})


def test_lttng_ust_with_rotated_files(tmp_path):
    record_ust(tmp_path, 50000,
               channel="--blocking-timeout=inf --subbuf-size=64k --tracefile-size=65536")
    assert len(list(tmp_path.rglob("channel_*"))) > 10
    assert_prints_as_babeltrace(tmp_path)


def test_lttng_ust_that_discards(tmp_path):
    record_ust(tmp_path, 200000, channel="--subbuf-size=4k --num-subbuf=2 --read-timer=20000")
    assert_prints_as_babeltrace(tmp_path)
    warnings = run(tool("babeltrace2"), tmp_path).stderr
    # Now and then LTTng puts 0 in a packet. Babeltrace takes that fall for a rise of nearly 2^64.
    lost = sum(map(int, re.findall(r"Tracer discarded (\d+) event", warnings))) % 2**64
    assert lost > 0
    info = json.loads(contrail("info", "--json", tmp_path).stdout)
    # For a loss in a stream's first packet, Babeltrace gives no number.
    assert info["lost"] > lost if "may have" in warnings else info["lost"] == lost
    assert f"{info['lost']} events discarded" in contrail("print", tmp_path).stderr


BARECTF_CONFIG = """--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml, stdreal.yaml]
    native-byte-order: le
    clock-types:
      counter: {frequency: 32768, offset: {seconds: 1500000000, cycles: 77}, $c-type: uint64_t}
    data-stream-types:
      default:
        $is-default: true
        $default-clock-type-name: counter
        $features: {event-record: {timestamp-field-type: {class: uint, size: 16}}}
        event-record-types:
          sample:
            payload-field-type:
              class: struct
              members:
                - narrow: {field-type: {class: sint, size: 5, alignment: 1}}
                - odd: {field-type: {class: uint, size: 13, preferred-display-base: oct}}
                - wide: uint64
                - real: float
                - text: {field-type: {class: string}}
                - some: {field-type: {class: dynamic-array, element-field-type: uint16}}
"""

BARECTF_PROGRAM = """
#include <stdio.h>
#include "barectf.h"
static struct barectf_default_ctx context;
static uint8_t buffer[256];
static uint64_t now;
static uint64_t read_clock(void *data) { return now += 777; }
static int is_full(void *data) { return 0; }
static void open_packet(void *data) { barectf_default_open_packet(&context); }
static void close_packet(void *data)
{
    barectf_default_close_packet(&context);
    fwrite(buffer, 1, sizeof buffer, data);
}
int main(void)
{
    FILE *file = fopen("stream", "wb");
    barectf_init(&context, buffer, sizeof buffer, (struct barectf_platform_callbacks){
        .counter_clock_get_value = read_clock, .is_backend_full = is_full,
        .open_packet = open_packet, .close_packet = close_packet}, file);
    open_packet(file);
    for (int i = 0; i < 3000; i++)
        barectf_trace_sample(&context, i % 32 - 16, i, now * now * now, i / 7.f, "text" + i % 4,
                             i % 4, (uint16_t[]){1, i, 3});
    close_packet(file);
    return fclose(file);
}
"""


def test_barectf(tmp_path):
    (tmp_path / "config.yaml").write_text(BARECTF_CONFIG)
    (tmp_path / "main.c").write_text(BARECTF_PROGRAM)
    (tmp_path / "trace").mkdir()
    run(tool("barectf"), "generate", "--metadata-dir=trace", "config.yaml", cwd=tmp_path)
    run("cc", "main.c", "barectf.c", "-o", "main", cwd=tmp_path)
    run(tmp_path / "main", cwd=tmp_path / "trace")
    assert_prints_as_babeltrace(tmp_path / "trace")
    assert_prints_as_babeltrace(tmp_path / "trace", "--clock-cycles")


def test_events_of_one_time_keep_babeltraces_order(tmp_path):
    for index, first in enumerate("fa3"):
        metadata = METADATA.replace('uuid = "0', f'uuid = "{first}')
        write_trace(tmp_path / str(index), metadata, **{
            f"s{9 - cpu}": [packet([tick(time // 2, index) for time in range(2, 20)], cpu)]
            for cpu in (2, 0, 1)})
    assert_prints_as_babeltrace(tmp_path)


class Bits:
    def __init__(self, order):
        self.order = order
        self.text = ""

    def align(self, bits):
        self.text += "0" * (-len(self.text) % bits)

    def add(self, value, size, alignment):
        self.align(alignment)
        self.text += format(value % 2**size, f"0{size}b")[::1 if self.order == "be" else -1]

    def bytes(self):
        self.align(8)
        step = 1 if self.order == "be" else -1
        return bytes(int(self.text[i:i + 8][::step], 2) for i in range(0, len(self.text), 8))


def random_member(rng, name, depth):
    """Returns TSDL, its alignment, and a function that writes a random value."""
    kind = rng.choice(["integer"] * 4 + ["real", "string"] + ["struct", "array", "variant"] * depth)
    size = rng.choice([8, 16, 32, 64, rng.randint(1, 64)])
    alignment = rng.choice([1, 8, 8, 16, 64])
    if kind == "integer":
        base = rng.choice([2, 8, 10, 10, 16]) if size < 61 else 10
        return (f"integer {{ size = {size}; align = {alignment}; base = {base}; "
                f"signed = {rng.randint(0, 1)}; }} {name};", alignment,
                lambda bits: bits.add(rng.getrandbits(rng.choice([size, 4])), size, alignment))
    if kind == "real":
        def write_real(bits):
            real = round(rng.uniform(-1, 1), rng.randint(1, 9)) * 10.0**rng.randint(-9, 25)
            bits.add(int.from_bytes(struct.pack(">d", real), "big"), 64, alignment)
        return (f"floating_point {{ exp_dig = 11; mant_dig = 53; align = {alignment}; }} {name};",
                alignment, write_real)
    if kind == "string":
        return f"string {name};", 8, lambda bits: [
            bits.add(byte, 8, 8) for byte in rng.choices(range(1, 256), k=rng.randint(1, 20)) + [0]]

    inner = [random_member(rng, f"m{i}", depth - 1) for i in range(3)]
    body = " ".join(text for text, _, _ in inner)
    alignment = max(member[1] for member in inner)

    def write(bits):
        choice = rng.randrange(3)
        if kind != "struct":
            bits.add(choice, 8, 8)
        if kind == "variant":
            bits.align(inner[choice][1])
            inner[choice][2](bits)
            return
        bits.align(alignment)
        for _ in range(choice if kind == "array" else 1):
            bits.align(alignment)
            for _, _, write_member in inner:
                write_member(bits)

    if kind == "struct":
        return f"struct {{ {body} }} {name};", alignment, write
    if kind == "array":
        return f"u8 n{name}; struct {{ {body} }} {name}[n{name}];", max(alignment, 8), write
    body = " ".join(f"struct {{ {text} }} o{i};" for i, (text, _, _) in enumerate(inner))
    return f"enum : u8 {{ o0, o1, o2 }} t{name}; variant <t{name}> {{ {body} }} {name};", 8, write


@pytest.mark.parametrize("seed", range(40))
def test_random_schema(tmp_path, seed):
    rng = random.Random(seed)
    bits = Bits(rng.choice(["le", "be"]))
    members = [random_member(rng, f"f{i}", 2) for i in range(6)]
    for _ in range(30):
        bits.align(max(8, *(alignment for _, alignment, _ in members)))
        for _, _, write in members:
            write(bits)
        bits.add(0, 8, 8)
    write_trace(tmp_path, f"""/* CTF 1.8 */
        typealias integer {{ size = 8; align = 8; }} := u8;
        trace {{ major = 1; minor = 8; byte_order = {bits.order}; }};
        event {{
            name = e;
            fields := struct {{ {" ".join(text for text, _, _ in members)} u8 end; }};
        }};""", stream=[bits.bytes()])
    assert_prints_as_babeltrace(tmp_path)
