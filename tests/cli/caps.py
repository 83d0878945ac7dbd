"""Runs the program with its memory and CPU time capped."""

import resource

from harness import IS_SANITIZED, contrail

MIB = 1 << 20
CPU_S = 20 if IS_SANITIZED else 4


def capped(*arguments, memory_mib=128, cpu_s=CPU_S, **options):
    """The sanitizers reserve terabytes, so under them only time is capped."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_s, cpu_s))
        if not IS_SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mib * MIB,) * 2)
    return contrail(*arguments, preexec_fn=cap, **options)
