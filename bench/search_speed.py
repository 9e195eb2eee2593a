#!/usr/bin/env python3
"""Time and memory of enumerating spaces, against Kernel Tuner, and of choosing candidates.

Needs kernel-tuner from PyPI, and GNU time. warptune's times are those of its whole process. Kernel
Tuner's are those of building its Searchspace alone. All are medians of processor time.
"""

import itertools
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import common

RUNS = 5


def run_measured(*command: str | Path) -> tuple[str, float]:
    """Its output, and its processor time in milliseconds."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read().decode().strip() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return output, 1e3 * (usage.ru_utime + usage.ru_stime)


def peak_megabytes(*command: str | Path) -> float:
    # A child of this process would inherit the peak of Kernel Tuner's memory.
    timed = subprocess.run(["time", "-f", "%M", *command], capture_output=True, check=True)
    return int(timed.stderr.split()[-1]) * 1024 / 1e6


def build_with_kernel_tuner(t1: dict[str, Any]) -> tuple[int, float]:
    from kernel_tuner.searchspace import Searchspace

    space = t1["ConfigurationSpace"]
    # T1 files hold Python, and this is how Kernel Tuner reads them.
    values = {p["Name"]: eval(p["Values"]) for p in space["TuningParameters"]}
    conditions = [condition["Expression"] for condition in space["Conditions"]]
    start = time.process_time()
    size = Searchspace(values, conditions, max_threads=1024).size
    return size, 1e3 * (time.process_time() - start)


def compare_enumeration(warptune: Path, file: Path) -> None:
    commands: dict[str, list[str | Path]] = {
        "counted": [warptune, "space", file, "--count"],
        "listed for a search": [warptune.with_name("search-speed"), file],
    }
    theirs = []
    ours: dict[str, list[tuple[str, float]]] = {label: [] for label in commands}
    for _ in range(RUNS):
        size, milliseconds = build_with_kernel_tuner(json.loads(file.read_text()))
        theirs.append(milliseconds)
        for label, command in commands.items():
            ours[label].append(run_measured(*command))
    their_ms = statistics.median(theirs)
    print(f"{file.stem}: {size} configurations, which Kernel Tuner builds in {their_ms:.0f} ms")
    for label, runs in ours.items():
        if runs[0][0] == "0":
            label_shown = "found too large to list, and left to its constraints"
        elif int(runs[0][0]) == size:
            label_shown = label
        else:
            raise SystemExit(f"warptune {label} {runs[0][0]}")
        our_ms = statistics.median(milliseconds for _, milliseconds in runs)
        peak = peak_megabytes(*commands[label])
        ratio = their_ms / our_ms
        print(f"  {label_shown}: {our_ms:.1f} ms, {ratio:.0f} times faster, {peak:.1f} MB")


def write_larger_hotspot(hotspot: Path, path: Path) -> None:
    """With ten times the valid configurations, by longer lists and a looser limit."""
    t1 = json.loads(hotspot.read_text())
    space = t1["ConfigurationSpace"]
    for parameter in space["TuningParameters"]:
        if parameter["Name"] in ("tile_size_x", "tile_size_y"):
            parameter["Values"] = "list(range(1, 33))"
    for condition in space["Conditions"]:
        condition["Expression"] = condition["Expression"].replace("49152", "232448")
    path.write_text(json.dumps(t1))


def write_sparse_space(path: Path) -> None:
    """10^12 combinations, of which 18 in a million are valid. Constraints tie them all."""
    names = [f"p{i}" for i in range(12)]
    chain = [f"({a} + {b}) % 3 == 2" for a, b in itertools.pairwise(names)]
    space = {
        "kernel": {"source": "empty.cu", "function": "empty"},
        "parameters": dict.fromkeys(names, "range(1, 11)"),
        "constraints": chain,
        "launch": {"block": 1, "grid": 1},
        "arguments": [],
        "verify": {"reference": "none"},
    }
    path.with_name("empty.cu").write_text("__global__ void empty() {}\n")
    path.write_text(json.dumps(space))


def time_choices(program: Path, file: Path) -> None:
    for strategy, budget in (("auto", "200"), ("auto", "2000"), ("simulated_annealing", "2000")):
        output, _ = run_measured(program, file, strategy, budget)
        peak = peak_megabytes(program, file, strategy, budget)
        print(f"{file.stem}, {strategy}, {budget} choices: {output}, {peak:.1f} MB", flush=True)


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("t1", type=Path, help="a folder with hotspot.json and gemm.json")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        larger, sparse = Path(scratch, "larger-hotspot.json"), Path(scratch, "sparse.yaml")
        write_larger_hotspot(args.t1 / "hotspot.json", larger)
        write_sparse_space(sparse)
        for file in (args.t1 / "hotspot.json", args.t1 / "gemm.json", larger):
            compare_enumeration(args.warptune, file)
        for file in (args.t1 / "gemm.json", larger, sparse):
            time_choices(args.warptune.with_name("search-speed"), file)


if __name__ == "__main__":
    main()
