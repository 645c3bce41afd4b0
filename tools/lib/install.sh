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

# install_release NAME CODENAME PACKAGE...: unpacks packages of another Debian release, with all that they depend on,
# into $cache/NAME. They come from the mirror that apt uses here. The system's own package database is left alone.
install_release() {
  local prefix=$cache/$1 codename=$2 mirror package
  local state=$prefix/.apt
  shift 2
  [[ -e $prefix/.complete ]] && return
  if is_debian; then
    [[ -n $(debian_mirror) ]] || as_root apt-get update -qq >&2 || return
    mirror=$(debian_mirror)
  fi
  if [[ -z ${mirror:-} ]]; then
    say "apt has no Debian mirror here, so leaving out $* of $codename"
    return
  fi
  say "unpacking $* of $codename into $prefix"
  rm -rf "$prefix"
  mkdir -p "$state"/{lists/partial,archives/partial,parts}
  touch "$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $codename main" >"$state/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "APT::Default-Release=$codename" -o "APT::Sandbox::User=$(id -un)" -o Debug::NoLocking=true)
  "${apt[@]}" update --error-on=any >&2 && "${apt[@]}" install -y --download-only --no-install-recommends "$@" >&2 || return
  for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$prefix" || return
  done
  rm -rf "$state"
  touch "$prefix/.complete"
}

debian_mirror() {
  # shellcheck disable=SC2016 # apt fills this in
  apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' | sed -n 1p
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
