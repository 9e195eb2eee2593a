#!/usr/bin/env python3
"""Tunes six kernels of public projects from their unchanged files. Then builds each winner into a
program with nvcc, as `export --format flags` says, and times it there. Needs an H100, and the
projects in the folder real/ of WARPTUNE_TEST_DATA."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import BENCH, parser, without_compile_caches

SPACES = BENCH / "real_kernels"
SKIPPED = 77


def output_of(command: list[str], folder: Path, **variables: str) -> str:
    environment = {**without_compile_caches(), "WARPTUNE_CACHE": str(folder / "cache"), **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def build(warptune: Path, name: str, folder: Path) -> None:
    """The user's part: the options, and an edit for each value that no option can set."""
    command = [str(warptune), "export", f"{name}.yaml", "--format", "flags", "--json"]
    exported = json.loads(output_of(command, folder))
    (kernel,) = exported["kernels"]
    (path,) = re.findall(r"source: (\S+)", (folder / f"{name}.yaml").read_text())
    source = folder / path
    lines = source.read_text().split("\n")
    for edit in kernel["edits"]:
        line, column = (int(number) - 1 for number in edit["place"].split(":")[1:])
        lines[line] = lines[line][:column] + edit["value"]
    own = folder / name
    own.mkdir()
    (own / source.name).write_text("\n".join(lines))
    macros = {"KERNEL": kernel["function"], **exported["config"]}
    header = "".join(f"#define TUNED_{key} {value}\n" for key, value in macros.items())
    (own / "tuned_kernel.h").write_text(f'{header}#include "{source.name}"\n')

    libraries = warptune.parent.parent / "lib"
    includes = [own, source.parent, folder / "real/cuda-samples/Common"]
    command = ["nvcc", "-w", *kernel["flags"], str(SPACES / f"{name}.cu"), "-o", str(own / "run")]
    command += [f"-I{path}" for path in [*includes, BENCH.parent / "launcher/include"]]
    command += [f"-L{libraries}", f"-Xlinker=-rpath={libraries}", "-lwarptune_c"]
    output_of([*command, "-lcublas", "-lcuda"], folder)


def main() -> int:
    options = parser(__doc__)
    options.add_argument("names", nargs="*", default=sorted(p.stem for p in SPACES.glob("*.yaml")))
    arguments = options.parse_args()
    warptune = arguments.warptune.resolve()
    if "WARPTUNE_TEST_DATA" not in os.environ or "cuda:0" not in output_of(
        [str(warptune), "devices"], BENCH
    ):
        print("skipped: this needs a GPU and WARPTUNE_TEST_DATA")
        return SKIPPED

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "real").symlink_to(Path(os.environ["WARPTUNE_TEST_DATA"]).resolve() / "real")
        runs: dict[str, Any] = {}
        for name in arguments.names:
            shutil.copy(SPACES / f"{name}.yaml", folder)
            tuned = output_of([str(warptune), "tune", f"{name}.yaml", "--json"], folder)
            (runs[name],) = json.loads(tuned)["runs"]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda name: build(warptune, name, folder), runs))

        for name, run in runs.items():
            # Without nvcc, the launcher can only have taken the stored binary.
            own_ms = float(output_of([f"{name}/run"], folder, CUDACXX="none"))
            best_ms, default_ms = run["best"]["time_ms"], run["default"]["time_ms"]
            counts = {status: count for status, count in run["counts"].items() if count}
            print(
                f"{name}: {counts} in {run['seconds']:.0f} s\n  {run['best']['config']}\n"
                f"  passed {', '.join(run['best']['checks'])}; rejected: {run['rejected']}\n"
                f"  author's choice {default_ms * 1e3:.1f} us, winner {best_ms * 1e3:.1f} us "
                f"({default_ms / best_ms:.2f}x), in its own program {own_ms * 1e3:.1f} us "
                f"({own_ms / best_ms - 1:+.1%})"
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
