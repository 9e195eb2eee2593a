#!/usr/bin/env bash
# Runs the commands of docs/tutorial.md, taking them from the page itself so that none goes untested.
# With `compile` it runs those that need no GPU, and with `run` all of them.
. "$(dirname "$0")/common.sh"
mode=$3 page=$source/docs/tutorial.md
command -v nvcc > /dev/null || skip "there is no nvcc"
if [[ $mode == run && $(warptune devices) != *cuda:0* ]]; then skip "there is no CUDA device"; fi

# Prints the lines of the code blocks on standard input whose language matches $1.
blocks() { sed -En "/^ *\`\`\`($1)\$/,/^ *\`\`\`\$/{/\`\`\`/!s/^ *(.+)/\1/p}"; }

# A block in any other language, or in none, could show a command that is never run.
if grep '^ *```' "$page" | sed -n 'p;n' | grep -vxE ' *```(sh|cpp|cuda|yaml|cmake)'; then
  echo "The tutorial has a kind of code block that this test neither runs nor compares." >&2
  exit 1
fi

# Each line of code on the page is a line of the example.
blocks 'cpp|cuda|yaml|cmake' < "$page" > shown
sed 's/^ *//' "$source"/examples/tutorial/* > written
[[ -s shown ]]
if grep -vxFf written shown; then exit 1; fi

# The page promises that its first three steps need no GPU. Of the later commands, the builds need none.
commands() { blocks sh | sed 's/ && /\n/g'; }
if [[ $mode == run ]]; then
  commands < "$page"
else
  sed '/^## 4\. /,$d' "$page" | commands
  sed -n '/^## 4\. /,$p' "$page" | commands | grep -E '^(cmake|nvcc) '
fi > steps
mapfile -t steps < steps

cp -r "$source/examples/tutorial" .
cd tutorial
export CMAKE_PREFIX_PATH=$prefix CMAKE_GENERATOR=Ninja
declare -A output
for step in "${steps[@]}"; do
  echo "\$ $step"
  bash -eo pipefail -c "$step" 2>&1 | tee "$work/output"
  output[$step]=$(< "$work/output")
done

# Checks that the page's command $1 was run, and printed a line that matches $2.
printed() { grep -e "$2" <<< "${output[$1]}"; }

nvcc smooth.cu -o before
warptune space start.yaml --count | grep -x 6
printed 'warptune compile smooth.yaml --all' '^18 of 18 configurations compile'
[[ -x build/smooth && -x lookup ]]
[[ $mode == run ]] || exit 0

./before
printed 'warptune tune smooth.yaml' ' 0 compiled'
printed 'warptune query smooth.yaml --problem n=1000000' nearest_problem
printed 'warptune run smooth.yaml --problem n=1000000' '^result  verified$'
printed 'warptune export smooth.yaml --problem n=16777216 --format flags' -DBLOCK_SIZE=
WARPTUNE_STRICT=1 build/smooth
WARPTUNE_STRICT=1 ./lookup
