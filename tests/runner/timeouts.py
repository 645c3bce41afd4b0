"""Runs with a short --timeout that the machine's load cannot trip; see idle_clock.cpp."""

from support.program import BUILD, FAULTY, faulty_environment, run
from support.quick_driver import LIBRARY, quick_environment

IDLE_CLOCK = {"LD_PRELOAD": str(BUILD / "tests/runner/libidle_clock.so")}
TIMEOUT = ["--timeout", "0.3"]


def run_quick_with_timeout(switches, *arguments):
    return run(*LIBRARY, *TIMEOUT, *arguments, env={**quick_environment(switches), **IDLE_CLOCK})


def run_faulty_with_timeout(switches, *arguments):
    return run("--library", FAULTY, *TIMEOUT, *arguments, env=faulty_environment(switches, **IDLE_CLOCK))
