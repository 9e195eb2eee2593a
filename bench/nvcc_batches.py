#!/usr/bin/env python3
"""Compiles 128 candidates of a file with host code: by `warptune compile --all`, and by one call
of nvcc each on the same cores. Compares the time and the machine code. Needs no GPU."""

import itertools
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import BENCH, parser

SOURCE = BENCH / "host_program.cu"
VALUES = {
    "TILE_X": [32, 16, 64, 128],
    "TILE_Y": [8, 4],
    "ROWS": [1, 2, 3, 4],
    "RADIUS": [2, 1, 3, 4],
}


def space(as_macros: bool) -> dict[str, Any]:
    """With macros each candidate has a source of its own. Without, they are one's instances."""
    names = list(VALUES) if as_macros else [f"argument_{i}" for i in range(len(VALUES))]
    return {
        "kernel": {"source": str(SOURCE), "function": f"blur<{', '.join(names)}>"},
        "parameters": dict(zip(names, VALUES.values(), strict=True)),
        "compile": {"compiler": "nvcc", "options": ["-O3"]},
        "launch": {"block": names[:2], "grid": 1},
        "arguments": [
            {"name": "out", "type": "float32", "size": 4096, "access": "write"},
            {"name": "in", "type": "float32", "size": 4096},
            *({"name": name, "type": "int32", "value": 64} for name in ("width", "height")),
        ],
    }


def code_of_blur(cubin: bytes) -> dict[bytes, bytes]:
    """The machine code of each instance of the kernel, by its mangled template arguments."""
    (table,) = struct.unpack_from("<Q", cubin, 40)
    count, names_index = struct.unpack_from("<HH", cubin, 60)
    sections = [struct.unpack_from("<I20xQQ", cubin, table + 64 * i) for i in range(count)]
    names = cubin[sections[names_index][1] :]
    found = {}
    for name_offset, offset, size in sections:
        name = names[name_offset : names.index(b"\0", name_offset)]
        if name.startswith(b".text.") and b"4blurI" in name:
            found[name.split(b"4blurI")[1].split(b"EE")[0]] = cubin[offset : offset + size]
    return found


def singly(folder: Path, jobs: int) -> tuple[float, dict[bytes, bytes]]:
    def compile_one(values: tuple[int, ...]) -> dict[bytes, bytes]:
        output = folder / ("-".join(map(str, values)) + ".cubin")
        macros = [f"-D{name}={value}" for name, value in zip(VALUES, values, strict=True)]
        command = ["nvcc", "-O3", "-arch=sm_90", "-cubin", *macros, str(SOURCE), "-o", str(output)]
        subprocess.run(command, check=True)
        return code_of_blur(output.read_bytes())

    start = time.monotonic()
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(compile_one, itertools.product(*VALUES.values())))
    return time.monotonic() - start, {key: code for one in results for key, code in one.items()}


def batched(
    warptune: Path, folder: Path, jobs: int, as_macros: bool
) -> tuple[float, float, dict[bytes, bytes]]:
    """The seconds, the largest process's megabytes, and the machine code."""
    folder.mkdir()
    (folder / "space.yaml").write_text(json.dumps(space(as_macros)))
    command = [str(warptune), "compile", str(folder / "space.yaml"), "--all", "--arch", "sm_90"]
    command += ["--jobs", str(jobs), "--cache", str(folder / "cache")]
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - start
    if status != 0:
        sys.exit("warptune failed")
    code = {}
    for file in (folder / "cache/.compiled").glob("*/*.bin"):
        code.update(code_of_blur(file.read_bytes().split(b"\n", 2)[2]))
    return seconds, usage.ru_maxrss / 1024, code


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        baseline, expected = singly(Path(scratch), arguments.jobs)
        print(f"{len(expected)} candidates, {arguments.jobs} jobs; one call each: {baseline:.1f} s")
        all_equal = True
        for label, as_macros in (("macros", True), ("template arguments", False)):
            seconds, megabytes, code = batched(
                arguments.warptune, Path(scratch) / label, arguments.jobs, as_macros
            )
            equal = sum(code.get(key) == value for key, value in expected.items())
            all_equal &= equal == len(expected)
            print(
                f"as {label}: {seconds:.1f} s, {baseline / seconds:.1f} times sooner; "
                f"{megabytes:.0f} MB at most; {equal} with equal machine code"
            )
    return 0 if all_equal else 1


if __name__ == "__main__":
    sys.exit(main())
