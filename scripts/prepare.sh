# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that must work on a fresh Debian 12 machine: installs, builds, and makes Python
# environments. It changes to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/onnxplan
build_packages=(meson ninja-build pkg-config g++ libonnx-dev libprotobuf-dev libflatbuffers-dev
  flatbuffers-compiler libxxhash-dev libfmt-dev libspdlog-dev libcli11-dev nlohmann-json3-dev libstb-dev
  libexif-dev libmimalloc-dev opencl-c-headers libegl-dev libgles-dev)

# With paths relative to the checkout, a new clone reuses the objects of an earlier one.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# Without this, ccache passes over whatever uses a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros
# Meson finds ccache by itself only for the native compiler.
export PATH=/usr/lib/ccache:$PATH

# install_packages PACKAGE...: installs those Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get -qq update >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}

# configure FOLDER [OPTION...]: sets a build folder up, or applies the options to one that exists.
configure() {
  local again=() output
  [[ -f $1/build.ninja ]] && again=(--reconfigure)
  output=$(meson setup "${again[@]}" "$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# build FOLDER [TARGET...]
build() {
  ninja -j "$(nproc)" -C "$@" >&2
}

# use_python: puts the tests' Python environment first on PATH. Each version of the pins gets its own.
use_python() {
  local environment
  environment=$cache/python-$(sha256sum <tests/requirements.txt | cut -c1-12)
  if [[ ! -f $environment/complete ]]; then
    install_packages python3-venv ca-certificates
    echo "Installing Python packages in $environment" >&2
    /usr/bin/python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --requirement tests/requirements.txt >&2
    touch "$environment/complete"
  fi
  export PATH=$environment/bin:$PATH
}
