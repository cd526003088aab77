"""`python -m benchmarks [PART ...]` prints the tables of docs/performance.md."""

import sys
from importlib import import_module

PARTS = (
    "play flower options schedulers lies rolling defend network sweep scale reading deploy api "
    "stages commands live"
)

for part in sys.argv[1:] or PARTS.split():
    import_module(f"benchmarks.{part}").main()
