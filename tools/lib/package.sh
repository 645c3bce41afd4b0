# shellcheck shell=bash
# What the tests of the packages and of the LAVA example need. Source tools/lib/install.sh first.

# LAVA is unpacked, not installed: its packages would bring an init system, a boot loader and services that listen.
unpack_lava() (
  local folder=${CLMEMTEST_CACHE:?}/lava package libraries
  [[ -e $folder/.complete ]] || as_root apt-get update -qq >&2 || return
  mapfile -t libraries < <(apt-cache depends libguestfs0 | awk '/Depends: lib/ { print $2 }')
  install_packages file python3-{configobj,jinja2,magic,netifaces,pexpect,pyudev,requests,setproctitle,tz,voluptuous,yaml} \
    "${libraries[@]}" || return
  [[ -e $folder/.complete ]] && return
  say "unpacking lava-dispatcher into $folder"
  rm -rf "$folder" && mkdir -p "$folder" && cd "$folder" || return
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" lava-{common,dispatcher,dispatcher-host} python3-guestfs \
    libguestfs0 >&2 || return
  for package in *.deb; do
    dpkg -x "$package" . && rm "$package" || return
  done
  touch .complete
)

install_package_tools() {
  install_packages git xz-utils build-essential crossbuild-essential-arm64 debhelper dh-python fakeroot lintian \
    python3-pip python3-setuptools python3-venv python3-wheel || return
  if is_debian; then
    unpack_lava
  fi
}
