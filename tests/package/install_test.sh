#!/usr/bin/env bash
# The installed programs find their spaces, and the tuner the shipped drivers.
. "$(dirname "$0")/common.sh"
spaces=$prefix/share/warptune/spaces

warptune tune "$spaces/stream_copy.yaml" --problem words=4096 --budget 2 | grep "2 measured"
warptune query "$spaces/stream_copy.yaml" --problem words=4096 | grep "match *exact"
warptune tune "$spaces/md6.yaml" --problem bytes=4096 --budget 1 | grep "1 measured"
lucas-lehmer 61 | grep "is prime"
for space in "$spaces"/*.yaml; do warptune space "$space" | grep "is valid"; done

# Each public header stands alone, and includes nothing but its siblings and the standard library.
for header in "$prefix"/include/warptune/*.hpp; do
  echo "#include <warptune/${header##*/}>" > "${header##*/}.cpp"
done
c++ -std=c++20 -fsyntax-only -Wall -Wextra -Werror -I"$prefix/include" ./*.hpp.cpp
if grep -h "^#include" "$prefix"/include/warptune/* | grep -vE "<(warptune/.*|[a-z_]+|std.*\.h)>"; then
  exit 1
fi

# What bash does at a press of the tab key.
. "$prefix/share/bash-completion/completions/warptune"
offers() {
  COMP_LINE=$1 COMP_POINT=${#1}
  _warptune warptune "${1##*[ :]}"
  echo "${COMPREPLY[*]}"
}
[[ $(offers "warptune tu") == tune ]]
[[ $(offers "warptune cache ch") == check ]]
[[ $(offers "warptune tune a.yaml --budg") == --budget ]]
[[ $(offers "warptune tune --l2 ") == "warm cold" ]]
[[ $(offers "warptune tune --device opencl:") == 0* ]]
[[ $(offers "warptune tune --retune ") == "" ]]
