"""Kernels that warptune and Kernel Tuner both tune, from one source and on the same arrays."""

import importlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from common import BENCH
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Parameters = dict[str, list[int]]
PORTABLE_HEADER = BENCH.parent / "core/include/warptune/portable.h"

LANGUAGES = {"cuda": "nvcuda", "opencl": "OpenCL"}


def import_back_end(backend: str = "cuda") -> None:
    """Kernel Tuner would otherwise do so within the call that is timed."""
    importlib.import_module(f"kernel_tuner.backends.{LANGUAGES[backend].lower()}")


@dataclass
class Contest:
    function: str
    source: str
    side: int
    parameters: Parameters
    inputs: dict[str, Floats]
    expected: Floats

    def key_of(self, config: dict[str, Any]) -> str:
        return ",".join(str(config[name]) for name in self.parameters)

    def config_of(self, key: str) -> dict[str, int]:
        return dict(zip(self.parameters, map(int, key.split(",")), strict=True))

    def write_space(self, folder: Path) -> dict[str, Any]:
        """Puts the source and the arrays in `folder`, and returns warptune's space for them."""
        source = folder / f"{self.function}.cu"
        source.write_text(self.source)
        files = {}
        for name, array in (self.inputs | {"out": self.expected}).items():
            files[name] = str(folder / f"{self.function}-{name}.npy")
            np.save(files[name], array)
        kernel = {"source": str(source), "function": self.function, "backends": ["cuda", "opencl"]}
        arguments = [{"name": "out", "type": "float32", "size": self.side**2, "access": "write"}]
        arguments += [
            {"name": name, "type": "float32", "size": array.size, "fill": {"file": files[name]}}
            for name, array in self.inputs.items()
        ]
        return {
            "name": self.function,
            "kernel": kernel,
            "problem": {"size_x": [self.side], "size_y": [self.side]},
            "parameters": self.parameters,
            "launch": {
                "block": ["block_size_x", "block_size_y"],
                "grid": [f"ceil_div({self.side}, block_size_{a} * tile_size_{a})" for a in "xy"],
            },
            "arguments": arguments,
            "verify": {"reference": {"files": {"out": files["out"]}}, "rtol": 1e-5, "atol": 1e-6},
        }

    def run_kernel_tuner(
        self, parameters: Parameters, backend: str = "cuda", **options: object
    ) -> list[dict[str, Any]]:
        """Its results, in the order of evaluation. It verifies as warptune does."""
        results: list[dict[str, Any]] = kernel_tuner.tune_kernel(
            self.function,
            self.source.replace("#include <warptune/portable.h>", PORTABLE_HEADER.read_text()),
            (self.side, self.side),
            [np.zeros_like(self.expected), *self.inputs.values()],
            parameters,
            grid_div_x=["block_size_x", "tile_size_x"],
            grid_div_y=["block_size_y", "tile_size_y"],
            answer=[self.expected, *(None for _ in self.inputs)],
            lang=LANGUAGES[backend],
            quiet=True,
            **options,
        )[0]
        return results


def convolution(parameters: Parameters) -> Contest:
    """Bound by compiling. CUDA only."""
    side, width = 2048, 15
    random = np.random.default_rng(1)
    image = random.random((side + width - 1,) * 2, dtype=np.float32)
    weights = random.random((width, width), dtype=np.float32)
    expected = np.zeros((side, side))
    for (i, j), weight in np.ndenumerate(weights):
        expected += weight * image[i : i + side, j : j + side]
    source = (BENCH / "convolution.cu").read_text()
    inputs = {"in": image, "weights": weights}
    return Contest("convolve", source, side, parameters, inputs, expected.astype(np.float32))


def matrix_product(parameters: Parameters, side: int) -> Contest:
    """Bound by running. Every block's tile must divide `side`."""
    random = np.random.default_rng(1)
    # Small whole numbers add up exactly, in any order.
    a, b = (random.integers(1, 9, (side, side)).astype(np.float32) for _ in "ab")
    source = f"#define SIDE {side}\n" + (BENCH / "matrix_product.cu").read_text()
    return Contest("multiply", source, side, parameters, {"a": a, "b": b}, a @ b)
