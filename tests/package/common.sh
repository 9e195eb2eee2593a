# Sourced by the scripts of this folder, which take the checkout and an installation of it.
set -euo pipefail
source=$1 prefix=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'echo "$0: line $LINENO failed" >&2' ERR
cd "$work"
export WARPTUNE_CACHE=$work/cache PATH=$prefix/bin:$PATH PKG_CONFIG_PATH=$prefix/lib/pkgconfig

# Builds an example in ./$1, as a user who copied it would.
build_example() {
  cp -r "$source/examples/$1" .
  cmake -S "$1" -B "$1/build" -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}" > /dev/null
  cmake --build "$1/build"
}

# warptune may add to an application's compile commands only its headers and the C++ standard.
expect_no_imposed_flags() {
  if grep '"command"' "$1/build/compile_commands.json" | grep "$work/$1/main.cpp" |
    grep -E ' -(W|f|O|D|m)'; then
    return 1
  fi
}

# Whether the program or library $1 cannot start without the OpenCL loader.
needs_opencl_loader() {
  [[ $(readelf --dynamic "$1") == *libOpenCL* ]]
}

skip() {
  echo "skipped: $1"
  exit 77
}
