#!/usr/bin/env python3
"""How much sooner this host compiles on all its cores than on one, with NVRTC and no tuner.

That is about what a tuner can gain over one that compiles in turn. Virtual cores that share a
physical one show here, even where the machine does not disclose it.

Needs cuda-python from PyPI, and no GPU.
"""

import argparse
import multiprocessing
import os
import statistics
import time
from typing import Any

from common import BENCH, without_compile_caches
from cuda.bindings import nvrtc

SOURCE = (BENCH / "convolution.cu").read_bytes()
TILES = ((1, 1), (1, 2), (2, 1), (2, 2))


def checked(reply: tuple[Any, ...]) -> tuple[Any, ...]:
    if reply[0] != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        raise RuntimeError(f"NVRTC: {reply[0].name}")
    return reply[1:]


def compile_convolution(tile_x: int, tile_y: int) -> None:
    macros = {"block_size_x": 32, "block_size_y": 4, "padding": 0}
    macros |= {"tile_size_x": tile_x, "tile_size_y": tile_y}
    options = [b"--gpu-architecture=sm_90"]
    options += [f"-D{name}={value}".encode() for name, value in macros.items()]
    (program,) = checked(nvrtc.nvrtcCreateProgram(SOURCE, b"convolution.cu", 0, [], []))
    try:
        checked(nvrtc.nvrtcCompileProgram(program, len(options), options))
    finally:
        checked(nvrtc.nvrtcDestroyProgram(program))


def seconds_a_compile(_process: int) -> float:
    start = time.perf_counter()
    for tile in TILES:
        compile_convolution(*tile)
    return (time.perf_counter() - start) / len(TILES)


def time_side_by_side(processes: int) -> float:
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        return statistics.mean(pool.map(seconds_a_compile, range(processes), chunksize=1))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    os.environ.update(without_compile_caches())
    compile_convolution(*TILES[0])  # The forked processes start with the library loaded.
    cores = len(os.sched_getaffinity(0))
    counts = sorted({1, (cores + 1) // 2, cores})
    # In turns, since a shared host's speed drifts.
    rounds = [{count: time_side_by_side(count) for count in counts} for _ in range(3)]
    seconds = {count: statistics.median(times[count] for times in rounds) for count in counts}
    print("processes  a compile  throughput")
    for count in counts:
        print(f"{count:9}{seconds[count]:9.2f} s{count * seconds[1] / seconds[count]:12.1f}")


if __name__ == "__main__":
    main()
