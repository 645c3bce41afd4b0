# shellcheck shell=bash
# What the tests of tools/board adb need. Source tools/lib/install.sh first.

# adbd is unpacked, not installed: its service would give a shell to anyone on the network. Debian 12 has none.
install_android_tools() {
  install_packages bubblewrap iproute2 mksh toybox python3-seccomp || return
  install_release adb trixie adb adbd
}
