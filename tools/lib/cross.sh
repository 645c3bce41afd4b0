# shellcheck shell=bash
# Installing the cross compilers, the emulator, and drivers for other processors. Needs tools/lib/install.sh.

# install_sysroot ARCHITECTURE PACKAGE...: unpacks Debian's packages for that architecture, with all that they
# depend on, into $cache/sysroot-ARCHITECTURE. The system's own package database is left alone.
install_sysroot() {
  local architecture=$1 sysroot=${cache:?}/sysroot-$1 package
  local state=$sysroot/.apt
  shift
  [[ -e $sysroot/.complete ]] && return
  if ! is_debian; then
    say "cannot install here, so leaving out $* for $architecture"
    return
  fi
  say "unpacking $* for $architecture into $sysroot"
  rm -rf "$sysroot"
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  touch "$state/status"
  local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  "${apt[@]}" update >&2 && "${apt[@]}" install -y --download-only --no-install-recommends "$@" >&2 || return
  for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$sysroot" || return
  done
  rm -rf "$state"
  touch "$sysroot/.complete"
}

install_cross_tools() {
  install_packages g++-aarch64-linux-gnu g++-arm-linux-gnueabihf g++-riscv64-linux-gnu qemu-user musl
  install_conda zig zig=0.15
  install_conda glibc-2.17 sysroot_linux-64=2.17 sysroot_linux-aarch64=2.17
  install_sysroot arm64 pocl-opencl-icd ocl-icd-libopencl1 musl
  install_sysroot armhf pocl-opencl-icd ocl-icd-libopencl1
}
