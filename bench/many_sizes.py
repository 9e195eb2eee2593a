#!/usr/bin/env python3
"""Shows how export, report and diff grow with the number of sizes in a cache.

It tunes one small kernel, and copies that entry to each size on two made-up devices. The figures
are CPU seconds, and the last column is the time for each size, as a multiple of the first count's.
"""

import json
import resource
import subprocess
import tempfile
from pathlib import Path

from common import parser, tune

KERNEL = """#include <warptune/portable.h>
WT_KERNEL fill(WT_GLOBAL float* out, int n) {
  const int i = (int)wt_global_thread(0);
  if (i < n) out[i] = 1;
}
"""
COMMANDS = [
    "export cache -o winners.hpp",
    "export cache --format wisdom",
    "export cache --format t4 -o exported/",
    "report cache --device first -o report.html",
    "diff cache",
    "diff cache --json --html diff.html",
]


def tuned_journal(warptune: Path, folder: Path) -> Path:
    (folder / "fill.cu").write_text(KERNEL)
    space = {
        "name": "fill",
        "kernel": {"source": "../fill.cu", "function": "fill", "backends": ["cuda", "opencl"]},
        "problem": {"n": [4096]},
        "parameters": {"block": [32, 64, 128, 256]},
        "launch": {"block": "block", "grid": "ceil_div(n, block)"},
        "arguments": [
            {"name": "out", "type": "float32", "size": "n", "access": "write"},
            {"name": "n", "type": "int32", "value": "n"},
        ],
    }
    tune(warptune, space, folder / "tuned")
    return next((folder / "tuned").rglob("*.jsonl"))


def fill_cache(cache: Path, journal: Path, sizes: int) -> None:
    first_line, records = journal.read_text().split("\n", 1)
    header = json.loads(first_line)
    for device in ("first", "second"):
        header["device"]["name"] = device
        identity = f"{header['device']['backend']}-{device}"
        for n in range(1, sizes + 1):
            header["problem"] = {"n": n}
            folder = cache / identity / "fill" / journal.parents[2].name / f"n={n}" / "journal"
            folder.mkdir(parents=True)
            (folder / journal.name).write_text(f"{json.dumps(header)}\n{records}")


def cpu_seconds(command: list[str], folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--sizes", type=int, nargs="+", default=[1000, 4000, 10_000])
    arguments = options.parse_args()
    warptune, counts = arguments.warptune.resolve(), arguments.sizes
    seconds: dict[str, list[float]] = {command: [] for command in COMMANDS}
    with tempfile.TemporaryDirectory() as root:
        journal = tuned_journal(warptune, Path(root))
        for count in counts:
            with tempfile.TemporaryDirectory(dir=root) as folder:
                fill_cache(Path(folder, "cache"), journal, count)
                for command, taken in seconds.items():
                    taken.append(cpu_seconds([str(warptune), *command.split()], Path(folder)))
    print(f"{'sizes':44}", *(f"{count:8}" for count in counts), "  growth")
    for command, taken in seconds.items():
        growth = (taken[-1] / counts[-1]) / (taken[0] / counts[0])
        print(f"{command:44}", *(f"{each:8.2f}" for each in taken), f"{growth:8.2f}")


if __name__ == "__main__":
    main()
