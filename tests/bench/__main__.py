"""Each name is a module here with a `run(bench)`. It reports, and never fails for a slow figure."""

import importlib
import os
import platform
import sys

from bench.measure import Bench

NAMES = ("hooks", "replies", "looking", "sending", "reading", "listening", "reviving", "scale", "soak")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    with Bench() as bench:
        importlib.import_module(f"bench.{name}").run(bench)
