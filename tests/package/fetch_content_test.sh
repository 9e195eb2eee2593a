#!/usr/bin/env bash
# A separate project builds the launcher, and nothing more, from a git URL.
. "$(dirname "$0")/common.sh"
export WARPTUNE_DEVICE=opencl:0

# A repository of the files as they are now, committed or not.
mkdir repository
cp -r "$source"/{CMakeLists.txt,cmake,packaging,core,cache,launcher,tuner,kernels,tests} repository
git -C repository init --quiet --initial-branch main
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost commit --quiet --message test

build_example scale -DWARPTUNE_GIT_URL="file://$work/repository" -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON \
  -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON
expect_no_imposed_flags scale
if needs_opencl_loader scale/build/scale; then exit 1; fi
grep -x "CMAKE_BUILD_TYPE:STRING=" scale/build/CMakeCache.txt
[[ $(ls scale/build/_deps/warptune-build/bin) == warptune-embed ]]
cmake --install scale/build --prefix "$work/installed" > /dev/null
[[ ! -e installed ]]

scale/build/scale | grep "^right.*default runs"
warptune tune scale/scale.yaml --device opencl:0 --budget 2 > /dev/null
scale/build/scale | grep "^right.*: tuned for n=1048576"
scale/build/scale-opencl scale/scale.yaml | grep "^right.*: tuned for n=1048576"
