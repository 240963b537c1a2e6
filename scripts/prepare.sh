# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that must work on a fresh Debian 12 machine: installs, builds, and makes Python
# environments. It changes to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/onnxplan
build_packages=(meson ninja-build pkg-config g++ libprotozero-dev libflatbuffers-dev
  flatbuffers-compiler libxxhash-dev libfmt-dev libspdlog-dev libcli11-dev nlohmann-json3-dev
  libjpeg62-turbo-dev libpng-dev libwebp-dev libexif-dev zlib1g-dev libsndfile1-dev libsoxr-dev
  libmimalloc-dev opencl-c-headers libegl-dev libgles-dev)
cross_packages=(libjpeg62-turbo{,-dev} libpng{16-16,-dev} zlib1g{,-dev} libwebp{7,mux3,demux2,-dev} libexif{12,-dev}
  libsndfile1 libflac12 libogg0 libvorbis0a libvorbisenc2 libopus0 libmpg123-0 libmp3lame0 libsoxr0)

# With paths relative to the checkout, a new clone reuses the objects of an earlier one.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# Without this, ccache passes over whatever uses a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros
# Meson finds ccache by itself only for the native compiler.
export PATH=/usr/lib/ccache:$PATH

as_root=()
((EUID == 0)) || as_root=(sudo)

are_installed() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || return 1
  done
}

apt_install() {
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >&2
}

# install_packages PACKAGE...: installs those Debian packages that are missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    are_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get -qq update >&2
  apt_install "${missing[@]}"
}

# install_cross_packages ARCHITECTURE TRIPLET: installs a cross compiler, and beside its libraries those for
# pictures and sound. They are Debian's packages, converted as the compiler's own were. Multiarch would bring a
# second C library, with which every threaded program hangs under `qemu-aarch64 -L /usr/aarch64-linux-gnu`.
install_cross_packages() {
  install_packages "g++-$2"
  are_installed "${cross_packages[@]/%/-$1-cross}" && return
  install_packages dpkg-cross
  echo "Installing ${cross_packages[*]} for $1" >&2
  (
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    cd "$folder"
    mkdir -p lists/partial
    # With lists of its own, apt leaves the machine's as they are.
    apt=(apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "APT::Sandbox::User=$(id -un)"
      -o "Dir::State::lists=$folder/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$folder")
    "${apt[@]}" update
    "${apt[@]}" download "${cross_packages[@]}"
    dpkg-cross --quiet --arch "$1" --convert-multiarch --exclude libc-dev --exclude libjpeg-dev --build ./*_"$1".deb
    apt_install ./*-"$1"-cross_*.deb
  ) >&2
}

install_arm64_packages() {
  install_cross_packages arm64 aarch64-linux-gnu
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

# install_port NAME: installs what cross/NAME.ini needs, and puts it on PATH.
install_port() {
  install_packages "${build_packages[@]}"
  case $1 in
    aarch64) install_packages qemu-user && install_arm64_packages ;;
    armv7) install_packages qemu-user && install_cross_packages armhf arm-linux-gnueabihf ;;
    clang) install_packages clang-19 libc++-19-dev libc++abi-19-dev ;;
    windows) install_packages binutils-mingw-w64-x86-64 wine wine64 && use_zig ;;
    musl | macos) use_zig ;;
    musl-aarch64) install_packages qemu-user binutils-aarch64-linux-gnu && use_zig ;;
    *) echo "There is no port '$1' to install: see cross/." >&2 && return 2 ;;
  esac
}

# Debian's Meson does not know Zig's linker, so a later one comes with it.
use_zig() {
  local environment=$cache/zig
  if [[ ! -f $environment/complete ]]; then
    install_packages python3-venv ca-certificates
    /usr/bin/python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet ziglang==0.15.2 meson==1.13.1 >&2
    touch "$environment/complete"
  fi
  export PATH=$environment/bin:$PATH
}

# configure_port NAME [OPTION...]: installs it, and sets build-NAME up.
configure_port() {
  local kind=cross
  [[ $1 == clang ]] && kind=native
  install_port "$1"
  configure "build-$1" "--$kind-file" "cross/$1.ini" -Dcompiler=false "${@:2}"
}
