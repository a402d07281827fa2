"""Measures whether importing customers is linear in time and flat in memory.

    python -m tests.proof.import_scale [--customers 200000]

Imports a tenth of that many invented customers, then all, then a tenth again, each with the real command into an empty
home. The ratio is to the mean of the two small runs. An import of one customer gives the command's start-up time, and
the ratios are stated without that too. Exits 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from bot.measure import invented

MOST_TIME = 12
MOST_MEMORY = 1.25


@dataclass(frozen=True)
class Run:
    customers: int
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(count: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        path = invented.saved(Path(folder, "customers.csv"), invented.customers(count))
        command = [Path(sys.executable).with_name("supportmind"), "import", "customers", path, "--json"]
        environment = os.environ | {"SUPPORTMIND_HOME": str(Path(folder, "home")), "DATABASE_URL": ""}
        start = time.monotonic()
        with subprocess.Popen(command, env=environment, cwd=folder, stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
    if status or json.loads(output)["added"] != count:
        sys.exit(f"The import of {count:,} customers failed: {output[:500]!r}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Run(count, seconds, usage.ru_utime + usage.ru_stime, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", type=int, default=200_000)
    count = parser.parse_args().customers
    one, before, big, after = runs = [measure(size) for size in (1, count // 10, count, count // 10)]

    def ratio(name, less=0.0):
        return (getattr(big, name) - less) / ((getattr(before, name) + getattr(after, name)) / 2 - less)

    wall, cpu, memory = map(ratio, ("seconds", "cpu_seconds", "peak_mb"))
    lines = ["| Customers | Time | CPU time | Peak memory |", "| --- | --- | --- | --- |"]
    lines += [f"| {r.customers:,} | {r.seconds:.1f} s | {r.cpu_seconds:.1f} s | {r.peak_mb:.0f} MB |" for r in runs]
    lines.append(f"| Ratio | {wall:.1f} (target {MOST_TIME}) | {cpu:.1f} | {memory:.2f} (target {MOST_MEMORY}) |")
    net = ratio("seconds", one.seconds), ratio("cpu_seconds", one.cpu_seconds)
    lines.append(f"| Ratio without start-up | {net[0]:.1f} | {net[1]:.1f} | |")
    sys.stdout.write("\n".join(lines) + "\n")
    sys.exit(wall > MOST_TIME or memory > MOST_MEMORY)


if __name__ == "__main__":
    main()
