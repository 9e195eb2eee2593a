"""A dispatcher as a header, which must choose as the launcher does, and as a page."""

import json
import os
import random
import subprocess

import pytest

KERNEL = """
__kernel void fill(__global float* out, int count, int width) {
  volatile float waste = 0;
  const int turns = 100 * abs(width - tile * tile) / (width + tile * tile);
  for (int turn = 0; turn < turns; ++turn) waste += 1;
  if (get_global_id(0) < count) out[get_global_id(0)] = 1;
}
"""

SPACE = """
kernel: {source: fill.cl, function: fill}
problem:
  rows: {range: [1, 300]}
  cols: {range: [2, 600], multiple_of: 2}
  layout: [dense, sparse]
parameters:
  tile: [1, 3, 8, 20]
constraints:
  - rows * cols <= 2**16
  - tile == 1 or -cols % tile in (0, 2) or layout == 'sparse' and rows / cols > 0.5
  - tile < 20 or rows % 5
  - tile < 20 or ceil_div(max(rows, 7), tile) >> 1 != abs(min(cols, 3) - 5) and 1 // (rows % 5) >= 0
launch: {block: 32, grid: "ceil_div(rows * cols, 32)"}
arguments:
  - {name: out, type: float32, size: rows * cols, access: write}
  - {name: count, type: int32, value: rows * cols}
  - {name: width, type: int32, value: cols}
"""

PROGRAM = r"""
#include "variants.hpp"
extern "C" int printf(const char*, ...);
using namespace warptune_winners::space;
static_assert(dispatch("another device", {8, 8, "dense"}) == -1);
static_assert(dispatch(variants[0].device, {8, 8, "dense"}) >= 0);
int main() {
  const Problem problems[] = {PROBLEMS};
  for (const Problem& problem : problems) {
    const auto print = [](auto position) {
      constexpr long long tile = variants[position.value].config.tile;
      printf("%lld\n", tile);
    };
    if (!with_variant(dispatch(variants[0].device, problem), print)) printf("none\n");
  }
}
"""


@pytest.fixture
def tuned(tmp_path, warptune):
    (tmp_path / "fill.cl").write_text(KERNEL)
    (tmp_path / "space.yaml").write_text(SPACE)
    made = json.loads(warptune("tune", "space.yaml", "--budget", "4s", "--json"))
    return made["dispatchers"][0]


def test_the_header_chooses_as_the_launcher_does(tmp_path, warptune, tuned):
    assert len(tuned["variants"]) > 1
    draw = random.Random(1)
    problems = [(1, 2, "dense"), (300, 2, "sparse"), (301, 2, "dense"), (9, 7, "dense")]
    problems += [(9, 8, "other")]
    while len(problems) < 60:
        rows, cols = int(300 ** draw.random()), 2 * int(300 ** draw.random())
        problems += [(rows, cols, draw.choice(["dense", "sparse"]))] * (rows * cols <= 2**16)
    expected = []
    for rows, cols, layout in problems:
        problem = f"rows={rows},cols={cols},layout={layout}"
        answer = json.loads(warptune("query", "space.yaml", "--problem", problem, "--json"))
        expected.append(
            str(answer["config"]["tile"]) if answer["match"] == "dispatched" else "none"
        )

    warptune("export", "space.yaml", "-o", "variants.hpp")
    listed = ", ".join(f'{{{rows}, {cols}, "{layout}"}}' for rows, cols, layout in problems)
    (tmp_path / "main.cpp").write_text(
        PROGRAM.replace("PROBLEMS", listed + ', {300, 600, "dense"}')
    )
    flags = ["-std=c++17", "-nostdinc", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"]
    subprocess.run([os.environ.get("CXX", "c++"), *flags, "main.cpp"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True)
    assert printed.stdout.split() == [*expected, "none"]
    assert expected[2:5] == ["none"] * 3
    assert len(set(expected)) > 2


def test_the_report_maps_the_variants_and_the_speed(warptune, tuned, open_page):
    warptune("report", "space.yaml", "-o", "report.html")
    page = open_page("report.html")
    fills = page.locator("#variants circle").evaluate_all("dots => dots.map(dot => dot.style.fill)")
    assert len(fills) == page.locator("#speeds circle").count() == tuned["shapes"]
    assert len(set(fills)) == len(tuned["variants"])
    assert "rows across, cols up" in page.locator("#variants svg").text_content()
