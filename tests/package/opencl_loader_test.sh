#!/usr/bin/env bash
# A program needs the OpenCL loader to start only if it calls OpenCL itself, and then gets it from us.
. "$(dirname "$0")/common.sh"
export WARPTUNE_DEVICE=opencl:0

cp -r "$source/examples/scale" .
cat > scale/CMakeLists.txt << 'END'
cmake_minimum_required(VERSION 3.22)
project(scale LANGUAGES C CXX)
find_package(warptune REQUIRED)
add_executable(scale main.cpp)
target_link_libraries(scale PRIVATE warptune::launcher)
warptune_embed_space(scale scale.yaml)
add_executable(calls-opencl EXCLUDE_FROM_ALL opencl.c)
target_link_libraries(calls-opencl PRIVATE warptune::launcher)
END
# Debian's GCC drops an unused library by default, and other compilers do not.
keep=-Wl,--no-as-needed
cmake -S scale -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_EXE_LINKER_FLAGS=$keep > /dev/null
cmake --build build --target scale calls-opencl
objects=(build/CMakeFiles/scale.dir/main.cpp.o build/CMakeFiles/scale.dir/warptune-embedded/*.o)
# shellcheck disable=SC2046
{
  c++ $keep "${objects[@]}" $(pkg-config --libs warptune) -o scale-pc
  c++ build/CMakeFiles/calls-opencl.dir/opencl.c.o $(pkg-config --libs warptune) -o calls-opencl-pc
}

for program in build/calls-opencl ./calls-opencl-pc; do
  needs_opencl_loader $program
  $program scale/scale.yaml | grep "^right"
done
for file in build/scale scale-pc "$prefix"/bin/* "$prefix/lib/libwarptune_c.so"; do
  if needs_opencl_loader "$file"; then exit 1; fi
done
./scale-pc | grep "^right"

# A file that cannot be loaded comes before the machine's loader.
mkdir no-loader
touch no-loader/libOpenCL.so.1
for command in "warptune devices" build/scale; do
  [[ $(LD_LIBRARY_PATH=no-loader $command 2>&1) == *"cannot load the OpenCL loader"* ]]
done

# Both ways of linking work on a machine without the loader.
cmake build -DCMAKE_DISABLE_FIND_PACKAGE_OpenCL=ON > /dev/null
cmake --build build --verbose > commands
grep -q libwarptune_core commands
if grep OpenCL commands; then exit 1; fi
libraries=$(pkg-config --define-variable=opencl= --libs warptune)
[[ ${libraries,,} != *-l*opencl* ]]
# shellcheck disable=SC2086
c++ "${objects[@]}" $libraries -o without-loader
