"""`python -m benchmarks [PART ...]` prints the tables of docs/performance.md."""

import sys
from importlib import import_module

PARTS = ["play", "flower", "sweep", "lies", "schedulers", "scale", "deploy", "reading", "defend"]

for part in sys.argv[1:] or PARTS:
    import_module(f"benchmarks.{part}").main()
