#!/usr/bin/env bash
# Makes the two .debs of a build and unpacks them into $2 for the other tests, having checked that
# `cmake --install` gives the same files. Where there is no dpkg, that alone makes the installation.
set -euo pipefail
build=$1 root=$2
rm -rf "$root"
cmake --install "$build" --prefix "$root/installed" > /dev/null
if ! command -v dpkg-shlibdeps > /dev/null; then
  echo "There is no dpkg-shlibdeps, so the .debs are skipped."
  exec mv "$root/installed" "$root/usr"
fi
cpack --config "$build/CPackConfig.cmake" -B "$root/package"
main=$(echo "$root"/package/warptune_*.deb)
workloads=$(echo "$root"/package/warptune-workloads_*.deb)
dpkg-deb --field "$main" Depends | grep "libyaml-cpp-dev.*libstdc++6"
[[ $(dpkg-deb --field "$main" Recommends) == "warptune-workloads, ocl-icd-opencl-dev" ]]
[[ $(dpkg-deb --field "$workloads" Depends) == "warptune (= $(dpkg-deb --field "$main" Version))"* ]]
[[ $(dpkg-deb --field "$workloads" Replaces) == "warptune (<= 0.1.0)" ]]
for package in "$main" "$workloads"; do
  [[ $(dpkg-deb --field "$package" Depends) != *opencl* ]]
done

# The first package alone has the tuner, and nothing of the workloads.
dpkg-deb --extract "$main" "$root"
[[ $(ls "$root/usr/bin") == warptune ]]
[[ $(ls "$root/usr/lib/warptune") == warptune-embed ]]
[[ $(ls "$root/usr/share/warptune") == space.schema.json ]]
"$root/usr/bin/warptune" space "$root/usr/share/doc/warptune/examples/scale/scale.yaml" |
  grep "is valid"

# dpkg refuses a file that is in both.
dpkg-deb --fsys-tarfile "$workloads" | tar --extract --keep-old-files --directory "$root"
diff <(cd "$root/installed" && find . | sort) <(cd "$root/usr" && find . | sort)
rm -rf "$root/installed" "$root/package"
