# shellcheck shell=bash disable=SC2034
# What the scripts share. Sourcing this moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian and Ubuntu packages. None of them brings in or changes a GPU driver.
build_packages=(g++ cmake ninja-build libopenblas-openmp-dev libsuitesparse-dev libarchive-dev
  zlib1g-dev libfmt-dev libcli11-dev nlohmann-json3-dev)
test_packages=(libgtest-dev libboost-context-dev pkg-config python3-dev python3-venv octave liboctave-dev
  libopenmpi-dev openmpi-bin libscalapack-openmpi-dev scalapack-mpi-test scalapack-test-common)

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL=$jobs CTEST_PARALLEL_LEVEL=${CTEST_PARALLEL_LEVEL:-$jobs}

say() { printf '== %s\n' "$*" >&2; }

# Installs those of the named packages that are missing, as root or through sudo.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt-get. Going on as if it had the equivalents of: $*"
    return
  fi
  local package state missing=() as_root=()
  for package; do
    state=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) || true
    [[ $state == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      say "That needs root or sudo. Have this run, then try again: apt-get install ${missing[*]}"
      exit 1
    fi
    as_root=(sudo)
  fi
  # One broken repository fails the update, but need not fail the installation.
  "${as_root[@]}" apt-get update -qq >&2 || say "The package lists could not all be updated"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends --no-remove "${missing[@]}" >&2
}

venv=$PWD/build-venv

# Installs a file of Python requirements into $venv, unless that has been done.
install_requirements() {
  local stamp=$venv/${1##*/}
  cmp --silent "$1" "$stamp" && return
  say "Installing $1 into build-venv/"
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$1"
  cp "$1" "$stamp"
}

# Configures build/ for this machine, and says so if its GPU will stand idle.
configure() {
  local log
  say "Configuring"
  log=$(cmake --preset local "$@" 2>&1) || {
    printf '%s\n' "$log" >&2
    exit 1
  }
  sed -n 's/^-- Corbel: /   /p' <<<"$log" >&2
  if [[ $log == *"no CUDA toolkit"* ]] && nvidia-smi --list-gpus &>/dev/null; then
    say "This machine has a GPU but no CUDA toolkit, so Corbel will run on the CPU.
   To use the GPU, install a toolkit no newer than the CUDA version that nvidia-smi shows, from
   https://developer.nvidia.com/cuda-downloads, and run this script again. Choose a
   cuda-toolkit-* package: it leaves the driver alone."
  fi
}
