"""Blocks, and the packed history: each gives exactly what plain packets do."""

import random

import pytest

from recorder_harness import FIXTURES, Trace, big_endian_puppet, play, puppet, split_frames

MHZ = 1000000


def random_work(rng, length):
    """Lists of commands, none of which can wrap a ring of 8 packets."""
    for _ in range(length):
        yield [f"cpu {rng.randrange(2)}", rng.choice([
            f"numbers {rng.randint(1, 20)} {rng.choice([0, 1, 7, 1000, 70000])}",
            f"switch {rng.randint(1, 70)}", f"switch {rng.randint(1, 3)}",
            f"stack {rng.randrange(2**32)}", "kinds", f"advance {rng.randrange(2**33)}",
            f"name {rng.randint(1, 3)} {'n' * rng.randint(1, 20)}"])]


def joined(work, *after_each):
    return [command for commands in work for command in (*commands, *after_each)]


@pytest.mark.parametrize("seed", range(12))
def test_blocks_give_what_packets_do(seed):
    rng = random.Random(seed)
    work = joined(random_work(rng, 300), "drain", "advance 1")
    target = big_endian_puppet() if seed % 3 == 0 else puppet()
    size = rng.choice([140, 1024, 4096])
    plain, packed = (play([f"start 1024 8 0 {MHZ}", f"stream {flags}", *work, "finish"], target)[0]
                     for flags in ("plain,reliable", f"packed,reliable {size}"))
    assert packed != plain
    assert Trace(packed).events == Trace(plain).events


def test_a_system_that_repeats_itself_takes_under_two_bytes_an_event():
    rng = random.Random(1)
    work = [[f"advance {delay + rng.randrange(16)}", f"switch {thread}"]
            for _ in range(1000) for thread, delay in ((1, 900), (2, 50), (3, 300), (2, 20))]
    data = play([f"start 1024 8 0 {25 * MHZ}", "stream packed 2048", *joined(work, "drain"),
                 "finish"])[0]
    assert len(Trace(data).named("sched_switch")) == len(work) > len(data) / 2


@pytest.mark.parametrize("seed", range(12))
def test_the_history_has_the_newest_events_and_counts_the_rest(seed):
    rng = random.Random(seed)
    work = [[f"cpu {rng.randrange(2)}", f"numbers {rng.randint(1, 20)} {rng.randint(1, 900)}"]
            for _ in range(rng.choice([20, 600]))]
    target = big_endian_puppet() if seed % 3 == 0 else puppet()
    whole = Trace(play([f"start 1024 8 0 {MHZ}", "stream plain", *joined(work, "drain"), "finish"],
                       target)[0]).numbered()
    script = [f"start 256 8 1 {MHZ}", f"history {rng.choice([2048, 5000])}", *joined(work, "pack")]
    dumped, imaged = (Trace(play([*script, way], target)[0], "-e", target[-1])
                      for way in ("dump", "image"))
    for trace in dumped, imaged:
        kept = trace.numbered()
        assert len(kept) + trace.lost == len(whole)
        assert len(kept) >= min(len(whole), 300)
        for cpu in 0, 1:
            own = [event for event in kept if event["cpu"] == cpu]
            assert own == [event for event in whole if event["cpu"] == cpu][-len(own):]


def test_a_ring_that_wraps_between_packings_leaves_a_counted_loss():
    script = [f"start 256 4 1 {MHZ}", "history 4096", "numbers 30 5", "pack", "numbers 500 5",
              "pack", "numbers 30 5"]
    for way in "dump", "image":
        trace = Trace(play([*script, way])[0], "-e", puppet()[-1])
        numbers = trace.numbers()
        assert numbers[0] == 0 and numbers[-1] == 559 and numbers == sorted(set(numbers))
        assert trace.lost == 560 - len(numbers) > 400


def test_a_record_that_no_block_holds_is_counted_as_lost():
    script = [f"start 4096 4 1 {MHZ}", "history 2048", "numbers 5 1", "long", "numbers 600 1",
              "pack"]
    whole = Trace(play([script[0], *script[2:-1], "dump"])[0])
    for way in "dump", "image":
        trace = Trace(play([*script, way])[0], "-e", puppet()[-1])
        assert len(trace.events) + trace.lost == len(whole.events) + whole.lost


def test_a_block_that_was_scribbled_on_gives_no_event():
    script = [f"start 256 4 1 {MHZ}", "history 4096", *["numbers 20 5", "pack"] * 20]
    image = bytearray(play([*script, "image"])[0])
    block = next(content for kind, content in split_frames(
        play([*script, "stream packed", "finish"])[0]) if kind == 12)
    image[image.index(block[:40]) + 30] ^= 4
    trace = Trace(bytes(image), "-e", puppet()[-1], status=3)
    assert "overwritten by something else" in trace.messages
    assert len(trace.numbers()) + trace.lost == 400 and trace.lost > 0


@pytest.mark.parametrize("name", ["little-endian.bin", "big-endian.bin", "history.log"])
def test_stored_captures_of_version_2_keep_opening(name):
    """Targets that send it are out there, so these files are never remade."""
    trace = Trace(FIXTURES / "version-2" / name)
    assert [(event["fields"]["value"], event["time_ns"]) for event in trace.numbered()] == [
        (number, 7000 * (number + 1)) for number in range(120)]
    assert trace.fields("varying")[0]["text"] == 'grüß "dich"'
    assert [fields["next_tid"] for fields in trace.fields("sched_switch")] == [5, 6] * 6
