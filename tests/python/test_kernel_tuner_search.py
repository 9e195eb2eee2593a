"""warptune.kernel_tuner's spaces, strategies and cache files, on the simulated CUDA driver.

It runs no kernel, but compiles with NVRTC and gives each block size a time of our choosing.
"""

import json
import os
from pathlib import Path

import constraint
import numpy as np
import pytest

from warptune import InputError
from warptune.kernel_tuner import _kernel, tune_cache, tune_kernel, util

DRIVER = Path(os.environ.get("WARPTUNE_BUILD", ""), "lib/simulated")
MICROSECONDS = {32: 900, 64: 500, 128: 300, 256: 400}
BLOCKS = {"block_size_x": list(MICROSECONDS)}
TILES = BLOCKS | {"tile": [1, 2, 3, 4, 5]}
KERNEL = 'extern "C" __global__ void k(int* out) { CHECK; *out = block_size_x; }'


@pytest.fixture(autouse=True)
def simulated(monkeypatch, tmp_path):
    if not (DRIVER / "libcuda.so.1").exists():
        pytest.skip("there is no simulated driver in WARPTUNE_BUILD")
    rules = "".join(f"kernel=k block={block} us={us} " for block, us in MICROSECONDS.items())
    monkeypatch.setenv("LD_LIBRARY_PATH", str(DRIVER))
    monkeypatch.setenv("SIMULATED_CUDA_SCRIPT", rules + "kernel=k block=96 fault=700")
    monkeypatch.setenv("SIMULATED_CUDA_TRACE", str(tmp_path / "trace"))
    monkeypatch.chdir(tmp_path)


def tune(parameters=BLOCKS, check="", source=None, size=4096, name="k", **options):
    source = source or KERNEL.replace("CHECK", check)
    return tune_kernel(name, source, size, [np.zeros(4, np.int32)], parameters, **options)


def configs(results, names=TILES):
    return [tuple(result[name] for name in names) for result in results]


def holds(condition):
    return f'static_assert({condition}, "wrong")'


def test_results_are_in_the_written_order_with_the_devices_times(capsys):
    results, env = tune(
        {"block_size_x": [32, 64, 2048, 128, 256]},
        metrics={"rate": lambda p: 1 / p["time"], "twice": "2 * rate"},
        iterations=4,
        verbose=True,
    )
    assert [r["block_size_x"] for r in results] == list(MICROSECONDS)
    assert [r["time"] for r in results] == pytest.approx([0.9, 0.5, 0.3, 0.4], rel=0.02)
    assert [r["twice"] for r in results] == pytest.approx([2 / r["time"] for r in results])
    assert max(len(r["times"]) for r in results) == 4
    assert env["best_config"] is results[2]
    lines = capsys.readouterr().out.splitlines()
    assert lines[:2] == [
        "Searchspace has 4 configurations after restrictions.",
        f"Using: {env['device_name']}",
    ]
    assert lines[-2] == "BEST PERFORMING CONFIGURATION FOR OBJECTIVE time:"
    assert lines[-1].startswith("block_size_x=128, time=0.30")
    json.dumps((results, env))
    assert os.listdir() == ["trace"]


@pytest.mark.parametrize(
    ("options", "grid"),
    [
        ({"size": (1000, np.int32(7))}, "16, 7, 1"),
        ({"size": "tile * 100", "grid_div_x": []}, "300, 1, 1"),
        ({"size": ("tile", 5, 9), "grid_div_z": ["tile + 1"]}, "1, 5, 3"),
        ({"size": lambda p: (1000, p["tile"]), "grid_div_y": 2}, "16, 2, 1"),
        ({"size": 1000, "grid_div_x": ["block_size_x / 32", "tile"]}, "167, 1, 1"),
        ({"size": 1000, "grid_div_x": lambda p: p["tile"] / 2}, "667, 1, 1"),
    ],
)
def test_grids(options, grid):
    axes = zip("xyz", grid.split(", "), strict=True)
    check = holds(" && ".join(f"grid_size_{axis} == {size}" for axis, size in axes))
    (result,), _ = tune({"block_size_x": [64], "tile": [3]}, check, quiet=True, **options)
    assert "time" in result


def test_values_of_all_kinds_reach_the_source_and_come_back():
    parameters = {
        "threads": np.array([64]),
        "T": ["unsigned short"],
        "min": [np.float32(0.5)],
        "flag": [True],
        "loop_unroll_factor_k": [0, 2],
    }
    source = """extern "C" __global__ void k(int* out) {
        static_assert(sizeof(T) == 2 && min == 0.5 && flag == 1 && kernel_tuner, "wrong");
        int block_size_x = threads;
        #pragma unroll loop_unroll_factor_k
        for (int i = 0; i < out[1]; ++i) out[2] ^= out[i] + block_size_x;
    }"""
    results, _ = tune(parameters, source=source, block_size_names=["threads"])
    assert configs(results, parameters) == [(64, "unsigned short", 0.5, True, n) for n in (0, 2)]
    assert results[0]["flag"] is True
    assert results[0]["time"] == pytest.approx(0.5, rel=0.02)


def test_defines_replace_the_macros_and_a_template_takes_values():
    source = """template <class T, int block_size_x> __global__ void fill(T* out) {
        static_assert(TWICE == 2 * block_size_x && NEXT == block_size_x + 1 && OPTION, "wrong");
        *out = kernel_tuner;
    }"""
    results, _ = tune(
        BLOCKS | {"type": ["int"]},
        name="fill<type, block_size_x>",
        source="constexpr int kernel_tuner = 0;\n" + source,
        defines={"TWICE": lambda p: 2 * p["block_size_x"], "NEXT": "(block_size_x + 1)"},
        compiler_options=["-DOPTION=1"],
    )
    assert ["time" in result for result in results] == [True] * 4


def test_files_and_folders_of_headers(tmp_path):
    (tmp_path / "code/include").mkdir(parents=True)
    (tmp_path / "code/include/far.h").write_text("#define FAR (block_size_x + 1)")
    (tmp_path / "code/near.cu").write_text("#define NEAR (block_size_x + 2)")
    text = KERNEL.replace("CHECK", holds("FAR == 65 && NEAR == 66"))
    (tmp_path / "code/k.cu").write_text('#include <far.h>\n#include "near.cu"\n' + text)
    for source in (["code/k.cu", "code/near.cu"], Path("code/k.cu")):
        options = ["-I", "code/include", "-Imissing"]
        (result,), _ = tune({"block_size_x": [64]}, source=source, compiler_options=options)
        assert "time" in result


@pytest.mark.parametrize("most_bytes", [1 << 20, 500])
def test_each_configuration_gets_its_generated_source(monkeypatch, most_bytes):
    monkeypatch.setattr(_kernel, "MOST_GENERATED_BYTES", most_bytes)

    def generate(params):
        assert params["tile"] != 3
        return KERNEL.replace(
            "CHECK", holds(f"block_size_x * tile == {np.prod([*params.values()])}")
        )

    results, _ = tune(TILES, source=generate, lang="CUDA", restrictions=["tile in (1, 2)"])
    assert configs(results) == [(block, tile) for block in MICROSECONDS for tile in (1, 2)]
    assert all("time" in result for result in results)


def test_what_a_generator_sets_in_its_parameters_is_a_macro():
    def generate(params):
        params["twice"] = 2 * params["tile"]
        params["tile"] = 0
        return KERNEL.replace("CHECK", holds(f"tile == 0 && twice == {params['twice']}"))

    results, _ = tune(TILES, source=generate, lang="CUDA", restrictions=["tile < 3"])
    assert configs(results) == [(block, tile) for block in MICROSECONDS for tile in (1, 2)]
    assert all("time" in result for result in results)


def test_constraints_of_python_constraint():
    results, _ = tune(TILES, restrictions=[constraint.MaxProdConstraint(64)])
    assert configs(results) == [(32, 1), (32, 2), (64, 1)]


def test_a_block_that_no_parameter_sets_is_warned_of():
    with pytest.warns(UserWarning, match="every block has 256 threads"):
        tune({"threads": [32]})
    with pytest.warns(UserWarning, match="block_size_names has 'thraeds'"):
        tune(
            {"threads": [32]},
            source=KERNEL.replace("block_size_x", "1").replace("CHECK", ""),
            block_size_names=["thraeds"],
        )


def test_a_restriction_may_fail_only_where_another_excludes():
    results, _ = tune(TILES, restrictions=["tile != 2", "block_size_x // (tile - 2) == 64"])
    assert configs(results) == [(64, 3), (128, 4)]
    with pytest.raises(ZeroDivisionError):
        tune(TILES, restrictions=["block_size_x // (tile - 2) == 64"])
    with pytest.raises(NameError, match="tlie"):
        tune(TILES, restrictions=["tlie > 1"])
    assert tune(TILES, restrictions=["tile > 5"])[0] == []


def test_failures_are_marked_and_those_of_the_kernel_warned_of():
    check = "__shared__ volatile int s[block_size_x == 32 ? 1 << 20 : 1]; s[*out] = 1;"
    check += holds("block_size_x != 256")
    with pytest.warns(UserWarning, match="2 configurations failed"):
        results, env = tune({"block_size_x": [32, 64, 96, 256]}, check)
    assert [type(result.get("__error__")) for result in results] == [
        util.CompilationFailedConfig,
        type(None),
        util.RuntimeFailedConfig,
        util.CompilationFailedConfig,
    ]
    assert env["best_config"]["block_size_x"] == 64


def test_a_source_that_never_compiles_ends_a_large_search():
    with pytest.raises(RuntimeError, match=r"(?s)no configuration was valid.*misspelt"):
        tune(BLOCKS | {"n": range(40_000)}, "misspelt + n", quiet=True)


@pytest.mark.parametrize(
    ("strategy", "options", "count"),
    [
        ("brute_force", {"max_fevals": 3}, 3),
        ("random_sample", {}, 2),
        ("random_sample", {"fraction": 0.26}, 6),
        ("genetic_algorithm", {"max_fevals": 7}, 7),
        ("pso", {"max_fevals": 1, "x0": [256, 4]}, 1),
    ],
)
def test_budgets(strategy, options, count):
    results, _ = tune(TILES, strategy=strategy, strategy_options=options)
    assert len(set(configs(results))) == len(results) == count
    assert "x0" not in options or configs(results) == [(256, 4)]


def test_a_time_limit_ends_a_search_of_millions():
    huge = BLOCKS | {"a": range(1000), "b": range(1000)}
    results, _ = tune(huge, "out[1] = a * b", quiet=True, strategy_options={"time_limit": 0.5})
    assert 0 < len(results) < 10_000


def test_a_seed_fixes_a_sample():
    samples = [
        set(configs(tune(TILES, strategy="random_sample", seed=seed)[0])) for seed in (1, 1, 2)
    ]
    assert samples[0] == samples[1] != samples[2]


def test_what_is_replaced_is_warned_of():
    with pytest.warns(UserWarning) as caught:
        results, _ = tune(strategy="diff_evo", strategy_options={"popsize": 5})
    assert ["'diff_evo'" in str(caught[0].message), "popsize" in str(caught[1].message)] == [1, 1]
    assert len(results) == 4


def test_objectives():
    metrics = {"GB/s": "block_size_x / time", "cost": lambda p: p["block_size_x"] - 64}
    assert tune(metrics=metrics, objective="GB/s")[1]["best_config"]["block_size_x"] == 256
    _, env = tune(metrics=metrics, objective="cost", strategy="genetic_algorithm")
    assert env["best_config"]["block_size_x"] == 32
    _, env = tune(metrics=metrics, objectives={"time": False, "GB/s": True})
    assert [best["block_size_x"] for best in env["best_config"]] == [128, 256]


def test_under_another_objective_a_slow_candidate_is_not_timed_by_its_first_launch(monkeypatch):
    times = {32: 2, 64: 90, 128: 2, 256: 90, 512: 2, 1024: 90}
    rules = " ".join(f"kernel=k block={block} us={1000 * ms}" for block, ms in times.items())
    # A first launch is not gated, so its time includes the host's.
    monkeypatch.setenv("SIMULATED_CUDA_SCRIPT", "call_us=1000 " + rules)
    # One binary serves all, so each candidate is ready as the one before it ends.
    results, _ = tune(
        {"block_size_x": list(times)},
        source='extern "C" __global__ void k(int* out) {}',
        metrics={"cost": lambda p: p["block_size_x"]},
        objective="cost",
    )
    assert {r["block_size_x"]: r["time"] for r in results} == pytest.approx(times, abs=0.01)


def blocks_launched():
    trace = Path("trace")
    blocks = {int(line.split()[2]) for line in trace.read_text().splitlines()}
    trace.write_text("")
    return blocks


def test_only_a_cache_file_is_remembered_and_a_stopped_run_resumes():
    def stop_at_the_third(params):
        seen.add(params["block_size_x"])
        if len(seen) == 3:
            raise KeyboardInterrupt

    seen = set()
    with pytest.raises(KeyboardInterrupt):
        tune(cache="c", metrics={"stop": stop_at_the_third})
    stored = {int(key) for key in json.loads(Path("c.json").read_text())["cache"]}
    assert len(stored) == 2
    blocks_launched()
    results, _ = tune(cache="c", metrics={"double": "2 * time"})
    assert blocks_launched() == set(MICROSECONDS) - stored
    assert [r["double"] for r in results] == pytest.approx([1.8, 1, 0.6, 0.8], rel=0.02)
    assert configs(tune(cache="c")[0], ["time"]) == configs(results, ["time"])
    assert blocks_launched() == set()
    tune()
    assert blocks_launched() == set(MICROSECONDS)


def test_a_cache_file_forgets_a_fault_that_an_edit_may_mend():
    too_large = "__shared__ volatile int s[block_size_x == 32 ? 1 << 20 : 1]; s[*out] = 1;"
    with pytest.warns(UserWarning, match="1 configurations failed"):
        tune(check=too_large + holds("block_size_x != 128"), cache="c")
    blocks_launched()
    results, env = tune(check=too_large, cache="c")
    assert blocks_launched() == {128}
    assert env["best_config"]["block_size_x"] == 128
    assert "__error__" in results[0]


def test_a_cache_file_that_was_cut_short_or_is_anothers():
    tune(cache="c.json")
    whole = Path("c.json").read_text()
    for options, member in [({"size": 5}, "problem_size"), ({"parameters": TILES}, "tune_params")]:
        with pytest.raises(InputError, match=f"another {member}"):
            tune(cache="c.json", **options)
    assert Path("c.json").read_text() == whole
    Path("c.json").write_text(whole[:-40])
    blocks_launched()
    assert len(tune(cache="c.json")[0]) == len(util.read_cache("c.json")["cache"]) == 4
    assert len(blocks_launched()) == 1
    Path("c.json").write_text("block,time\n32,0.9\n")
    with pytest.raises(InputError, match=r"c\.json is damaged"):
        tune(cache="c.json")


def test_simulation_needs_no_device(monkeypatch):
    measured, _ = tune(TILES, cache="c", restrictions=["tile < 5"])
    monkeypatch.delenv("LD_LIBRARY_PATH")
    simulated, env = tune_cache("c.json")
    assert configs(simulated, [*TILES, "time"]) == configs(measured, [*TILES, "time"])
    assert env["simulated_time"] > 0
    options = {"cache": "c", "simulation_mode": True}
    some, _ = tune(TILES, strategy="pso", strategy_options={"max_fevals": 6}, **options)
    assert len(set(configs(some)) & set(configs(measured))) == 6
    with pytest.raises(InputError, match="'block_size_x': 32, 'tile': 5"):
        tune(TILES, **options)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"observers": [object()]}, NotImplementedError, "observers"),
        ({"parallel": True}, NotImplementedError, "parallel"),
        ({"compiler": "g++"}, NotImplementedError, "compiler"),
        ({"platform": 1}, NotImplementedError, "platform"),
        ({"lang": "HIP"}, NotImplementedError, "HIP"),
        ({"source": "void k() {}"}, NotImplementedError, "is C"),
        ({"strategy": object()}, NotImplementedError, "strategy"),
        ({"parameters": {"nvml_gr_clock": [1]}}, NotImplementedError, "nvml_gr_clock"),
        ({"strategy": "quick"}, ValueError, "no strategy 'quick'"),
        ({"strategy_options": {"max_feval": 3}}, ValueError, "max_feval"),
        ({"strategy_options": {"max_fevals": 0}}, ValueError, "max_fevals"),
        ({"objective": "speed"}, ValueError, "objective_higher_is_better"),
        ({"objective": "energy"}, ValueError, "'energy' is neither"),
        ({"parameters": {"block_size_x": []}}, ValueError, "no values"),
        ({"parameters": {"times": [2]}}, ValueError, "named 'times'"),
        ({"parameters": {"block_size_x": 32}}, TypeError, "list of values"),
        ({"size": 1e6}, TypeError, "problem_size"),
        ({"answer": [np.zeros(5, np.int32)]}, ValueError, "5 elements"),
        ({"answer": [np.zeros(4, np.int8)]}, TypeError, "int8"),
        ({"answer": [None, None]}, TypeError, "answer has 2"),
        ({"source": "missing.cu"}, FileNotFoundError, "missing.cu"),
        ({"cmem_args": {"weights": np.ones(2)}}, ValueError, "weights"),
        ({"device": 9}, RuntimeError, "cuda:9"),
    ],
)
def test_refusals_name_their_cause(options, error, words):
    with pytest.raises(error, match=words):
        tune(**options)
