"""The exported header compiles on its own, and finds winners at compile time."""

import os
import subprocess

PROGRAM = r"""
#include "winners.hpp"
#include "winners.hpp"
using namespace warptune_winners;
static_assert(blur::find("Old", {1024})->config.block == 64);
static_assert(blur::find("Old", {30000})->config.block == 64, "nearer by ratio");
static_assert(blur::find("Old", {40000})->config.block == 256, "though not by difference");
static_assert(blur::find("New \"GPU\"\\ */")->config.float_ == 0.5);
static_assert(blur::find("New \"GPU\"\\ */")->config.layout[0] == 'p');
static_assert(blur::find("Ol") == nullptr && blur::find("Older") == nullptr);
static_assert(k2d_sum::winners[0].config.fused && k2d_sum::winners[0].time_ms == 7);
int main() {}
"""


def test_the_header_needs_nothing_else(tmp_path, warptune, cache_file):
    def blur(block, share=1, layout="none"):
        return {"block": block, "float": share, "layout": layout}

    files = [
        cache_file("a.json", "Old", [(blur(32), 2.0), (blur(64), 1.0)], size=2**10),
        cache_file("b.json", "Old", [(blur(256), 1.0)], size=2**20),
        cache_file("c.json", 'New "GPU"\\ */', [(blur(32, 0.5, "padded"), 1.0)]),
        cache_file("d.json", "Old", [({"fused": True}, 7.0)], kernel="2d-sum"),
    ]
    warptune("export", *files, "-o", "winners.hpp")
    (tmp_path / "main.cpp").write_text(PROGRAM)
    flags = ["-std=c++17", "-nostdinc", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *flags, "-fsyntax-only", "main.cpp"], cwd=tmp_path, check=True)


NAMED_LIKE_MACROS = r"""
#include <cassert>
#include <cerrno>
#include <cstdio>
#define BLOCK_SIZE 7
#define TILE 8
#include "winners.hpp"
static_assert(BLOCK_SIZE == 7 && EOF < 0, "the program keeps its macros");
#undef BLOCK_SIZE
#undef TILE
constexpr auto config = warptune_winners::TILE::winners[0].config;
static_assert(config.EOF_ == 1 && config.errno_ == 2 && config.BLOCK_SIZE == 3);
static_assert(config.assert == 4 && config.defined == 5 && config.__LINE___ == 6);
static_assert(config.typeof_ == 7);
int main() {}
"""


def test_parameters_may_be_named_like_macros(tmp_path, warptune, cache_file):
    names = ["EOF", "errno", "BLOCK_SIZE", "assert", "defined", "__LINE__", "typeof", "ENOENT"]
    config = {name: value for value, name in enumerate(names, 1)}
    warptune("export", cache_file("a.json", "A", [(config, 1.0)], "TILE"), "-o", "winners.hpp")
    (tmp_path / "main.cpp").write_text(NAMED_LIKE_MACROS)
    flags = ["-std=gnu++17", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, *flags, "-fsyntax-only", "main.cpp"], cwd=tmp_path, check=True)
