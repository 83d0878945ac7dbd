import signal

from posix_harness import link_flags, process  # noqa: F401 (fixtures of several modules)

# Under `nohup` or `&` these are ignored, which the programs that tests interrupt would inherit.
# A handler is not inherited.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)
