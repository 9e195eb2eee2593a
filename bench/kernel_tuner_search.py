"""How long Kernel Tuner takes to come near the optimum, with the strategy that suits it best.

Its strategies are simulated on exhaustive results. The median search of the best one is then
replayed on the device, in one `tune_kernel` call. That call's wall time leaves out Python's start,
the strategy's own time and the configurations that fail.
"""

import contextlib
import io
import json
import math
import multiprocessing
import random
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import scipy.stats  # noqa: F401  Its import draws numbers, so it must come before any seeding.
from contest import Contest, import_back_end
from numpy.random import default_rng
from threadpoolctl import threadpool_limits

NEAR = 1.02
STRATEGIES = (
    "adaptive_tabu_greywolf",
    "basinhopping",
    "bayes_opt",
    "diff_evo",
    "dual_annealing",
    "firefly_algorithm",
    "genetic_algorithm",
    "greedy_ils",
    "greedy_mls",
    "hybrid_vndx",
    "mls",
    "ordered_greedy_mls",
    "pso",
    "random_sample",
    "simulated_annealing",
)
# Some strategies arrive at once or very late, so a median of few searches is a matter of luck.
SEEDS = 201
# A search that needs more counts as never arriving. Simulated annealing cools to fit this too.
MOST_EVALUATIONS = 250
# Kernel Tuner launches once to verify and seven times to measure, and compares on the host.
LAUNCHES = 8
COMPARING_MS_PER_BYTE = 3e-6


class Truth:
    """A Kernel Tuner cache file that holds every configuration."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.entries = json.loads(file.read_text())["cache"]
        self.times = {key: e["time"] for key, e in self.entries.items() if "__error__" not in e}
        self.optimum = min(self.times.values())
        self.near = {key for key, ms in self.times.items() if ms <= NEAR * self.optimum}


def seeded_generator(seed: int | None = None) -> np.random.Generator:
    """For SciPy's Latin hypercubes, which Kernel Tuner leaves without a seed."""
    return default_rng(random.getrandbits(64) if seed is None else seed)


class Arrived(BaseException):
    """Ends a simulation, past any handler of the strategy's."""


@dataclass(frozen=True)
class Script:
    """A strategy for Kernel Tuner that tries these configurations, in order."""

    configs: tuple[tuple[int, ...], ...]

    def tune(self, _space: object, runner: Any, options: object) -> object:  # noqa: ANN401
        return runner.run(self.configs, options)


class KernelTunerSearch:
    def __init__(self, contest: Contest, truth: Truth) -> None:
        self.contest = contest
        self.truth = truth

    def simulate(self, strategy: str, seed: int) -> list[str]:
        """The distinct valid configurations up to the first near one, or none if it finds none."""
        tried: dict[str, None] = {}

        def note(result: dict[str, Any]) -> int:
            key = self.contest.key_of(result)
            tried[key] = None
            if key in self.truth.near:
                raise Arrived
            return 0

        random.seed(seed)
        np.random.seed(seed)
        try:
            with (
                mock.patch("numpy.random.default_rng", seeded_generator),
                warnings.catch_warnings(action="ignore"),
                contextlib.redirect_stdout(io.StringIO()),
            ):
                self.contest.run_kernel_tuner(
                    self.contest.parameters,
                    cache=str(self.truth.file),
                    simulation_mode=True,
                    strategy=strategy,
                    strategy_options={"max_fevals": MOST_EVALUATIONS},
                    metrics={"noted": note},
                )
        except Arrived:
            return list(tried)
        except IndexError:
            # diff_evo does so in Kernel Tuner 1.4.0, where a space is small beside its population.
            print(f"  {strategy} raised IndexError with seed {seed}")
        return []

    def estimate_seconds(self, keys: list[str]) -> float:
        """Good enough to rank searches. One that never came near takes for ever."""
        comparing = COMPARING_MS_PER_BYTE * self.contest.expected.nbytes
        costs = (
            self.truth.entries[key]["compile_time"] + LAUNCHES * self.truth.times[key] + comparing
            for key in keys[:1] + keys  # It warms up by doing its first twice.
        )
        return float(sum(costs)) / 1e3 if keys else math.inf

    def median_of_best_strategy(self) -> list[str]:
        global _search  # Forked workers inherit it, so the arrays are not pickled for each job.
        _search = self
        jobs = [(strategy, seed) for strategy in STRATEGIES for seed in range(SEEDS)]
        with threadpool_limits(1), multiprocessing.get_context("fork").Pool() as pool:
            searches = pool.starmap(_simulate, jobs, chunksize=1)
        medians = {
            strategy: sorted(searches[i * SEEDS :][:SEEDS], key=self.estimate_seconds)[SEEDS // 2]
            for i, strategy in enumerate(STRATEGIES)
        }
        ranked = sorted(medians.items(), key=lambda item: self.estimate_seconds(item[1]))
        print("Kernel Tuner's median searches, with estimated costs:")
        for strategy, keys in ranked:
            cost = f"{len(keys)} evaluations, {self.estimate_seconds(keys):.1f} s"
            print(f"  {strategy}: {cost if keys else 'did not come near'}")
        if not ranked[0][1]:
            raise SystemExit("no strategy of Kernel Tuner came near in half of its searches")
        return ranked[0][1]

    def time_on_device(self, keys: list[str], backend: str) -> float:
        configs = [tuple(self.contest.config_of(key).values()) for key in keys]
        script = Script(tuple(configs))
        import_back_end(backend)
        start = time.perf_counter()
        results = self.contest.run_kernel_tuner(self.contest.parameters, backend, strategy=script)
        seconds = time.perf_counter() - start
        for part in ("compile_time", "verification_time", "benchmark_time"):
            print(f"Kernel Tuner: {part} {sum(result[part] for result in results) / 1e3:.2f} s")
        # Times that disagree would mean that one of the two did not really run its kernels.
        ratios = [r["time"] / self.truth.times[k] for r, k in zip(results, keys, strict=True)]
        print(f"its kernel times over warptune's: {min(ratios):.2f} to {max(ratios):.2f}")
        return seconds


_search: KernelTunerSearch


def _simulate(strategy: str, seed: int) -> list[str]:
    return _search.simulate(strategy, seed)
