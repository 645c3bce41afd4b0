"""The options of `baseline`, the runs that it accepts, and what it says they cannot show."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..command import Command
from ..files import protect, save
from ..results.capture import read_runs
from ..results.run import Run
from ..status import NOTHING_FAILED, BadInput, CannotRun, counted, say
from .evidence import Evidence
from .expectations import ENTRY_NAME, FAILURES, LARGEST_FILE, Line, parse
from .update import entries_of, updated


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="RUN", nargs="+", help="TAP or a capture; what varies between runs is Flake")
    parser.add_argument("--update", metavar="FILE", help="bring this file up to date (default: print a new one)")


def usable_runs(path: str) -> list[Run]:
    runs = read_runs(path)
    for run in runs:
        if run.problem:
            raise CannotRun(f"'{path}' has a run that is incomplete, and makes no baseline: {run.problem}")
        if run.is_quiet and run.count("fail"):
            raise BadInput(f"'{path}' is from --quiet, and cannot tell which cases failed: use the run's --output file")
        if run.is_quiet:
            say(f"'{path}' is from --quiet, and cannot tell which cases failed or passed: only its faults are used")
        elif run.format < 3:
            say(f"'{path}' has format {run.format}, and cannot tell its faults, nor always which cases passed")
    return runs


def say_what_is_missing(evidence: Evidence, old: list[Line]) -> None:
    def examples(names: set[str]) -> str:
        return " ".join(sorted(names)[:10]) + f" and {len(names) - 10:,} more" * (len(names) > 10)

    if broken := {finding.name for finding in evidence.unlisted if finding.kind == "broken"}:
        say(f"not listed, as a broken test is never a known failure: {examples(broken)}")
    if unnamed := {finding.name for finding in evidence.unlisted if finding.kind != "broken" and not finding.known}:
        say(f"not listed, as the lines that name the failed cases were lost: {examples(unnamed)}")
    if stopped := {name for name, test in evidence.tests.items() if any(run.stopped_early for run in test.runs)}:
        say(f"{counted(len(stopped), 'test')} stopped early, such as {min(stopped)}: run with --keep-going to list all")
    if unknown := [entry.name for entry in entries_of(old) if not ENTRY_NAME.match(entry.name)]:
        say(f"the file has {counted(len(unknown), 'name')} of no test, such as {unknown[0][:80]!r}: left so")
    classless = {
        entry.name
        for entry in entries_of(old)
        if entry.status.word in FAILURES and not entry.status.kind and entry.case
        if entry.test in evidence.tests and entry.case in evidence.tests[entry.test].statuses
    }
    if classless:
        say(
            f"{counted(len(classless), 'line')} with no class, such as {min(classless)}, would cover wrong data too; "
            "a new file has classes"
        )


def write_baseline(options: Namespace) -> int:
    path = options.update
    protect(options.files, [("--update", path)])
    old = parse(Path(path).read_bytes(), path) if path and os.path.exists(path) else []
    runs = [run for name in options.files for run in usable_runs(name)]
    headers = [run.header() for run in runs]
    drivers = dict.fromkeys(f"{header.get('device')}; {header.get('driver')}" for header in headers)
    if len(drivers) > 1:
        say("the runs are from different devices or drivers: what differs between them becomes Flake")
    evidence = Evidence(runs)
    say_what_is_missing(evidence, old)
    content = updated(old or [Line(f"# {driver}\n") for driver in drivers], evidence).encode(errors="surrogateescape")
    if len(content) > LARGEST_FILE:
        raise BadInput("the baseline would be larger than the 1 MiB that --expect takes: cover some tests by a glob")
    if path:
        save(path, content)
    else:
        sys.stdout.write(content.decode())
    return NOTHING_FAILED


BASELINE = Command("baseline", "write the failures of some runs as a file for --expect", add_options, write_baseline)
