"""Finding a failed case in a trace. docs/architecture.md has the format."""

from __future__ import annotations

import os
import re
import shlex
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import TextIO

from ..results.findings import CLASSES
from ..status import BadInput

FIRST_LINE = "clmemtest trace 1"
LONGEST_LINE = 1 << 16
LARGEST_TRACE = 1 << 30
LARGEST_CASE = 8 << 20  # only so much of a trace is held in memory, and as much again of the cases before
FAILURE = re.compile(r"(failed|crashed|hung) ([a-z]+) ([a-z0-9-]+) ?(.*)")
# What is made once, and serves later cases too.
LASTING = re.compile(
    r"(?:~ )?((?:source|clBuildProgram|clCreateSubDevices)\b.*|(?:context\d+|program\d+|records\d+|queue0) = .*)"
)
OUTSIDE = "start-up"
LINE_COST = 16  # short lines count as this long, since each becomes a record

Line = tuple[int, str]


@dataclass
class Lines:
    """The lines of one run of a case, up to its first failure."""

    case: str
    lines: list[Line] = field(default_factory=list)
    size: int = 0
    failed: bool = False

    def add(self, line: Line) -> None:
        self.size += max(len(line[1]), LINE_COST)
        if self.is_complete:
            self.lines.append(line)

    @property
    def is_complete(self) -> bool:
        return self.size <= LARGEST_CASE


@dataclass(frozen=True)
class Failure:
    case: str
    ending: str  # failed, crashed or hung
    kind: str
    rule: str
    text: str
    about: dict[str, str]
    lasting: list[Line] = field(repr=False)  # what the worker had made before the case, and still has
    earlier: list[Lines] = field(repr=False)  # the cases that passed just before it in the same worker
    own: Lines = field(repr=False)
    shrunk: bool = False  # the lines are those of a random sequence after shrinking
    passed: bool = False  # the shrunk sequence did not fail again while it was traced

    def option(self, name: str) -> str | None:
        """The value that the traced run had for an option."""
        try:
            words = shlex.split(self.about.get("options", ""))
        except ValueError:
            return None
        return next((value for word, value in zip(words, words[1:]) if word == name), None)


def read_lines(file: TextIO, name: str) -> Iterator[Line]:
    first = file.readline(LONGEST_LINE).rstrip()
    if first != FIRST_LINE:
        if first.startswith(FIRST_LINE[:-1]):
            raise BadInput(f"'{name}' is a trace of another version; use the tool that came with the program")
        what = "the output of a run" if first.startswith("TAP version") else "no trace" if first else "empty"
        raise BadInput(f"'{name}' is {what}; `clmemtest --trace FILE TEST/CASE` writes a trace")
    stated, size = os.fstat(file.fileno()).st_size, 0
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 2):
        size += len(line)
        if max(stated, size) > LARGEST_TRACE:
            raise BadInput(f"'{name}' is larger than the limit of {LARGEST_TRACE >> 30} GiB; trace only one case")
        if len(line) == LONGEST_LINE:
            raise BadInput(f"'{name}' is damaged at line {number}: it is longer than {LONGEST_LINE >> 10} KiB")
        if line.strip() and (line.endswith("\n") or line == "end"):
            yield number, line.rstrip()


class Reader:
    """Holds the current case, and a bounded part of what its worker did before."""

    def __init__(self) -> None:
        self.about: dict[str, str] = {}
        self.lasting = Lines(OUTSIDE)
        self.earlier: deque[Lines] = deque()
        self.earlier_size = 0
        self.current = Lines(OUTSIDE)
        self.made_now: list[Line] = []  # the lasting lines of the current case, also those after its failure

    def failure(self, ending: str, kind: str, rule: str, text: str) -> Failure:
        self.current.failed = True
        lasting, earlier = self.lasting.lines[:], list(self.earlier)
        return Failure(self.current.case, ending, kind, rule, text, dict(self.about), lasting, earlier, self.current)

    def add(self, number: int, line: str) -> None:
        if not self.current.failed:
            self.current.add((number, line))
        if (match := LASTING.fullmatch(line)) and len(self.made_now) < LARGEST_CASE // LINE_COST:
            self.made_now.append((number, match[1]))

    def start(self, case: str, new_worker: bool) -> None:
        for line in self.made_now:
            self.lasting.add(line)
        if self.current.case != OUTSIDE and not self.current.failed:
            self.earlier.append(self.current)
            self.earlier_size += self.current.size
        while self.earlier and (new_worker or self.earlier_size > LARGEST_CASE):
            self.earlier_size -= self.earlier.popleft().size
        if new_worker:
            self.lasting = Lines(OUTSIDE)
        self.current, self.made_now = Lines(case), []


def read_failures(file: TextIO, name: str, board_died: bool) -> Iterator[Failure]:
    """The first failure of each run of a case, and each shrunk sequence."""
    reader = Reader()
    last: Failure | None = None
    shrunk = ended = False
    number = 1
    for number, line in read_lines(file, name):
        word, _, rest = line.partition(" ")
        ended = line == "end"
        if word == "about":
            key, _, text = rest.partition(": ")
            reader.about[key] = text
        elif word == "shrunk":
            shrunk = True
        elif word in ("worker", "case", "done"):
            if word == "done" and shrunk and last and last.case == reader.current.case and not reader.current.failed:
                yield replace(reader.failure(last.ending, last.kind, last.rule, last.text), shrunk=True, passed=True)
            shrunk = shrunk and reader.current.case == OUTSIDE
            reader.start(rest if word == "case" else OUTSIDE, word == "worker")
        elif match := FAILURE.fullmatch(line):
            if not reader.current.failed:
                failure = reader.failure(*match.groups())
                # Before 0.3.0 nothing marked a shrunk sequence.
                again = last and (last.case, last.rule) == (failure.case, failure.rule)
                last = replace(failure, shrunk=shrunk or bool(last and again and failure.own.size < last.own.size))
                shrunk = False
                yield last
        elif not ended:
            reader.add(number, line)
    if not ended and not board_died:
        raise BadInput(
            f"'{name}' is cut short after line {number}; fetch it again, or say --board-died if it ends where that did"
        )
    if not ended and not reader.current.failed:
        yield reader.failure("crashed", "crash", "legal-call-survives", "the trace ends here")


def choose_failure(name: str, glob: str | None, board_died: bool = False) -> tuple[list[Failure], list[str]]:
    """The first failed case of the worst class, after its shrunk form if it has one; and all failed cases."""
    ranks = {kind: rank for rank, kind in enumerate(CLASSES)}
    best: list[Failure] = []
    cases: dict[str, None] = {}
    with open(0 if name == "-" else name, encoding="utf-8-sig", errors="replace") as file:
        for failure in read_failures(file, name, board_died):
            cases[failure.case] = None
            if glob is not None and not fnmatchcase(failure.case, glob if "/" in glob else f"{glob}/*"):
                continue
            if best and failure.shrunk and (failure.case, failure.rule) == (best[0].case, best[0].rule):
                best = [failure, best[-1]]
            elif not best or ranks.get(failure.kind, len(ranks)) < ranks.get(best[0].kind, len(ranks)):
                best = [failure]
    return best, list(cases)
