# shellcheck shell=bash
# What the tests of tools/board need. Source tools/lib/install.sh first.

# unpack_file PACKAGE PATTERN NAME: one file of a Debian package, as $CLMEMTEST_CACHE/board/NAME.
unpack_file() (
  set -o pipefail
  say "unpacking $3 from $1"
  mkdir -p "${CLMEMTEST_CACHE:?}/board" && cd "$CLMEMTEST_CACHE/board" &&
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1" >&2 &&
    dpkg-deb --fsys-tarfile "$1"_*.deb | tar -xO --wildcards "$2" >"$3.part" &&
    rm "$1"_*.deb && chmod +x "$3.part" && mv "$3.part" "$3"
)

can_unpack() { is_debian && [[ $(dpkg --print-architecture) == amd64 ]]; }

# sshd is unpacked, not installed: its service would listen on the network.
install_board_tools() {
  install_packages python3-serial openssh-client libwrap0 libnss-wrapper dropbear-bin busybox-static || return
  if ! can_unpack; then
    say "leaving out sshd, which needs Debian on x86-64"
    return
  fi
  [[ -e ${CLMEMTEST_CACHE:?}/board/sshd ]] && return
  as_root apt-get update -qq >&2 && unpack_file openssh-server ./usr/sbin/sshd sshd
}

# The kernels are unpacked, not installed: that would change how this machine boots.
install_guest() {
  local kernel
  install_packages qemu-system-x86 cpio e2fsprogs || return
  if ! can_unpack; then
    say "leaving out the guest's kernels, which need Debian on x86-64"
    return
  fi
  # Debian 12's kernel has no DMA heaps.
  install_release linux13 trixie linux-image-cloud-amd64 || return
  [[ -e ${CLMEMTEST_CACHE:?}/board/vmlinuz ]] && return
  as_root apt-get update -qq >&2 || return
  # The cloud flavour is small, and has NVMe and ext4 built in.
  kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
  unpack_file "$kernel" './boot/vmlinuz-*' vmlinuz
}
