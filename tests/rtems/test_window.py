"""Enables by thread and priority, on the real scheduler."""

from rtems_port import named, read_events


def test_the_window_follows_the_real_priority(board):
    events = read_events(board.run(board.build("window"), cpu_count=1))
    assert [event.fields["number"] for event in named(events, "step")] == [2, 3, 4]
