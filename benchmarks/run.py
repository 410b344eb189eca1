"""Runs every timing, or those named, each in a fresh process, and prints Markdown."""

import os
import platform
import subprocess
import sys
from pathlib import Path

TIMINGS = ["simulation", "policies", "bandit", "context", "cluster", "tables", "warehouse", "analysis", "planning"]
TIMINGS += ["evaluation", "live", "service", "dashboard", "client", "annealing"]


def main():
    import llvmlite.binding
    import numba

    machine = f"{llvmlite.binding.get_host_cpu_name()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, Numba {numba.__version__}", flush=True)
    for name in sys.argv[1:] or TIMINGS:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)


if __name__ == "__main__":
    main()
