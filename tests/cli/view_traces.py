"""Traces with known contents, for the tests of the page, the server and the exporters."""

import struct

import traces
from records import Run, Target
from schedules import LOCKED_OUT, READY, SLEEPING, Script

HOSTILE = "</script><b>"
IDLE = Script.IDLE
CONTROL, HOG, LOGGER, ODD = ("control", 11, 1), ("hog", 12, 5), ("logger", 13, 9), (HOSTILE, 14, 7)


def mission():
    """In 20 ms, control misses a deadline behind logger, which hog keeps from running."""
    script = Script().switch(0, IDLE, READY, CONTROL).switch(100, CONTROL, SLEEPING, LOGGER)
    script.call(200, LOGGER, "flush").call(400, LOGGER, "write").leave(900, LOGGER, "write")
    script.add(1950, 0, "irq_handler_entry", 3, "timer").release(2000, CONTROL, 5000)
    script.wake(2000, CONTROL).add(2200, 0, "irq_handler_exit", 3)
    script.switch(2500, LOGGER, READY, CONTROL).wait(3000, CONTROL, "bus", LOGGER)
    script.wake(3000, HOG).switch(3000, CONTROL, LOCKED_OUT, HOG)
    script.switch(8000, HOG, SLEEPING, LOGGER).wake(9000, CONTROL)
    script.switch(9000, LOGGER, READY, CONTROL).switch(10000, CONTROL, SLEEPING, LOGGER)
    script.leave(10500, LOGGER, "flush").switch(11000, LOGGER, SLEEPING, IDLE)
    script.switch(500, IDLE, READY, ODD, cpu=1).switch(6000, ODD, SLEEPING, IDLE, cpu=1)
    for n in range(3):
        script.add(1000 + 2000 * n, 1, "ping", n - 1)
    script.add(13000, 1, "pong", 0).add(14000, 1, "pong", 1).add(16000, 1, "pong", 2)
    script.add(17000, 0, "UNRELIABLE_TIME", 1000_000).add(20000, 0, "pong", 3)
    return script.lose(13000, 16000, cpu=1)


SPIKE_US = 1800_000_050


def hour(rounds):
    """An hour of a steady thread. Another runs once, for a microsecond at SPIKE_US."""
    steady, spike = ("steady", 21, 5), ("spike", 22, 1)
    script = Script().switch(0, spike, SLEEPING, IDLE, cpu=1)
    for n in range(rounds):
        time = n * (3600_000_000 // rounds)
        length = 5000 if n == rounds // 3 else 1000 + n * 7919 % 1000
        script.wake(time, steady).switch(time + 10, IDLE, READY, steady)
        script.add(time + 20, 0, "ping", n).switch(time + length, steady, SLEEPING, IDLE)
    script.wake(SPIKE_US, spike, cpu=1).switch(SPIKE_US, IDLE, READY, spike, cpu=1)
    return script.switch(SPIKE_US + 1, spike, SLEEPING, IDLE, cpu=1)


def crowd():
    """Each of 20 CPUs runs a thread of its own. Job n starts at n ms, and runs for 900 - n us."""
    script = Script()
    for n in range(20):
        thread = (f"job{n}", 100 + n, 5)
        script.switch(1000 * n, IDLE, READY, thread, cpu=n)
        script.switch(1000 * n + 900 - n, thread, SLEEPING, IDLE, cpu=n)
    return script


def herd(count=300):
    """All threads are woken at once and run in turn. The last, which runs least, waits longest."""
    threads = [(f"cow{n}", 100 + n, 5) for n in range(count)]
    script, running, now = Script().switch(0, HOG, SLEEPING, IDLE), IDLE, 20
    for thread in threads:
        script.wake(10, thread)
    for n, thread in enumerate(threads):
        script.switch(now, running, SLEEPING if n else READY, thread)
        running, now = thread, now + (9000 if n == 150 else count + 100 - n)
    return script.switch(now, running, SLEEPING, IDLE)


def queues():
    """2,900 threads run in turn, each woken 30 turns before, so each worst case has 30 causes."""
    threads = [(f"customer {n:060}", 100 + n, 5) for n in range(2900)]
    script, running = Script().switch(0, HOG, SLEEPING, IDLE), IDLE
    for n, thread in enumerate([IDLE] * 30 + threads + [IDLE]):
        if n < len(threads):
            script.wake(10 * n + 5, threads[n])
        if thread != running:
            script.switch(10 * n + 10, running, READY if running == IDLE else SLEEPING, thread)
        running = thread
    return script


def campaign(directory):
    """Four runs of one job, which takes 1, 1.5, 3 and 2 ms."""
    job = ("job", 31, 5)
    return [Script().switch(0, job, SLEEPING, IDLE).wake(100, job).switch(100, IDLE, READY, job)
            .switch(100 + length, job, SLEEPING, IDLE).add(5000, 0, "ping", 0)
            .write(directory / f"run{n}") for n, length in enumerate([1000, 1500, 3000, 2000])]


def gauge(directory):
    """For 10 s a counter is 10, but once it is -5 and once 99. A trigger fires at 8 s."""
    metadata = traces.METADATA + """
event { name = "depth"; id = 4; stream_id = 0; model.emf.uri = "contrail:counter";
        fields := struct { integer { size = 64; align = 8; signed = true; } value; }; };
event { name = "trigger_fired"; id = 5; stream_id = 0; fields := struct { u32 number; }; };
"""
    events = [traces.event(n * 10**6, 4, struct.pack("<q", {2500: -5, 5000: 99}.get(n, 10)))
              for n in range(10001)]
    events.insert(8000, traces.event(8 * 10**9, 5, struct.pack("<I", 1)))
    return traces.write_trace(directory, metadata, stream=[traces.packet(events)])


def long_stream():
    """Some seconds of an RTEMS record stream."""
    return Run(Target(cpus=2), length=200, mean_step=0.05).stream
