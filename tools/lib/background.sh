# shellcheck shell=bash
# One command that runs beside a script, and does not outlive it.

# start_in_background COMMAND...: if the script ends first, the command is stopped with all that it has started.
start_in_background() {
  set -m # gives it a process group of its own
  "$@" </dev/null &
  background=$!
  set +m
  trap 'kill -- "-$background" 2>/dev/null && wait "$background" || true' EXIT
}

# Fails if the command did.
wait_for_background() {
  wait "$background" || return
  trap - EXIT
}
