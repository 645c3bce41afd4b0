"""The runs of a report, each with the name of its file and a letter."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from string import ascii_uppercase

from ..console import plain
from ..results.capture import read_runs
from ..results.diagnosis import Diagnosis, verdict
from ..results.findings import findings
from ..results.run import Run
from ..status import say

MOST_COLUMNS = 10  # of runs, in one table: more would not fit a phone


def letters(index: int) -> str:
    """A to Z, then AA, as for a spreadsheet's columns."""
    return (letters(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


class NamedRun:
    def __init__(self, index: int, name: str, run: Run) -> None:
        self.index, self.name, self.run = index, name, run
        self.letter = letters(index)  # for narrow columns, and to tell its faults from those of other runs
        self.findings = findings(run)
        self.diagnosis = Diagnosis(run)
        self.verdict = verdict(run)


def read_named_runs(paths: list[str]) -> list[NamedRun]:
    paths = list(dict.fromkeys(paths))
    stems = Counter(Path(path).stem for path in paths)
    named: dict[str, NamedRun] = {}
    for path in paths:
        stem = Path(path).stem
        file_name = plain(os.fsencode(stem if stems[stem] == 1 and stem not in paths else path))
        runs = read_runs(path)
        for number, run in enumerate(runs, 1):
            wanted = file_name if len(runs) == 1 else f"{file_name} (run {number})"
            # Different paths can still come to one name, and no run may take the place of another.
            name = next(name for n in count(1) if (name := wanted + f" ({n})" * (n > 1)) not in named)
            named[name] = NamedRun(len(named), name, run)
            if run.problem:
                say(f"{name} is incomplete: {run.problem}")
    return list(named.values())


def column_groups(runs: list[NamedRun]) -> Iterator[list[NamedRun]]:
    return (runs[start : start + MOST_COLUMNS] for start in range(0, len(runs), MOST_COLUMNS))
