"""What the recorder's losses and faulty counters do to the figures."""

import gzip
import os

import pytest

from harness import contrail
from recorder_harness import play, puppet
from schedules import row, stats

START = "start 256 8 {flight} 1000000"


def capture(tmp_path, script, target=None):
    (tmp_path / "capture").write_bytes(play(script, target)[0])
    return tmp_path / "capture"


def test_a_loss_that_is_told_of_late_is_no_running_time(tmp_path):
    busy_elsewhere = "drain; numbers 50 100;" * 600
    path = capture(tmp_path, START.format(flight=0) + "; stream plain; create 5 main; switch 5;"
                   f"numbers 500 1; cpu 1; {busy_elsewhere} cpu 0; numbers 1 1; finish")
    figures = stats(path)
    assert figures["duration_ns"] > 3e9 and figures["lost"] > 0
    assert row(figures, "threads", "main")["cpu_ns"] < 500_000


def test_each_wrapped_ring_is_one_gap(tmp_path):
    path = capture(tmp_path, START.format(flight=1) + "; numbers 500 1; cpu 1; numbers 500 1; dump")
    assert stats(path, "-e", puppet()[0])["gaps"] == 2


def test_a_counter_that_never_moves_proves_nothing(tmp_path):
    (tmp_path / "rules").write_text("event number spacing_max <= 1s\n")
    for step, status in [(1, 0), (0, 3)]:
        path = capture(tmp_path, f"start 1024 8 0 1000; stream plain; numbers 200 {step}; finish")
        result = contrail("check", "--rules", tmp_path / "rules", path, status=status)
        assert ("counter never moves" in result.stderr) == (step == 0)


def test_a_long_dump_whose_last_ring_begins_late_gives_the_figures_of_its_conversion(tmp_path):
    quiet = "".join(f"cpu {cpu}; numbers 3500 100;" for cpu in range(4))
    path = capture(tmp_path, f"start 1024 64 1 1000000; {quiet} cpu 4; numbers 9000 1; dump",
                   puppet(bits=64, cpus=5))
    contrail("convert", path, "-o", tmp_path / "trace")
    assert stats(path) == stats(tmp_path / "trace")


BUSY_ELSEWHERE = "cpu 1;" + "drain; numbers 50 100;" * 600
OVERFLOW = "cpu 0; create 5 main; switch 5; numbers 500 1;"
LATE_LOSSES = {
    "told of by the next packet": f"{OVERFLOW} {BUSY_ELSEWHERE} cpu 0; numbers 1 1; switch 0",
    "told of at the end": f"{OVERFLOW} {BUSY_ELSEWHERE} advance 1",
    "before the first call": f"{OVERFLOW} {BUSY_ELSEWHERE} cpu 0; register; numbers 1 1",
}


@pytest.mark.parametrize("form", ["stream", "gzip", "directory"])
@pytest.mark.parametrize("name", LATE_LOSSES)
def test_a_late_loss_gives_the_figures_of_the_conversion(tmp_path, name, form):
    begin, drain, end = ((f"directory {tmp_path}/d", "write", "close") if form == "directory"
                         else ("stream plain", "drain", "finish"))
    script = LATE_LOSSES[name].replace("drain", drain)
    path = capture(tmp_path, f"{START.format(flight=0)}; {begin}; {script}; {end}")
    if form == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes(), 1))
    path = tmp_path / "d" if form == "directory" else path
    contrail("convert", path, "-o", tmp_path / "trace")
    figures = stats(path)
    assert figures["gaps"] == 1 and figures == stats(tmp_path / "trace")


def test_a_quiet_cpu_is_waited_for_only_until_its_last_loss(tmp_path):
    """Waiting to the end would need the temporary directory."""
    busy = "cpu 1;" + "numbers 3000 1; drain;" * 300
    path = capture(tmp_path, "start 1024 64 0 1000000; stream plain; create 5 main; switch 5;"
                   f"numbers 5000 1; {BUSY_ELSEWHERE} cpu 0; numbers 1 1; {busy} finish",
                   puppet(bits=64))
    contrail("convert", path, "-o", tmp_path / "trace")
    figures = stats(path, env={**os.environ, "TMPDIR": str(tmp_path / "absent")})
    assert figures["gaps"] == 1 and figures == stats(tmp_path / "trace")
