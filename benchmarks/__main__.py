"""All benchmarks, or those that are named. Each has a process of its own, so that none inherits another's memory."""

import compileall
import subprocess
import sys
from pathlib import Path

import boxlens

ALL = (
    "engine",
    "pages",
    "slider",
    "photos",
    "totals",
    "edits",
    "slices",
    "suppression",
    "shapes",
    "fault",
    "comparison",
    "classes",
    "label_errors",
    "checks",
    "classroom",
    "live_class",
    "predict",
)

# pip has compiled the peers, and would compile an installed boxlens; a checkout may not be.
compileall.compile_dir(Path(boxlens.__file__).parent, quiet=1)
for name in sys.argv[1:] or ALL:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
