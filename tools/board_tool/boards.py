"""The columns of a report: each run under the name of its file."""

from __future__ import annotations

import os
from pathlib import Path

from .capture import read_runs
from .console import plain
from .results import Run
from .status import say


def read_boards(paths: list[str]) -> dict[str, Run]:
    paths = list(dict.fromkeys(paths))
    stems = [Path(path).stem for path in paths]
    boards = {}
    for path, stem in zip(paths, stems):
        name = plain(os.fsencode(stem if stems.count(stem) == 1 else path))
        runs = read_runs(path)
        for number, run in enumerate(runs, 1):
            label = name if len(runs) == 1 else f"{name} (run {number})"
            boards[label] = run
            if run.problem:
                say(f"{label} is not whole: {run.problem}")
    return boards
