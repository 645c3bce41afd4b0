# shellcheck shell=bash
# Installing the real drivers of tests/support/program.py. Source tools/lib/install.sh first.

# The two that the basic tests use.
install_pocl() {
  install_packages pocl-opencl-icd patchelf
  install_conda pocl7 pocl-cpu=7.1
  # The faulty driver needs PoCL 7. Debian 14 has it, but is not frozen yet, so conda-forge's comes first.
  [[ -e ${cache:?}/pocl7/.complete ]] || install_release pocl7-debian forky pocl-opencl-icd
}

install_drivers() {
  install_packages libpocl-dev oclgrind mesa-opencl-icd
  install_conda intel intel-opencl-rt=2026.2
  install_conda intel-fpga intel-opencl-rt=2023.2.0 # 2024.2.1 no longer has the emulator

  install_release rusticl25 trixie mesa-opencl-icd
  # Clang looks for its headers relative to its library.
  [[ ! -e ${cache:?}/rusticl25/.complete ]] || ln -sfn llvm-19/lib "$cache/rusticl25/usr/lib/lib"

  # Debian's unstable release moves on. tests/drivers/test_drivers.py says what is checked once it has.
  install_release rusticl26 sid mesa-opencl-icd mesa-vulkan-drivers
  # LLVM looks in ../lib for the libraries that it needs, and Clang there for its headers.
  if [[ -e $cache/rusticl26/.complete ]]; then
    local libraries=("$cache"/rusticl26/usr/lib/*-linux-gnu*)
    ln -sfn "${libraries[0]##*/}" "$cache/rusticl26/usr/lib/lib"
    ln -sfn ../clang "${libraries[0]}/clang"
  fi
}
