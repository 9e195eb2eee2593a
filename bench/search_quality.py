#!/usr/bin/env python3
"""How near the optimum the strategies come, replayed on recorded and on synthetic spaces."""

import gzip
import json
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common
import synthetic_spaces

MARKS = (25, 50, 100, 200)
PARTS = ("cold", "others", "warm", "stopping", "synthetic")
OTHER_STRATEGIES = ("simulated_annealing", "genetic_algorithm", "pso", "random")

Options = Callable[[Path], list[str]]


@dataclass
class Bench:
    warptune: Path
    seeds: int
    first_seed: int
    by_file: bool

    def replay(self, file: Path, *options: str) -> dict[str, Any]:
        seeds = ["--repeats", str(self.seeds), "--seed", str(self.first_seed)]
        command = [str(self.warptune), "replay", str(file), "--json", *seeds, *options]
        return dict(json.loads(subprocess.check_output(command)))

    def measure(self, label: str, files: list[Path], options: Options) -> dict[Path, list[float]]:
        rows = {}
        for file in files:
            report = self.replay(file, "--budget", str(MARKS[-1]), *options(file))
            means = {row["evaluations"]: row["mean"] for row in report["by_evaluations"]}
            rows[file] = [means[mark] for mark in MARKS]
            if self.by_file:
                print_mean(f"  {file.name}", [rows[file]])
        print_mean(label, list(rows.values()))
        return rows

    def compare_others(self, prefix: str, files: list[Path]) -> None:
        for strategy in OTHER_STRATEGIES:
            self.measure(prefix + strategy, files, always("--strategy", strategy))

    def measure_stopping(self, label: str, files: list[Path]) -> None:
        reports = [self.replay(file) for file in files]
        counts = [len(trial) for report in reports for trial in report["trials"]]
        ends = [report["by_evaluations"][-1] for report in reports]
        print(
            f"{label}: stops after {statistics.mean(counts):.0f} evaluations "
            f"({min(counts)} to {max(counts)}), at {statistics.mean(e['mean'] for e in ends):.3f} "
            f"(worst {min(e['worst'] for e in ends):.3f})",
            flush=True,
        )


def print_mean(label: str, rows: list[list[float]]) -> None:
    means = (f"{statistics.mean(column):7.3f}" for column in zip(*rows, strict=True))
    print(f"{label:52}", *means, flush=True)


def always(*options: str) -> Options:
    return lambda _: list(options)


def siblings_of(file: Path) -> list[Path]:
    kernel = file.name.split("-")[0]
    return sorted(other for other in file.parent.glob(f"{kernel}-*") if other != file)


def warm_starts(donors: list[Path]) -> list[str]:
    return [word for donor in donors for word in ("--warm-start", str(donor))]


def shuffled(file: Path, folder: Path) -> Path:
    """A copy in which the times are dealt to the configurations at random."""
    contents = json.loads(gzip.decompress(file.read_bytes()))
    times = [entry["time"] for entry in contents["cache"].values()]
    random.Random(0).shuffle(times)
    for entry, time in zip(contents["cache"].values(), times, strict=True):
        entry["time"] = time
        entry.pop("times", None)
    path = folder / f"shuffled-{file.stem}"
    path.write_text(json.dumps(contents))
    return path


def searched(bench: Bench, file: Path, folder: Path) -> Path:
    """A copy with the results of one search alone, as `tune` leaves them in a cache."""
    path = folder / f"searched-{file.stem}"
    if not path.exists():
        (keys,) = Bench(bench.warptune, 1, 0, False).replay(file)["trials"]
        contents = json.loads(gzip.decompress(file.read_bytes()))
        contents["cache"] = {key: contents["cache"][key] for key in keys}
        path.write_text(json.dumps(contents))
    return path


def measure_warm(bench: Bench, files: list[Path], folder: Path) -> None:
    rows = bench.measure("warm", files, lambda file: warm_starts(siblings_of(file)))
    usual = [row for file, row in rows.items() if not file.name.startswith("convolution-A100")]
    print_mean("warm, without the A100's convolution", usual)
    bench.measure(
        "warm, from one search on each other device",
        files,
        lambda file: warm_starts([searched(bench, other, folder) for other in siblings_of(file)]),
    )
    bench.measure(
        "warm, from a shuffled donor",
        files,
        lambda file: warm_starts([shuffled(siblings_of(file)[0], folder)]),
    )


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("recorded", type=Path, help="a folder of KERNEL-DEVICE.json.gz files")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=25)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--by-file", action="store_true")
    args = parser.parse_args()
    files = sorted(args.recorded.glob("*.json.gz"))
    if not files:
        parser.error(f"{args.recorded} holds no .json.gz file")
    bench = Bench(args.warptune, args.seeds, args.first_seed, args.by_file)

    print(f"{'fraction of the optimum after':52}", *(f"{mark:7}" for mark in MARKS))
    with tempfile.TemporaryDirectory() as scratch:
        if "cold" in args.parts:
            bench.measure("auto", files, always())
            bench.measure("auto, 16 in flight", files, always("--jobs", "16"))
        if "others" in args.parts:
            bench.compare_others("", files)
        if "warm" in args.parts:
            measure_warm(bench, files, Path(scratch))
        if "stopping" in args.parts:
            bench.measure_stopping("auto without a budget", files)
        if "synthetic" in args.parts:
            synthetic = synthetic_spaces.write_all(Path(scratch))
            bench.measure("synthetic, auto", synthetic, always())
            bench.measure("synthetic, warm", synthetic, lambda f: warm_starts(siblings_of(f)))
            bench.compare_others("synthetic, ", synthetic)
            bench.measure_stopping("synthetic, auto without a budget", synthetic)


if __name__ == "__main__":
    main()
