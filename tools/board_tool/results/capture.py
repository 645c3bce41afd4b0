"""The runs in a finished capture, judged with hindsight."""

from __future__ import annotations

import re
import sys
from pathlib import Path

from ..console import captured_lines
from ..status import BadInput
from .reader import Reader
from .run import Run, values


def is_foreign(run: Run) -> bool:
    """Other programs, such as the kernel's selftests, print TAP on the same console."""
    said_something = bool(run.results or run.comments or run.bailed)
    return said_something and not run.end and not values(run.all_comments(), "clmemtest", "run")


def without_quotes(runs: list[Run]) -> list[Run]:
    """As from `tail run.tap`: no start, and the same closing line, and so the same results, as a whole run."""
    kept, ends = [], set()
    for run in runs:
        if run.planned is not None or run.end not in ends:
            kept.append(run)
        if not run.problem:
            ends.add(run.end)
    return kept


def resumes(later: Run, earlier: Run) -> bool:
    """A resumed run prints the earlier results again, and may not take back a failure."""
    passed = {result.name for result in later.results if result.status == "pass"}
    return (
        not earlier.end
        and earlier.planned in (None, later.planned)
        and bool(values(later.all_comments(), "resumed"))
        and not any(
            result.status == "fail" and not result.inferred and result.name in passed for result in earlier.results
        )
    )


def keep_last_words(earlier: Run, later: Run) -> None:
    """The board's own file cannot have the panic that ended the earlier part."""
    for old, new in zip(earlier.results, later.results):
        if not values(new.comments, "console"):
            new.comments += [f"console: {text}" for text in values(old.comments, "console")]


def withdraw_doubtful_passes(run: Run) -> None:
    """With no checksum to vouch for it, a pass needs its own announcement, and no failure may be unaccounted for."""
    counted = re.search(r"fail=(\d{1,9})", run.end)
    hidden = counted is not None and int(counted[1]) > sum(r.status == "fail" and not r.inferred for r in run.results)
    for result in run.results:
        if result.status == "pass" and (hidden or values(result.comments, "run")[-1:] != [result.name]):
            result.status = "fail"
            result.comments = [comment for comment in result.comments if not comment.startswith("<LAVA")]
            result.comments.append("fail: this reads as a pass, but the damaged output cannot confirm it")


def settled(runs: list[Run]) -> list[Run]:
    """Each resumed run in place of its earlier parts."""
    kept: list[Run] = []
    for run in runs:
        while kept and resumes(run, kept[-1]):
            keep_last_words(kept.pop(), run)
        kept.append(run)
    for run in kept:
        if run.end != run.fitting_end():
            withdraw_doubtful_passes(run)
    return kept


def runs_in(capture: bytes) -> list[Run]:
    reader = Reader()
    for line in captured_lines(capture):
        reader.feed(line)
    reader.finish("the output stops")
    return settled(without_quotes([run for run in reader.runs if not is_foreign(run)]) or reader.runs)


def read_runs(path: str) -> list[Run]:
    capture = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if runs := runs_in(capture):
        return runs
    raise BadInput(f"'{path}' " + ("has no line 'TAP version 13', nor any other of a run" if capture else "is empty"))
