#!/usr/bin/env bash
# Runs a copy of the launcher with stand-ins for the package tools, CMake and the programs. Nothing is
# installed, and every download is of a local file.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root="$scratch/a checkout"
mkdir -p "$root/build/bin" "$scratch"/{base,conda,debian,mirror}
cp -r "$1"/{run,scripts,environment.yml} "$root"
for suite in cuda flow io report; do
  mkdir -p "$root/tests/$suite"
  echo "ppde_test($suite)" >"$root/tests/$suite/CMakeLists.txt"
done
cd "$scratch"
export CALLS=$scratch/calls PPDE_MNIST_URL=file://$scratch/mirror
real_data=${PPDE_DATA:-$scratch/absent}
unset PPDE_DATA PPDE_PACKAGES PPDE_PYTHON MAMBA_EXE CONDA_EXE

# stand_in FILE [CODE]: a program that records its call.
stand_in() {
  cat >"$1" <<TEXT
#!$BASH
echo "\${0##*/} \$*" >>"\$CALLS"
${2:-}
TEXT
  chmod +x "$1"
}
for tool in bash cat curl dirname env gzip md5sum mkdir mv nproc rm sed tail; do ln -s "$(type -P "$tool")" base; done
stand_in base/cmake "echo building"
stand_in base/ctest
stand_in base/python
stand_in conda/micromamba "[[ -z \${OFFLINE:-} ]] && mkdir -p \"\$5/conda-meta\""
stand_in debian/apt-get
stand_in debian/sudo '"$@"'
stand_in debian/dpkg-query "[[ \$3 != libtiff-dev ]] && echo installed"
for program in ppde pen_digits; do stand_in "$root/build/bin/$program"; done
stand_in "$root/build/bin/ppde_bench" "echo {}"

# launch STATUS TOOLS ARGUMENT...: runs the launcher on a machine that has TOOLS (conda, debian or base).
launch() {
  local status=0
  : >calls
  PATH=$scratch/$2:$scratch/base "$root/run" "${@:3}" >out 2>err || status=$?
  check test "$status" = "$1"
}
check() {
  "$@" && return
  echo "failed at line(s) ${BASH_LINENO[*]}: $*"
  tail -n +1 calls out err
  exit 1
}
has() { check grep -qF -- "$2" "$1"; }
lacks() { check test "$(grep -cF -- "$2" "$1")" = 0; }

echo "Wrong calls install nothing"
launch 2 conda dmeo
has err 'unknown command "dmeo"'
lacks calls micromamba
launch 2 conda bench --peer
launch 2 conda check
launch 2 conda check fuzz gif
has err 'no fuzz target "gif"'
launch 2 conda check sanitizers cuda
has err 'choose from flow io'
lacks calls micromamba
PPDE_PACKAGES=brew launch 2 conda build

echo "A machine without package tools is told what to install"
launch 1 base build
has err environment.yml

echo "Debian: only what is missing is installed"
launch 0 debian test -DPPDE_WERROR=ON
check grep -q -- "install --yes --no-install-recommends libtiff-dev$" calls
has calls -DPPDE_WERROR=ON
has calls "--target all"
has calls ctest

echo "Conda: a failed set-up is retried, a finished one is kept, and a changed list is installed"
OFFLINE=1 launch 1 conda build
lacks calls "cmake -S"
launch 0 conda build
has calls "micromamba create"
has calls " libtiff "
has calls "-DCMAKE_CXX_COMPILER=$root/.deps/env/bin/g++ --fresh"
launch 0 conda build
lacks calls micromamba
lacks calls --fresh
echo "  - extra=1  # why" >>"$root/environment.yml"
launch 0 conda build
check grep -q "^micromamba install.* extra=1$" calls
PPDE_PACKAGES=debian launch 0 debian build
has calls apt-get

echo "Benchmarks get their arguments, and standard output to themselves"
launch 0 conda bench unet --json --bf16
has calls "ppde_bench unet --json --bf16"
check test "$(<out)" = "{}"
PPDE_PYTHON=python launch 0 conda bench --peer mirror unet
has calls "python $root/benchmarks/compare.py mirror $root/build/bin/ppde_bench unet"

echo "Checks install Clang, and give each sanitizer its suites"
mkdir -p "$root/.deps/env/bin" "$root/build-address/bin"
stand_in "$root/.deps/env/bin/g++"
launch 0 conda check sanitizers
has calls " compiler-rt22 "
has calls -DPPDE_SANITIZE=address,undefined
check grep -q -- "build-address .*--target test_flow test_io test_report$" calls
check grep -q -- "build-thread .*--target test_flow test_io$" calls
launch 0 conda check sanitizers report
lacks calls build-thread

echo "A fuzzer's finding is shown, and fails the check"
stand_in "$root/build-address/bin/ppde_fuzz" "echo \"at \$PPDE_FUZZ_TARGET\" >&2; [[ \$PPDE_FUZZ_TARGET != tiff ]]"
PPDE_FUZZ_TIME=7 launch 0 conda check fuzz archive
has calls "$root/tests/fixtures -max_total_time=7"
launch 1 conda check fuzz
has err "at tiff"

echo "The demo prefers PPDE_DATA"
mkdir -p data/mnist
PPDE_DATA=data launch 0 conda demo
has calls "ppde train --data $scratch/data/mnist"
lacks err downloading
has out "$root/out/demo/explorer.html"

echo "Without a download, or with a wrong one, it says so and keeps nothing"
launch 0 conda demo
has err "generated digits"
has calls "pen_digits $root/.deps/data/pen-digits"
has calls "ppde train --data $root/.deps/data/pen-digits"
echo pixels | gzip >mirror/train-images-idx3-ubyte.gz
launch 0 conda demo
has err "wrong checksum"
check test -z "$(find "$root/.deps/data" -type f)"

echo "A download is kept only if it is whole"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"
# shellcheck source=scripts/demo.sh
source "$root/scripts/demo.sh"
sum=$(echo pixels | md5sum | cut -d ' ' -f 1)
head -c -4 mirror/train-images-idx3-ubyte.gz >mirror/cut.gz
fetch_gzip "$PPDE_MNIST_URL/cut.gz" "$sum" kept/cut.gz || true
check fetch_gzip "$PPDE_MNIST_URL/train-images-idx3-ubyte.gz" "$sum" kept/whole.gz
check test "$(ls kept)" = whole.gz
check fetch_gzip "$PPDE_MNIST_URL/absent.gz" "$sum" kept/whole.gz

if [[ -f $real_data/mnist/train-images-idx3-ubyte.gz ]]; then
  echo "Real MNIST passes the checksums, and is downloaded once"
  PPDE_MNIST_URL=file://$real_data/mnist/ launch 0 conda demo
  has calls "ppde train --data $root/.deps/data/mnist"
  launch 0 conda demo
  lacks err downloading
fi
