"""
Traces of real-time systems as Arrow tables, for pyarrow, pandas, Polars and DuckDB.

    trace = contrail.open("capture.bin", elf="app.elf")
    jobs = polars.DataFrame(trace.table("jobs"))
    assert trace.check("timing.rules")
"""

from ._native import VERSION, DamageWarning, Error, TraceWarning
from ._trace import Table, Trace, Verdict, open

__version__ = VERSION
__all__ = ["DamageWarning", "Error", "Table", "Trace", "TraceWarning", "Verdict", "open"]
