#!/usr/bin/env bash
# Follows docs/tutorial.md. With `compile` it does all that needs no GPU, and with `run` the rest too.
. "$(dirname "$0")/common.sh"
command -v nvcc > /dev/null || skip "there is no nvcc"
if [[ $3 == run && $(warptune devices) != *cuda:0* ]]; then skip "there is no CUDA device"; fi

# Each line of code on the page is a line of the example.
sed -n '/^```\(cpp\|cuda\|yaml\|cmake\)/,/^```$/p' "$source/docs/tutorial.md" |
  sed -n '/^```/!s/^ *\(..*\)/\1/p' > shown
sed 's/^ *//' "$source"/examples/tutorial/* > written
[[ -s shown ]]
if grep -vxFf written shown; then exit 1; fi

build_example tutorial -DCMAKE_PREFIX_PATH="$prefix"
cd tutorial
nvcc smooth.cu -o before
# shellcheck disable=SC2046
nvcc -std=c++20 lookup.cu $(pkg-config --cflags --libs warptune) -o lookup
warptune init smooth.cu --output start.yaml
warptune space start.yaml --count | grep -x 6
warptune compile smooth.yaml --all | grep '^18 of 18 configurations compile'
[[ $3 == run ]] || exit 0

./before
warptune tune smooth.yaml | grep ' 0 compiled'
warptune query smooth.yaml --problem n=1000000 | grep nearest_problem
warptune run smooth.yaml --problem n=1000000 | grep -x 'result  verified'
warptune export smooth.yaml --problem n=16777216 --format flags | grep -e -DBLOCK_SIZE=
WARPTUNE_STRICT=1 build/smooth
WARPTUNE_STRICT=1 ./lookup
WARPTUNE_PROBLEM_LOG=log WARPTUNE_CAPTURE=1 build/smooth 1000000
warptune tune --logged log
WARPTUNE_STRICT=1 build/smooth 1000000
