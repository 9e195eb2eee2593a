"""warptune.Kernel with NumPy arrays on OpenCL, and with CuPy's and PyTorch's on a GPU."""

import ctypes
import gc
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import numpy as np
import pytest
from tuning_support import cpu

from warptune import Error, InputError, Kernel, NotTuned, tune

ROOT = Path(__file__).parents[2]
SCALE = ROOT / "examples/scale/scale.yaml"
ARGUMENTS = ROOT / "examples/arguments"
N = 1000
RAMP = np.arange(N, dtype=np.float32)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WARPTUNE_CACHE", str(tmp_path / "cache"))


class TensorLike:
    """As PyTorch's tensors, it has a length and an item, but is no sequence to Python's C API."""

    def __len__(self):
        return 1

    def item(self):
        return 2.0


@pytest.fixture
def no_garbage():
    """An earlier test's Kernel waits for the device when it is collected, which ends a capture."""
    gc.collect()


@pytest.fixture(
    params=["numpy", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "torch"))]
)
def library(request):
    """A device, with the ways to and from its arrays."""
    if request.param == "numpy":
        return SimpleNamespace(device="opencl", put=np.array, get=np.array)
    device = request.getfixturevalue("gpu")
    module = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return SimpleNamespace(device=device, put=module.array, get=module.asnumpy)
    return SimpleNamespace(
        device=device,
        put=lambda values: module.tensor(values, device=device),
        get=lambda tensor: tensor.cpu().numpy(),
    )


def space_of(parameters, body, arguments):
    code = f"#include <warptune/portable.h>\nWT_KERNEL k({parameters}) {{ {body} }}"
    return {
        "kernel": {"code": code, "function": "k", "backends": ["cuda", "opencl"]},
        "parameters": {"unused": [1]},
        "launch": {"block": 1, "grid": 1},
        "arguments": arguments,
    }


def test_the_winner_of_a_file_or_a_dict_runs(library, tmp_path):
    as_dict = space_of(
        "WT_GLOBAL int* out",
        "*out = 7 + 0 * unused;",
        [{"name": "out", "type": "int32", "size": 1, "access": "write"}],
    ) | {"parameters": {"unused": [1, 2]}}
    where = {"device": library.device, "cache": tmp_path / "other"}
    best = tune(as_dict, progress=False, **where).best
    kernel = Kernel(as_dict, strict=True, **where)
    out = library.put(np.zeros(1, np.int32))
    kernel.launch({}, out)
    assert library.get(out) == [7]
    assert (kernel.choice({}).match, kernel.choice({}).config) == ("exact", best.config)

    shipped = Kernel(as_dict, device=library.device, shipped_caches=[where["cache"]])
    assert shipped.choice({}).match == "exact"
    with pytest.raises(NotTuned):
        Kernel(as_dict, device=library.device, strict=True).launch({}, out)


def test_a_forced_configuration_runs(library):
    scale = Kernel(SCALE, device=library.device, config={"block_size": 64, "per_thread": 4})
    out = library.put(np.zeros((10, 100), np.float32))
    scale.launch(MappingProxyType({"n": np.int64(N)}), out, library.put(RAMP), 0.5, N)
    assert (library.get(out).ravel() == RAMP / 2).all()
    choice = scale.choice({"n": N})
    assert (choice.match, choice.grid, choice.block) == ("forced", (4, 1, 1), (64, 1, 1))


def test_slices_aliases_and_empty_arrays(library):
    scale = Kernel(SCALE, device=library.device)
    values = library.put(RAMP)
    scale.launch({"n": 10}, values[3:13], values[101:], 2, 10)
    expected = RAMP.copy()
    expected[3:13] = 2 * RAMP[101:111]
    assert (library.get(values) == expected).all()
    scale.launch({"n": N}, values, values, -1, N)
    scale.launch({"n": 0}, values[:0], values[:0], 5, 0)
    assert (library.get(values) == -expected).all()


def test_numbers_are_converted_to_the_spaces_types(library):
    types = {"a": "int8", "b": "uint64", "c": "float32", "d": "float64", "e": "uint8"}
    kernel = Kernel(
        space_of(
            "WT_GLOBAL double* out, signed char a, unsigned long b, float c, double d, "
            "unsigned char e",
            "out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e;",
            [{"name": "out", "type": "float64", "size": 5, "access": "write"}]
            + [{"name": name, "type": type_, "value": 0} for name, type_ in types.items()],
        ),
        device=library.device,
    )
    for given in [
        (-128, 2**63, 3, 0.1, True),
        (0, 0, -np.inf, np.inf, 255),
        (np.int64(5), np.uint64(2**63), np.float16(1.5), np.float32(0.25), np.bool_(True)),
    ]:
        out = library.put(np.zeros(5))
        kernel.launch({}, out, *given)
        assert library.get(out).tolist() == [float(one) for one in given]


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("in", lambda put: put(RAMP.astype(np.float64)), "holds float32, but is given float64"),
        ("in", lambda put: put(RAMP.astype(np.int32)), "holds float32, but is given int32"),
        ("out", lambda put: put(RAMP[:-1]), "needs 4000 bytes .* has 3996"),
        ("in", lambda put: put(np.tile(RAMP, 2))[::2], r"not contiguous.*\(1000\).*\(2\)"),
        ("in", lambda put: put(RAMP.reshape(10, 100)).T, "not contiguous"),
        ("in", lambda put: RAMP.tolist(), "array, not list"),
        ("out", lambda put: None, "array, not NoneType"),
        ("out", lambda put: 4096, "array, not int"),
        ("factor", lambda put: "2", "takes a number, not str"),
        ("factor", lambda put: 1j, "takes a number, not complex"),
        ("factor", lambda put: np.complex64(1j), "takes a number"),
        ("factor", lambda put: put(RAMP[:1]), "takes a number"),
        ("factor", lambda put: TensorLike(), "takes a number"),
        ("n", lambda put: 2.5, "is refused"),
        ("n", lambda put: 2**31, "is refused"),
        ("n", lambda put: 2**64, "beyond 64 bits"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_runs(library, name, make, message):
    scale = Kernel(SCALE, device=library.device)
    out = library.put(RAMP)
    right = {"out": out, "in": library.put(RAMP), "factor": 1.0, "n": N}
    # A launch that succeeds first opens the faster ways of reading these arrays.
    scale.launch({"n": N}, *right.values())
    with pytest.raises(InputError, match=f"argument '{name}' .*{message}"):
        scale.launch({"n": N}, *(right | {"factor": 2.0, name: make(library.put)}).values())
    assert (library.get(out) == RAMP).all()


@pytest.mark.parametrize(
    ("problem", "count", "message"),
    [
        ({"n": N}, 3, r"takes 4 arguments after the problem \(out, in, factor, n\), not 3"),
        ({"m": N}, 4, "'m'"),
        ({"n": [N]}, 4, "the problem's 'n' must be a number or a text, not list"),
        ({1: N}, 4, "key 1 is no name"),
        (N, 4, "the problem comes first"),
    ],
)
def test_a_wrong_call_is_refused(problem, count, message):
    with pytest.raises(InputError, match=message):
        Kernel(SCALE, device="opencl").launch(problem, *(RAMP.copy(), RAMP, 2, N)[:count])


def test_errors_are_pythons_own_kinds(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.yaml") as raised:
        Kernel(tmp_path / "absent.yaml")
    assert isinstance(raised.value, Error)
    with pytest.raises(InputError, match="'0'"):
        Kernel(SCALE, device=0)
    with pytest.raises(InputError, match="a file's path or a dict, not int"):
        Kernel(7)
    broken = space_of("int n", "no such statement;", [{"name": "n", "type": "int32", "value": 1}])
    broken["verify"] = {"reference": "none"}
    with pytest.raises(Error, match=r"no such statement|undeclared"):
        Kernel(broken, device="opencl").launch({}, 1)


def test_what_only_opencl_refuses():
    scale = Kernel(SCALE, device="opencl")
    out, frozen = RAMP.copy(), RAMP.copy()
    frozen.flags.writeable = False
    scale.launch({"n": N}, out, frozen, 2, N)
    assert (out == 2 * RAMP).all()
    with pytest.raises(InputError, match="'out' is an output, but is read-only"):
        scale.launch({"n": N}, frozen, out, 2, N)
    with pytest.raises(InputError, match="'in' overlaps 'out'"):
        scale.launch({"n": 10}, out[:10], out[9:19], 2, 10)
    with pytest.raises(InputError, match="'in' cannot be shared through DLPack"):
        scale.launch({"n": N}, out, RAMP.astype(">f4"), 2, N)
    with pytest.raises(InputError, match="'stream' is for CUDA"):
        scale.launch({"n": N}, out, RAMP, 2, N, stream=0)


@pytest.mark.parametrize(("offset", "in_place"), [(0, True), (2, False)])
def test_a_cpu_device_works_in_place_on_an_aligned_array(offset, in_place):
    space = space_of(
        "WT_GLOBAL unsigned long* out",
        "*out = (unsigned long)out;",
        [{"name": "out", "type": "uint64", "size": 1, "access": "write"}],
    )
    memory = np.zeros(16, np.uint64)
    out = memory[-memory.ctypes.data % 64 // 8 + offset :][:1]
    Kernel(space, device=cpu()).launch({}, out)
    assert out[0] != 0 and out[0] % 64 == 0
    assert (out[0] == out.ctypes.data) == in_place


def test_pytorchs_host_tensors_serve_on_opencl(torch):
    values = torch.arange(N, dtype=torch.float32, requires_grad=True)
    out = torch.zeros(N)
    scale = Kernel(SCALE, device="opencl")
    scale.launch({"n": N}, out, values, 2, N)
    assert torch.equal(out, 2 * values)
    with pytest.raises(InputError, match=r"'in' .* is given bfloat16"):
        scale.launch({"n": N}, out, values.bfloat16(), 2, N)


def test_constants_vectors_and_structs(library):
    class Pair(ctypes.Structure):
        _fields_ = (("a", ctypes.c_int), ("b", ctypes.c_float))

    space = space_of("", "", [])
    space["kernel"]["code"] = """
        #include <warptune/portable.h>
        typedef struct { int a; float b; } Pair;
        #ifdef __CUDACC__
        __constant__ float table[2];
        #define TABLE
        #else
        #define TABLE , __constant float* table
        #endif
        WT_KERNEL k(WT_GLOBAL float* out, float2 v, float2 z, Pair p TABLE) {
          out[0] = v.y; out[1] = z.y; out[2] = p.a + p.b; out[3] = table[1];
        }"""
    fields = [
        {"name": "a", "type": "int32", "value": 0},
        {"name": "b", "type": "float", "value": 0},
    ]
    space["arguments"] = [
        {"name": "out", "type": "float32", "size": 4, "access": "write"},
        {"name": "v", "type": "float2", "value": [0, 0]},
        {"name": "z", "type": "complex64", "value": [0, 0]},
        {"name": "p", "type": "struct", "fields": fields},
        {"name": "table", "type": "float32", "size": 2, "memory": "constant"},
    ]
    kernel = Kernel(space, device=library.device)
    out = library.put(np.zeros(4, np.float32))
    with pytest.raises(InputError, match=r"set_constant\(.table"):
        kernel.launch({}, out, (1, 2), 3j, Pair(4, 0.5))
    with pytest.raises(InputError, match=r"'table' .* is given float64"):
        kernel.set_constant("table", np.ones(2))
    with pytest.raises(InputError, match="no argument 'tabel'"):
        kernel.set_constant("tabel", RAMP[:2])

    kernel.set_constant("table", library.put(RAMP[5:7]))
    record = np.array((4, 0.5), dtype=[("a", "i4"), ("b", "f4")])
    for vector, number, pair in [((1, 2), 3j, Pair(4, 0.5)), (RAMP[1:3], np.complex64(3j), record)]:
        out = library.put(np.zeros(4, np.float32))
        kernel.launch({}, out, vector, number, pair)
        assert library.get(out).tolist() == [2, 3, 4.5, 6]
    for wrong, message in [
        (((1, 2, 3), 3j, record), "'v' takes a sequence of 2 numbers"),
        (((1, 2), "3j", record), "'z' takes a sequence of 2 numbers, or a complex"),
        (((1, 2), 3j, b"four"), "'p' .* takes a struct of 8 bytes"),
        (((1, 2), 3j, (4, 0.5)), "'p' takes a struct of 8 bytes, .* not tuple"),
    ]:
        with pytest.raises(InputError, match=message):
            kernel.launch({}, out, *wrong)


def test_threads_share_a_kernel(library):
    scale = Kernel(SCALE, device=library.device)
    together = threading.Barrier(4)

    def work(factor):
        together.wait()
        out, values = library.put(0 * RAMP), library.put(RAMP)
        for n in range(N - 50, N + 1):
            scale.launch({"n": n}, out, values, factor, n)
        return library.get(out)

    with ThreadPoolExecutor(4) as pool:
        for factor, out in enumerate(pool.map(work, range(4))):
            assert (out == factor * RAMP).all()


def test_an_array_on_the_wrong_side_is_named(gpu, cupy, torch):
    on_gpu = Kernel(SCALE, device=gpu)
    for host in (RAMP, torch.zeros(N)):
        with pytest.raises(InputError, match="'in' is in host memory, but the kernel is on cuda:0"):
            on_gpu.launch({"n": N}, cupy.array(RAMP), host, 2, N)


def test_the_current_stream_is_used_and_captured_in_cupy(cupy, no_garbage):
    values, out = cupy.array(RAMP), cupy.zeros(N, cupy.float32)
    scale = Kernel(SCALE)
    scale.prepare({"n": N})
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        scale.launch({"n": N}, out, values, 2, N)
        graph = stream.end_capture()
        assert not out.any()
        del scale
        gc.collect()
        values += 1
        graph.launch(stream)
        assert (out.get() == 2 * (RAMP + 1)).all()


def test_the_current_stream_is_used_and_captured_in_pytorch(gpu, torch, no_garbage):
    values = torch.nn.Parameter(torch.tensor(RAMP, device=gpu))
    scale = Kernel(SCALE)
    scale.prepare({"n": N})
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = torch.zeros(N, device=gpu)
        scale.launch({"n": N}, out, values, 2, N)
    del scale
    gc.collect()
    values.data += 1
    graph.replay()
    assert (out.cpu().numpy() == 2 * (RAMP + 1)).all()


def test_a_stream_that_is_passed_is_used(gpu, cupy, torch, no_garbage):
    scale = Kernel(SCALE, device=gpu)
    scale.prepare({"n": N})
    stream = cupy.cuda.Stream(non_blocking=True)
    for given in (stream, stream.ptr, torch.cuda.ExternalStream(stream.ptr)):
        values, out = torch.tensor(RAMP, device=gpu), cupy.zeros(N, cupy.float32)
        cupy.cuda.runtime.deviceSynchronize()
        stream.begin_capture()
        scale.launch({"n": N}, out, values, 2, N, stream=given)
        graph = stream.end_capture()
        assert not out.any()
        graph.launch(stream)
        stream.synchronize()
        assert (out.get() == 2 * RAMP).all()


def test_complex_and_eight_bit_tensors(gpu, torch):
    signal = torch.complex(torch.arange(16.0), torch.ones(16)).to(gpu)
    gain = torch.full((16,), 1.5, device=gpu).to(torch.float8_e4m3fn)
    out = torch.zeros_like(signal)
    turn = Kernel(ARGUMENTS / "number_types.yaml")
    turn.launch({"n": 16}, out, signal, gain, 1j, 16)
    assert torch.equal(out, 1.5j * signal)
    with pytest.raises(InputError, match=r"'in' cannot be shared .*conj"):
        turn.launch({"n": 16}, out, signal.conj(), gain, 1j, 16)


def test_tables_and_variables(cupy):
    rows, outs = cupy.array([RAMP, -RAMP]), cupy.zeros((2, N), cupy.float32)
    tables = [cupy.array([row.data.ptr for row in both], cupy.uint64) for both in (outs, rows)]
    Kernel(ARGUMENTS / "table.yaml").launch({"batch": 2, "n": N}, *tables, N)
    assert (outs == 2 * rows).all()

    histogram = Kernel(ARGUMENTS / "variables.yaml")
    histogram.set_constant("weights", np.full(16, 3, np.uint32))
    histogram.set_constant("binning", np.array([4, 16], np.int32))
    bins = cupy.zeros(16, cupy.uint32)
    histogram.launch({"n": 256}, bins, cupy.arange(256, dtype=cupy.uint8), 256)
    assert (bins == 48).all()


@pytest.mark.parametrize(
    "module", ["numpy", *(pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "torch"))]
)
def test_the_manuals_examples_run(module, request, monkeypatch, no_garbage):
    if module != "numpy":
        request.getfixturevalue("gpu")
        request.getfixturevalue(module)
    page = (ROOT / "docs/python-launching.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert all(re.match("import (numpy|cupy|torch)", block) for block in blocks)
    chosen = [block for block in blocks if block.startswith(f"import {module}")]
    assert chosen
    monkeypatch.chdir(SCALE.parent)
    for block in chosen:
        exec(block, {})
