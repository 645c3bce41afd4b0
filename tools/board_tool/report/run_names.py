"""The columns of a report: each run under the name of its file."""

from __future__ import annotations

import os
from collections import Counter
from itertools import count
from pathlib import Path

from ..console import plain
from ..results.capture import read_runs
from ..results.run import Run
from ..status import say


def read_boards(paths: list[str]) -> dict[str, Run]:
    paths = list(dict.fromkeys(paths))
    stems = Counter(Path(path).stem for path in paths)
    boards: dict[str, Run] = {}
    for path in paths:
        stem = Path(path).stem
        name = plain(os.fsencode(stem if stems[stem] == 1 and stem not in paths else path))
        runs = read_runs(path)
        for number, run in enumerate(runs, 1):
            wanted = name if len(runs) == 1 else f"{name} (run {number})"
            # However the names come about, no run may take the place of another.
            label = next(label for n in count(1) if (label := wanted + f" ({n})" * (n > 1)) not in boards)
            boards[label] = run
            if run.problem:
                say(f"{label} is not whole: {run.problem}")
    return boards
