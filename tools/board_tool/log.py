"""The `log` command: clean TAP from a console capture."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from .command import Command, positive
from .results.capture import read_runs
from .status import BadInput, say


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the capture, or - for stdin")
    parser.add_argument(
        "--run", metavar="N", type=positive, help="take only the Nth run (default: print the last, judge all)"
    )


def clean_log(options: Namespace) -> int:
    runs = read_runs(options.file)
    if options.run:
        if options.run > len(runs):
            raise BadInput(f"--run {options.run}: the last run in '{options.file}' is number {len(runs)}")
        runs = [runs[options.run - 1]]
    print(*runs[-1].tap(), sep="\n")
    if dropped := runs[-1].dropped_lines:
        say(f"{len(dropped)} messages may be cut: text that followed them was left out, such as {dropped[0][:80]!r}")
    if len(runs) > 1:
        for number, run in enumerate(runs, 1):
            say(f"run {number}: {run.problem or run.totals()}")
        say(f"printed run {len(runs)}, and the exit status is for all; choose one with --run N")
    elif runs[0].problem:
        say(runs[0].problem)
    return max(run.exit_status() for run in runs)


LOG = Command("log", "turn a console capture into clean TAP", add_options, clean_log)
