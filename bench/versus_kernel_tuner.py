#!/usr/bin/env python3
"""Tunes the same configurations of a convolution with warptune and with Kernel Tuner.

Needs a CUDA device, and from PyPI kernel-tuner and cuda-python. Both tuners start from empty
caches, verify every candidate against the same NumPy result, and time every one. warptune's time
is its whole process. Kernel Tuner's is its tune_kernel call alone, without Python's start-up.
"""

import json
import math
import os
import statistics
import tempfile
import time
from pathlib import Path

import kernel_tuner
from common import parser, tune, without_compile_caches
from contest import Contest, convolution, import_back_end

PARAMETERS = {
    "block_size_x": [16, 32],
    "block_size_y": [2, 4, 6, 8],
    "tile_size_x": [1, 2],
    "tile_size_y": [1, 2],
    "padding": [0, 1, 2, 3],
}
Times = dict[str, float]


def run_warptune(program: Path, contest: Contest, folder: Path) -> tuple[float, Times]:
    space = contest.write_space(folder)
    start = time.perf_counter()
    run = tune(program, space, folder / "warptune", "--strategy", "exhaustive")
    seconds = time.perf_counter() - start
    entries = json.loads(Path(run["results_file"]).read_text())["cache"]
    compiling = sum(entry["compile_time"] for entry in entries.values()) / 1e3
    print(f"warptune: {run['compiled']} compiled, {compiling:.1f} s in all on its processes")
    return seconds, {key: e["time"] for key, e in entries.items() if "__error__" not in e}


def run_kernel_tuner(contest: Contest) -> tuple[float, Times]:
    import_back_end()
    start = time.perf_counter()
    results = contest.run_kernel_tuner(PARAMETERS)
    seconds = time.perf_counter() - start
    for part in ("compile_time", "verification_time", "benchmark_time"):
        total = sum(result[part] for result in results) / 1e3
        print(f"Kernel Tuner {kernel_tuner.__version__}: {part} {total:.1f} s")
    return seconds, {
        contest.key_of(result): result["time"]
        for result in results
        if isinstance(result.get("time"), float)
    }


def main() -> None:
    arguments = parser(__doc__).parse_args()
    os.environ.update(without_compile_caches())
    contest = convolution(PARAMETERS)
    with tempfile.TemporaryDirectory() as folder:
        our_seconds, ours = run_warptune(arguments.warptune, contest, Path(folder))
    their_seconds, theirs = run_kernel_tuner(contest)

    count = math.prod(len(values) for values in PARAMETERS.values())
    if not len(ours) == len(theirs) == count:
        raise SystemExit(f"of {count}, warptune timed {len(ours)} and Kernel Tuner {len(theirs)}")
    # Times that disagree would mean that one of the two did not really run its kernels.
    ratios = [theirs[key] / ours[key] for key in ours]
    print(
        f"Kernel Tuner's kernel times over warptune's: {min(ratios):.2f} to {max(ratios):.2f},"
        f" median {statistics.median(ratios):.2f}"
    )
    print(f"{count} configurations on {len(os.sched_getaffinity(0))} cores")
    for name, seconds, times in (
        ("warptune", our_seconds, ours),
        ("Kernel Tuner", their_seconds, theirs),
    ):
        best = min(times, key=times.__getitem__)
        print(f"{name:13}{seconds:7.1f} s   winner {best} at {times[best]:.4f} ms")
    print(f"ratio        {their_seconds / our_seconds:7.1f}")


if __name__ == "__main__":
    main()
