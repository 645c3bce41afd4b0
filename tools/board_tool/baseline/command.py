"""The options of `baseline`, and where its output goes."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..command import Command
from ..files import protect, save
from ..results.capture import read_runs
from ..status import NOTHING_FAILED, BadInput, CannotRun
from . import expectations
from .update import baseline


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="RUN", nargs="+", help="TAP or a capture; what varies between runs is Flake")
    parser.add_argument("--update", metavar="FILE", help="bring this file up to date (default: print a new one)")


def write_baseline(options: Namespace) -> int:
    path = options.update
    protect(options.files, [("--update", path)])
    old = expectations.parse(Path(path).read_bytes(), path) if path and os.path.exists(path) else []
    runs = []
    for name in options.files:
        for run in read_runs(name):
            if run.problem:
                raise CannotRun(f"'{name}' has a run that is not whole, and makes no baseline: {run.problem}")
            runs.append(run)
    content = baseline(runs, old).encode(errors="surrogateescape")
    if len(content) > expectations.LARGEST_FILE:
        raise BadInput("the baseline would be larger than the 1 MiB that --expect takes: cover some tests by a glob")
    if path:
        save(path, content)
    else:
        sys.stdout.write(content.decode())
    return NOTHING_FAILED


BASELINE = Command("baseline", "write the failures of some runs as a file for --expect", add_options, write_baseline)
