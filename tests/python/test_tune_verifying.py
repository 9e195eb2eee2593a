"""warptune.tune: the caller's arguments, reference and comparison."""

import numpy as np
import pytest
from tuning_support import N, X, cpu, doubled, query, space, statuses, tune

import warptune
from warptune import _tune

pytestmark = pytest.mark.filterwarnings("ignore::warptune.TuningWarning")


def within(rtol):
    return lambda outputs, expected: np.allclose(outputs["out"], expected["out"], rtol=rtol)


def test_the_kernel_gets_the_callers_arrays_and_numbers(tmp_path):
    values = X.reshape(10, -1)
    arguments = {"in": values, "factor": np.float32(0.5), "n": N, "out": np.zeros_like(values)}
    outputs = _tune.run_once(
        space("tripled"), {"way": "tripled"}, arguments=arguments, device="opencl", cache=tmp_path
    )
    np.testing.assert_array_equal(outputs["out"], 0.75 * values, strict=True)
    assert not arguments["out"].any()


def test_the_reference_overrules_a_wrong_default(tmp_path):
    result = tune(
        tmp_path, space("tripled", "right", "gap"), arguments={"in": X}, reference=doubled
    )
    assert statuses(result) == {"tripled": "wrong_result", "right": "ok", "gap": "wrong_result"}


def test_the_reference_is_given_the_spaces_own_inputs_and_a_second_draw(tmp_path):
    least = []

    def reference(args):
        least.append(args["in"].min())
        return {"out": args["factor"] * args["in"][: args["n"]].astype(np.float64)}

    result = tune(tmp_path, space("unsigned", "right"), reference=reference)
    assert statuses(result) == {"unsigned": "wrong_result", "right": "ok"}
    assert least[0] >= 0 > least[1]
    assert "negative_inputs" in result.best.checks


def test_a_reference_that_gives_nan_on_negative_inputs_blames_nobody(tmp_path):
    def reference(args):
        return {"out": np.where(args["in"] < 0, np.nan, 2 * args["in"])}

    with pytest.warns(warptune.TuningWarning, match="no candidate is checked on negative inputs"):
        result = tune(tmp_path, space("unsigned"), reference=reference)
    assert "second_draw" in result.best.checks
    assert "negative_inputs" not in result.best.checks


def test_a_reference_of_nothing_but_nan_is_refused(tmp_path):
    with pytest.raises(warptune.TuningFailed, match=r"reference \(the caller's\).*NaN"):
        tune(tmp_path, space(), reference=lambda _: {"out": np.full(N, np.nan)})


@pytest.mark.parametrize("arguments", [{"in": X}, {}])
def test_another_reference_reuses_no_verdict(tmp_path, arguments):
    the_space = space("right", "tripled")
    for factor, winner in [(2, "right"), (3, "tripled"), (2, "right")]:
        result = tune(
            tmp_path,
            the_space,
            arguments=arguments,
            reference=lambda args, factor=factor: {"out": factor * args["in"]},
        )
        assert result.best.config == query(tmp_path, the_space)["config"] == {"way": winner}
    # Only the one that the second reference found wrong is verified again.
    assert result.runs[0].measured == 1


def test_other_arguments_reuse_no_verdict(tmp_path):
    the_space = space("right", "unsigned")
    assert statuses(tune(tmp_path, the_space, arguments={"in": X}))["unsigned"] == "ok"
    assert statuses(tune(tmp_path, the_space, arguments={"in": -X}))["unsigned"] != "ok"
    assert (
        statuses(tune(tmp_path, the_space, arguments={"in": -X, "factor": 0}))["unsigned"] == "ok"
    )


def test_a_winner_that_fails_at_other_sizes_is_not_lent(tmp_path):
    the_space = space("right", "even")

    def reference(args):
        assert args["n"] == N
        return {"out": 2 * X}

    hooks = _tune.Hooks(score=lambda candidate: 2 - (candidate.config["way"] == "even"))
    options = {"device": cpu(), "cache": tmp_path / "cache", "progress": False}
    _tune.call(the_space, hooks, arguments={"in": X}, reference=reference, **options)
    assert "unwritten" in query(tmp_path, the_space)["not_lent"]
    assert query(tmp_path, the_space, "--problem", "n=777")["config"] == {"way": "right"}


def test_a_comparison_replaces_the_tolerances_and_nothing_else(tmp_path):
    the_space = space("right", "rough", "tripled", "gap")
    result = tune(tmp_path, the_space, compare=lambda *pair: within(0.01)(*pair))
    assert statuses(result) == {
        "right": "ok",
        "rough": "ok",
        "tripled": "wrong_result",
        "gap": "wrong_result",
    }
    answer = query(tmp_path, the_space)
    assert answer["from_caller"] == ["comparison"]
    assert answer["checks"][-2:] == ["second_draw", "nearby_sizes_alone"]
    assert list(answer["checks_not_made"]) == ["negative_inputs"]
    assert statuses(tune(tmp_path, the_space, compare=lambda *_: True))["gap"] == "wrong_result"


def test_another_comparison_has_the_last_word(tmp_path):
    the_space = space("rough", "right")
    options = {"arguments": {"in": X}, "reference": doubled}
    with pytest.raises(warptune.TuningFailed, match="comparison rejects"):
        tune(tmp_path, the_space, compare=lambda *_: False, **options)
    assert statuses(tune(tmp_path, the_space, compare=within(0.01), **options))["rough"] == "ok"
    assert statuses(tune(tmp_path, the_space, compare=within(1e-6), **options))["rough"] != "ok"

    # A stopped run resumes with the verdicts that it had, but its finalists are judged anew.
    def stop(progress):
        if progress.step == "re-timing the finalists":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(tmp_path, the_space, compare=within(0.01), progress=stop, **options)
    result = tune(tmp_path, the_space, compare=lambda out, _: out["out"][0] > 2, **options)
    assert result.runs[0].reused == 2
    assert result.best.config == query(tmp_path, the_space)["config"] == {"way": "rough"}


def test_a_comparison_needs_no_reference_and_sees_equal_outputs_once(tmp_path):
    calls = []

    def compare(outputs, expected):
        calls.append(expected)
        return np.array_equal(outputs["out"], 2 * X)

    the_space = space("tripled", "right", verify={"reference": "none"})
    result = tune(tmp_path, the_space, arguments={"in": X}, compare=compare)
    assert statuses(result) == {"tripled": "wrong_result", "right": "ok"}
    assert calls == [{}, {}]
    assert query(tmp_path, the_space)["verified"]


PARTS = {
    "kernel": {
        "function": "parts",
        "code": """
        typedef struct { int step; float bias; } Settings;
        __kernel void parts(__global int* sums, __global float* rows, __global const int* in,
                            Settings settings, int pitch, int error) {
          const int i = get_global_id(0);
          sums[i] = in[i] * settings.step + error;
          rows[i / 4 * pitch + i % 4] += settings.bias;
        }""",
    },
    "parameters": {name: {"values": [0, 1], "define": "never"} for name in ("error", "unused")},
    "constraints": ["unused == 0"],
    "launch": {"block": 8, "grid": 1},
    "arguments": [
        {
            "name": "sums",
            "type": "int32",
            "size": 8,
            "access": "write",
            "verify": {"reduce": "sum"},
        },
        {
            "name": "rows",
            "type": "float32",
            "size": 12,
            "access": "read_write",
            "verify": {"elements": {"shape": [2, 4], "strides": [6, 1]}},
        },
        {"name": "in", "type": "int32", "size": 8},
        {
            "name": "settings",
            "type": "struct",
            "fields": [
                {"name": "step", "type": "int32", "value": 1},
                {"name": "bias", "type": "float32", "value": 0},
            ],
        },
        {"name": "pitch", "type": "int32", "value": 6},
        {"name": "error_", "type": "int32", "value": "error"},
    ],
    "timing": {"finals_seconds": 0},
}


def test_totals_padded_outputs_and_structs(tmp_path):
    settings = np.array((3, 0.5), dtype=[("step", "i4"), ("bias", "f4")])[()]

    def reference(args):
        return {"sums": 3 * args["in"].sum(), "rows": args["rows"].reshape(2, 6)[:, :4] + 0.5}

    arguments = {"in": np.arange(8, dtype=np.int32), "settings": settings}
    result = tune(tmp_path, PARTS, arguments=arguments, reference=reference)
    assert [row["status"] for row in result.results] == ["ok", "wrong_result"]
    assert "is 92, and the reference's is 84" in result.results[1]["message"]
    with pytest.raises(warptune.InputError, match="'settings' takes a struct of 8 bytes"):
        tune(tmp_path, PARTS, arguments={"settings": b"1234"})


class Foreign:
    """An array that has nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_any_array_with_dlpack_serves(tmp_path):
    given = Foreign(X)

    def reference(args):
        assert args["in"] is given
        return {"out": Foreign(2 * X)}

    assert tune(tmp_path, space("right"), arguments={"in": given}, reference=reference).best


def test_tensors_of_pytorch_serve(tmp_path, torch):
    x = torch.rand(10, N // 10, requires_grad=True)
    result = tune(tmp_path, space("tripled", "right"), arguments={"in": x}, reference=doubled)
    assert result.best.config == {"way": "right"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"in": X.astype(np.float64)}, "'in' holds float32, but is given float64"),
        ({"in": X.view(np.int32)}, "'in' holds float32, but is given int32"),
        ({"in": X[:-1]}, "'in' has 1000 elements for n=1000, but is given 999"),
        ({"out": np.tile(X, 2)}, "'out' has 1000 elements for n=1000, but is given 2000"),
        ({"in": np.tile(X, 2)[::2]}, "'in' is not contiguous"),
        ({"in": X.reshape(10, -1).T}, "'in' is not contiguous"),
        ({"in": X.astype(">f4")}, "'in' cannot be shared"),
        ({"in": X.tolist()}, "'in' takes a NumPy, PyTorch or CuPy array, not list"),
        ({"in": tuple(X)}, "'in' takes a NumPy, PyTorch or CuPy array, not a tuple"),
        ({"in": None}, "'in' takes a NumPy"),
        ({"in": 1.0}, "'in' takes an array of float32, and is given a number"),
        ({"inn": X}, "'inn' is none of the space's. Did you mean 'in'"),
        ({"factor": X}, "'factor' takes a number of type float32"),
        ({"n": 1.5}, "'n' is refused"),
        ({"n": 2**70}, "'n' is given an integer of more than 64 bits"),
        ({"n": 2 * N}, "'n' is given 2000, but for n=1000 the space makes it 1000"),
        ({"way_index": 1}, "'way_index' follows a parameter"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, arguments, cause):
    with pytest.raises(warptune.InputError, match=f"argument {cause}"):
        tune(tmp_path, space(), arguments=arguments)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (X, "must return a dict with 'out', not ndarray"),
        ({}, "gives nothing for 'out'"),
        ({"out": X, "in": X}, "gives 'in', which is no compared output"),
        ({"out": X[:-1]}, "gives 999 elements for 'out'"),
        ({"out": Foreign(X.astype(np.float64))}, "gives float64 for 'out', which holds float32"),
        ({"out": "text"}, "reference's output 'out' takes a NumPy"),
    ],
)
def test_a_bad_output_of_the_reference_is_named(tmp_path, outputs, cause):
    with pytest.raises(warptune.InputError, match=cause):
        tune(tmp_path, space(), arguments={"in": X}, reference=lambda _: outputs)


def test_a_function_that_cannot_be_meant_so_is_refused(tmp_path):
    with pytest.raises(warptune.InputError, match="must return True or False, not NoneType"):
        tune(tmp_path, space(), compare=lambda *_: None)
    with pytest.raises(ValueError, match="read-only"):
        tune(tmp_path, space(), arguments={"in": X}, reference=lambda args: args["in"].fill(0))
