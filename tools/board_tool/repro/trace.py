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
LARGEST_CASE = 8 << 20  # the bytes of a case that are held in memory; the same limit applies to the cases before it
FAILURE = re.compile(r"(failed|crashed|hung) ([a-z]+) ([a-z0-9-]+) ?(.*)")
# The lines that set up what later cases use too: sub-devices, contexts, programs, the first queue, and the buffers for
# the records of checking kernels.
SHARED_SETUP = re.compile(
    r"(?:~ )?((?:source|clBuildProgram|clCreateSubDevices)\b.*|(?:context\d+|program\d+|records\d+|queue0) = .*)"
)
OUTSIDE_CASES = "start-up"  # stands for a case's name between cases
LEAST_LINE_SIZE = 16  # a shorter line counts as this many bytes, since each line takes memory of its own

Line = tuple[int, str]  # a line's number and its text


@dataclass
class CaseLines:
    """The lines of one run of a case, up to its first failure."""

    case: str
    lines: list[Line] = field(default_factory=list)
    size: int = 0
    has_failed: bool = False

    def add(self, line: Line) -> None:
        self.size += max(len(line[1]), LEAST_LINE_SIZE)
        if self.is_complete:
            self.lines.append(line)

    @property
    def is_complete(self) -> bool:
        """Whether the case is small enough for all of its lines to be kept."""
        return self.size <= LARGEST_CASE


@dataclass(frozen=True)
class Failure:
    """A failed case, with the parts of the trace from which its reproducer is made."""

    case: str
    how_it_failed: str  # failed, crashed or hung
    kind: str  # the finding's class, such as `data`
    rule: str
    message: str
    header: dict[str, str]  # the run's header, from the trace's `about` lines
    shared_setup: list[Line] = field(repr=False)  # the lines that set up what the worker had before the case
    earlier_cases: list[CaseLines] = field(repr=False)  # those that passed just before it, in the same worker
    case_lines: CaseLines = field(repr=False)
    is_shrunk: bool = False  # the lines are those of a random sequence after shrinking
    passed_when_shrunk: bool = False  # the shrunk sequence did not fail again while it was traced

    def option(self, name: str) -> str | None:
        """The value that the traced run had for an option."""
        try:
            words = shlex.split(self.header.get("options", ""))
        except ValueError:
            return None
        return next((value for word, value in zip(words, words[1:]) if word == name), None)


def read_lines(file: TextIO, name: str) -> Iterator[Line]:
    """The trace's complete lines that are not empty. Raises BadInput if it is no trace, or exceeds a limit."""
    first = file.readline(LONGEST_LINE).rstrip()
    if first != FIRST_LINE:
        if first.startswith(FIRST_LINE[:-1]):
            raise BadInput(f"'{name}' is a trace of another version; use the tool that came with the program")
        what = "the output of a run" if first.startswith("TAP version") else "no trace" if first else "empty"
        raise BadInput(f"'{name}' is {what}; `clmemtest --trace FILE TEST/CASE` writes a trace")
    file_size, size_read = os.fstat(file.fileno()).st_size, 0
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 2):
        size_read += len(line)
        if max(file_size, size_read) > LARGEST_TRACE:
            raise BadInput(f"'{name}' is larger than the limit of {LARGEST_TRACE >> 30} GiB; trace only one case")
        if len(line) == LONGEST_LINE:
            raise BadInput(f"'{name}' is damaged at line {number}: it is longer than {LONGEST_LINE >> 10} KiB")
        if line.strip() and (line.endswith("\n") or line == "end"):
            yield number, line.rstrip()


class Reader:
    """Holds the lines of the current case, and a bounded part of what its worker did before."""

    def __init__(self) -> None:
        self.header: dict[str, str] = {}
        self.shared_setup = CaseLines(OUTSIDE_CASES)
        self.earlier_cases: deque[CaseLines] = deque()
        self.earlier_size = 0
        self.current = CaseLines(OUTSIDE_CASES)
        self.new_shared_setup: list[Line] = []  # what the current case adds to the shared setup, even after its failure

    def record_failure(self, how_it_failed: str, kind: str, rule: str, message: str) -> Failure:
        """Marks the current case as failed, so that it takes no more lines, and returns its failure."""
        self.current.has_failed = True
        header, setup, cases = dict(self.header), self.shared_setup.lines[:], list(self.earlier_cases)
        return Failure(self.current.case, how_it_failed, kind, rule, message, header, setup, cases, self.current)

    def add(self, number: int, line: str) -> None:
        if not self.current.has_failed:
            self.current.add((number, line))
        if (match := SHARED_SETUP.fullmatch(line)) and len(self.new_shared_setup) < LARGEST_CASE // LEAST_LINE_SIZE:
            self.new_shared_setup.append((number, match[1]))

    def start_case(self, case: str, new_worker: bool) -> None:
        """Ends the current case and starts the next. A new worker has nothing of the earlier cases."""
        for line in self.new_shared_setup:
            self.shared_setup.add(line)
        if self.current.case != OUTSIDE_CASES and not self.current.has_failed:
            self.earlier_cases.append(self.current)
            self.earlier_size += self.current.size
        while self.earlier_cases and (new_worker or self.earlier_size > LARGEST_CASE):
            self.earlier_size -= self.earlier_cases.popleft().size
        if new_worker:
            self.shared_setup = CaseLines(OUTSIDE_CASES)
        self.current, self.new_shared_setup = CaseLines(case), []


def read_failures(file: TextIO, name: str, board_died: bool) -> Iterator[Failure]:
    """Yields the first failure of each run of a case, and the shrunk form of each failed random sequence."""
    reader = Reader()
    last_failure: Failure | None = None
    is_shrunk = has_ended = False
    number = 1
    for number, line in read_lines(file, name):
        word, _, rest = line.partition(" ")
        has_ended = line == "end"
        if word == "about":
            key, _, text = rest.partition(": ")
            reader.header[key] = text
        elif word == "shrunk":
            is_shrunk = True
        elif word in ("worker", "case", "done"):
            if (
                word == "done"
                and is_shrunk
                and last_failure
                and last_failure.case == reader.current.case
                and not reader.current.has_failed
            ):
                yield replace(
                    reader.record_failure(
                        last_failure.how_it_failed, last_failure.kind, last_failure.rule, last_failure.message
                    ),
                    is_shrunk=True,
                    passed_when_shrunk=True,
                )
            is_shrunk = is_shrunk and reader.current.case == OUTSIDE_CASES
            reader.start_case(rest if word == "case" else OUTSIDE_CASES, word == "worker")
        elif match := FAILURE.fullmatch(line):
            if not reader.current.has_failed:
                failure = reader.record_failure(*match.groups())
                # A trace of 0.2.0 has no `shrunk` line. There a shrunk sequence is a shorter failure of the same case.
                fails_again = last_failure and (last_failure.case, last_failure.rule) == (failure.case, failure.rule)
                last_failure = replace(
                    failure,
                    is_shrunk=is_shrunk
                    or bool(last_failure and fails_again and failure.case_lines.size < last_failure.case_lines.size),
                )
                is_shrunk = False
                yield last_failure
        elif not has_ended:
            reader.add(number, line)
    if not has_ended and not board_died:
        raise BadInput(
            f"'{name}' is truncated after line {number}; fetch it again, or give --board-died if the board died there"
        )
    if not has_ended and not reader.current.has_failed:
        yield reader.record_failure("crashed", "crash", "legal-call-survives", "the trace ends here")


def choose_failure(name: str, glob: str | None, board_died: bool = False) -> tuple[list[Failure], list[str]]:
    """Returns the chosen failure, and the names of all failed cases.

    The choice is the first failure of the worst class among the cases that match the glob. It comes as a list, in which
    the shrunk form of a random sequence stands before the original one. The list is empty if nothing matches.
    """
    ranks = {kind: rank for rank, kind in enumerate(CLASSES)}
    chosen: list[Failure] = []
    cases: dict[str, None] = {}
    with open(0 if name == "-" else name, encoding="utf-8-sig", errors="replace") as file:
        for failure in read_failures(file, name, board_died):
            cases[failure.case] = None
            if glob is not None and not fnmatchcase(failure.case, glob if "/" in glob else f"{glob}/*"):
                continue
            if chosen and failure.is_shrunk and (failure.case, failure.rule) == (chosen[0].case, chosen[0].rule):
                chosen = [failure, chosen[-1]]
            elif not chosen or ranks.get(failure.kind, len(ranks)) < ranks.get(chosen[0].kind, len(ranks)):
                chosen = [failure]
    return chosen, list(cases)
