"""Enables by thread and priority, on the real scheduler."""

from rtems_port import named, read_events


def test_the_window_follows_the_real_priority(board):
    events = read_events(board.run(board.build("window"), cpu_count=1))
    assert [event.fields["number"] for event in named(events, "step")] == [2, 3, 4]
    chosen, left_out = named(events, "COVERAGE", scope="thread")
    steps = named(events, "step")
    assert (chosen.fields["recorded"], left_out.fields["recorded"]) == (1, 0)
    assert chosen.time < steps[0].time and steps[-1].time < left_out.time
