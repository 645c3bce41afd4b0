"""Finding a failed case in a trace. docs/trace.md has the format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TextIO

from ..results.findings import CLASSES
from ..status import BadInput

FIRST_LINE = "clmemtest trace 1"
LONGEST_LINE = 1 << 16
FAILURE = re.compile(r"(failed|crashed|hung) ([a-z]+) ([a-z0-9-]+) ?(.*)")
# What is made once, and serves later cases too.
LASTING = re.compile(
    r"(?:~ )?((?:source|clBuildProgram|clCreateSubDevices)\b.*|(?:context\d+|program\d+|records\d+|queue0) = .*)"
)
OUTSIDE = "start-up"

Line = tuple[int, str]


@dataclass
class Failure:
    case: str
    ending: str  # failed, crashed or hung
    kind: str
    rule: str
    text: str
    about: dict[str, str]
    earlier: list[Line] = field(repr=False)  # what the worker had made before the case
    lines: list[Line] = field(repr=False)  # those of the case, up to the failure
    shrunk: bool = False


def read_lines(file: TextIO, name: str) -> Iterator[Line]:
    first = file.readline(LONGEST_LINE).rstrip()
    if first != FIRST_LINE:
        if first.startswith(FIRST_LINE[:-1]):
            raise BadInput(f"'{name}' is a trace of another version; use the tool that came with the program")
        what = "the output of a run" if first.startswith("TAP version") else "no trace" if first else "empty"
        raise BadInput(f"'{name}' is {what}; `clmemtest --trace FILE TEST/CASE` writes a trace")
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 2):
        if line.strip() and (line.endswith("\n") or line == "end"):
            yield number, line.rstrip()


def read_failures(file: TextIO, name: str, board_died: bool) -> Iterator[Failure]:
    """The first failure of each run of a case. Only one case is held at a time."""
    about: dict[str, str] = {}
    earlier: list[Line] = []
    lines: list[Line] = []
    case, judged, ended, number = OUTSIDE, False, False, 1
    for number, line in read_lines(file, name):
        word, _, rest = line.partition(" ")
        ended = line == "end"
        if word == "about":
            key, _, text = rest.partition(": ")
            about[key] = text
        elif word in ("worker", "case", "done"):
            made = [(at, match[1]) for at, text in lines if (match := LASTING.fullmatch(text))]
            earlier = [] if word == "worker" else earlier + made if made else earlier
            case, judged, lines = rest or OUTSIDE, False, []
        elif match := FAILURE.fullmatch(line):
            if not judged:
                yield Failure(case, match[1], match[2], match[3], match[4], about, earlier, lines[:])
            judged = True
        elif not ended:
            lines.append((number, line))
    if not ended and not board_died:
        raise BadInput(
            f"'{name}' is cut short after line {number}; fetch it again, or say --board-died if it ends where that did"
        )
    if not ended and not judged:
        yield Failure(case, "crashed", "crash", "legal-call-survives", "the trace ends here", about, earlier, lines)


def choose_failure(name: str, glob: str | None, board_died: bool) -> tuple[Failure, int]:
    """The first failed case of the worst class, and the number of the others."""
    ranks = {kind: rank for rank, kind in enumerate(CLASSES)}
    best = None
    cases: dict[str, None] = {}
    with open(0 if name == "-" else name, encoding="utf-8-sig", errors="replace") as file:
        for failure in read_failures(file, name, board_died):
            cases[failure.case] = None
            if glob is not None and not fnmatchcase(failure.case, glob if "/" in glob else f"{glob}/*"):
                continue
            # A random sequence comes again once it is shrunk.
            if best and (best.case, best.rule) == (failure.case, failure.rule):
                failure.shrunk = len(failure.lines) <= len(best.lines)
            if best is None or failure.shrunk or ranks.get(failure.kind, len(ranks)) < ranks.get(best.kind, len(ranks)):
                best = failure
    if best is None and cases:
        raise BadInput(f"no failed case in '{name}' matches '{glob}'; the first is {next(iter(cases))!r}")
    if best is None:
        raise BadInput(f"no case fails in '{name}', so there is nothing to reproduce")
    return best, len(cases) - 1
