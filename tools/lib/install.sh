# shellcheck shell=bash
# Installing what is missing, for tools/run, tools/test and .ci/run. All of it talks on stderr.

cache=${CLMEMTEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/clmemtest}
export CLMEMTEST_CACHE=$cache

say() { echo "${0##*/}: $*" >&2; }

is_debian() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    say "there is no sudo; run this as root, then try again: $*"
    return 1
  fi
}

# Elsewhere than on Debian it names the packages and leaves the rest to the user.
install_packages() {
  local package missing=()
  if ! is_debian; then
    say "cannot install here; this needs your system's packages for what Debian calls: $*"
    return
  fi
  for package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq >&2 &&
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# install_conda NAME PACKAGE...: into $cache/NAME. Without micromamba that is an error in CI only.
install_conda() {
  local prefix=$cache/$1
  shift
  [[ -e $prefix/.complete ]] && return
  if ! command -v micromamba >/dev/null; then
    say "no micromamba, so leaving out $* from conda-forge"
    [[ -z ${CI:-} ]]
    return
  fi
  say "installing $* from conda-forge into $prefix"
  rm -rf "$prefix"
  micromamba create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2 && touch "$prefix/.complete"
}

# build FOLDER [MESON OPTION]...: from the source tree in $root. Quiet unless it fails.
build() {
  local folder=$1 log
  shift
  [[ -e $folder/build.ninja ]] || say "building in $folder"
  log=$({ [[ -e $folder/build.ninja ]] || meson setup "$folder" "${root:?}" "$@"; } 2>&1 && ninja -C "$folder" 2>&1) && return
  echo "$log" >&2
  return 1
}
