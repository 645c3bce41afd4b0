# shellcheck shell=bash
# Installing Xilinx's runtime for the tests. Source tools/lib/install.sh first.

# XRT looks for its parts in $XILINX_XRT/lib, so it is unpacked into that layout and not installed.
install_xrt() (
  set -o pipefail
  local folder=${cache:?}/xrt
  if ! is_debian || [[ $(dpkg --print-architecture) != amd64 ]]; then
    say "leaving out XRT, which needs Debian on x86-64"
    return
  fi
  [[ -e $folder/.complete ]] || as_root apt-get update -qq >&2 || return
  local needed
  mapfile -t needed < <(apt-cache depends libxrt1 | awk '/Depends:/ { print $2 }')
  install_packages "${needed[@]}" || return
  [[ -e $folder/.complete ]] && return
  say "unpacking libxrt1 into $folder"
  rm -rf "$folder"
  mkdir -p "$folder" && cd "$folder" &&
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" libxrt1 >&2 &&
    dpkg -x libxrt1_*.deb . && rm libxrt1_*.deb && ln -s usr/lib/x86_64-linux-gnu lib && touch .complete
)
