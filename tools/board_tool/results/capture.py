"""The runs in a finished capture. With all of it at hand, resumed runs are joined and doubtful passes found."""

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
    has_output = bool(run.results or run.comments or run.bailed_out)
    return has_output and not run.end and not values(run.all_comments(), "clmemtest", "run")


def without_repeats(runs: list[Run]) -> list[Run]:
    """Drops the output of a command such as `tail run.tap`: it has no start, and an earlier run's closing line."""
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
    names = {result.name for result in later.results}
    goes_on_with_more_tests = all(result.name in names for result in earlier.results)  # as a later version does
    return (
        not earlier.end
        and (earlier.planned in (None, later.planned) or goes_on_with_more_tests)
        and bool(values(later.all_comments(), "resumed"))
        and not any(
            result.status == "fail" and not result.inferred and result.name in passed for result in earlier.results
        )
    )


def keep_console_lines(earlier: Run, later: Run) -> None:
    """The board's own file cannot have the panic that ended the earlier part."""
    console = {result.name: values(result.comments, "console") for result in earlier.results}
    for result in later.results:
        if not values(result.comments, "console"):
            result.comments += [f"console: {text}" for text in console.get(result.name, [])]


def withdraw_doubtful_passes(run: Run) -> None:
    """Fails the passes that may be damaged failures, in a run whose checksum does not confirm its results.

    All passes are doubtful if the totals count a failure that the capture lacks. So is one whose `run` line was lost,
    since its `fail` lines may be lost too; but --quiet prints neither.
    """
    counted = re.search(r"fail=(\d{1,9})", run.end)
    hidden = counted is not None and int(counted[1]) > sum(r.status == "fail" and not r.inferred for r in run.results)
    quiet = run.is_quiet
    for result in run.results:
        announced = quiet or values(result.comments, "run")[-1:] == [result.name]
        if result.status == "pass" and (hidden or not announced):
            result.status, result.inferred = "fail", True
            result.comments = [comment for comment in result.comments if not comment.startswith("<LAVA")]
            result.comments.append("fail: this reads as a pass, but the damaged output cannot confirm it")


def settled(runs: list[Run]) -> list[Run]:
    """The runs as they finally count: a resumed run replaces its earlier parts, and doubtful passes have failed."""
    kept: list[Run] = []
    for run in runs:
        while kept and resumes(run, kept[-1]):
            keep_console_lines(kept.pop(), run)
        kept.append(run)
    for run in kept:
        if run.end != run.expected_end():
            withdraw_doubtful_passes(run)
    return kept


def runs_in(capture: bytes) -> list[Run]:
    reader = Reader()
    for line in captured_lines(capture):
        reader.feed(line)
    reader.finish("the output stops")
    return settled(without_repeats([run for run in reader.runs if not is_foreign(run)]) or reader.runs)


def read_runs(path: str) -> list[Run]:
    capture = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    if runs := runs_in(capture):
        return runs
    raise BadInput(f"'{path}' " + ("has no line 'TAP version 13', nor any other of a run" if capture else "is empty"))
