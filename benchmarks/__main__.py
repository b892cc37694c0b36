"""All benchmarks, or those that are named. Each has a process of its own, so that none inherits another's memory."""

import subprocess
import sys

ALL = ("engine", "pages", "slider", "suppression", "comparison", "label_errors", "classroom")

for name in sys.argv[1:] or ALL:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
