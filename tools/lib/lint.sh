# shellcheck shell=bash
# What tools/lint needs. Source tools/lib/install.sh first.

install_lint_tools() {
  install_packages git g++ meson ninja-build opencl-c-headers libgtest-dev clang-format clang-tidy shellcheck mypy \
    python3-serial
  install_conda ruff ruff=0.16
}
