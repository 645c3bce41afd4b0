"""An --expect file, read as the program reads it, and kept line for line so that it can be written back.

tests/board/expectation_inputs.json holds both readers to one grammar.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..results.findings import DRIVER_CLASSES, ONLY_CASE, OUTSIDE_CASES
from ..status import BadInput

LARGEST_FILE = 2**20
FAULT_PREFIX = "fault:"
FAILURES = ("Fail", "Crash", "Timeout")
WORDS = {word.lower(): word for word in (*FAILURES, "Flake", "Skip", "Pass")}
DEQP_RUNNER_WORDS = {
    "expectedfail": "Fail",
    "knownflake": "Flake",
    "unexpectedpass": "Pass",
    "warn": "Pass",
    "missing": "Pass",
}
GLOB_CHARACTER = re.compile(r"[*?[]")
# The program tells a header row from an entry by its table of tests. Here the families of tests stand in for that.
FAMILIES = (
    "flags alloc migrate cmdbuf p2p transfer fill rect map sub image svm order life ram speed arg kernel flight usm "
    "import model"
)
ENTRY_NAME = re.compile(rf"({FAMILIES.replace(' ', '|')})_|{FAULT_PREFIX}|[^/]*[*?[]")


@dataclass(frozen=True)
class Status:
    word: str  # Fail, Crash, Timeout, Flake, Skip or Pass
    kind: str = ""  # the one class that it covers; empty for any

    def __str__(self) -> str:
        return f"{self.word}({self.kind})" if self.kind else self.word

    def covers(self, seen: Status) -> bool:
        return self.word in (seen.word, "Flake", "Skip") and self.kind in ("", seen.kind)


@dataclass(frozen=True)
class Entry:
    name: str  # in lower case
    status: Status

    @property
    def test(self) -> str:
        return self.name.partition("/")[0]

    @property
    def case(self) -> str:
        return self.name.partition("/")[2]

    @property
    def is_fault(self) -> bool:
        return self.name.startswith(FAULT_PREFIX)

    @property
    def is_glob(self) -> bool:
        return bool(GLOB_CHARACTER.search(self.name))


@dataclass(frozen=True)
class Line:
    text: str  # with its line end
    entry: Entry | None = None
    status_span: tuple[int, int] = (0, 0)  # in the text

    @property
    def is_blank_or_comment(self) -> bool:
        return not self.text.partition("#")[0].strip('\ufeff,;" \t\r\n')

    def with_status(self, status: Status) -> Line:
        assert self.entry
        start, end = self.status_span
        text = f"{self.text[:start]}{status}{self.text[end:]}"
        return Line(text, Entry(self.entry.name, status), (start, start + len(str(status))))

    def without_entry(self) -> Line | None:
        """What a person wrote after the entry stays, as a comment."""
        remark = self.text[self.status_span[1] :].lstrip(',;" \t')
        if not re.search(r'[^-+\s",;.\deE]', remark):  # nothing, or deqp-runner's time
            return None
        return Line(remark if remark.startswith("#") else f"# {remark}")


def parse_status(text: str) -> Status | None:
    text = text.lower()
    if word := WORDS.get(text) or DEQP_RUNNER_WORDS.get(text):
        return Status(word)
    if re.fullmatch(r"unexpectedimprovement\(.*\)", text):
        return Status("Pass")
    match = re.fullmatch(r"(fail|crash|timeout|flake)\((\w+)\)", text)
    return Status(WORDS[match[1]], match[2]) if match and match[2] in DRIVER_CLASSES else None


def unquoted(field: str) -> str:
    field = field.strip(" \t")
    return field[1:-1].strip(" \t") if len(field) > 1 and field[0] == field[-1] == '"' else field


def parse_row(text: str, may_be_header: bool) -> Line:
    """Raises ValueError with what is wrong."""
    fields = text.partition("#")[0].lstrip("\ufeff \t").rstrip()
    name_field, status_field, *_ = *re.split("[,;]" if re.search("[,;]", fields) else "\t", fields), ""
    name, word = unquoted(name_field).lower(), unquoted(status_field)
    status = parse_status(word)
    if status and name not in ("", FAULT_PREFIX):
        start = text.index(word, text.index(fields) + len(name_field))
        return Line(text, Entry(name, status), (start, start + len(word)))
    if status or not word:
        raise ValueError(f"{fields[:80]!r} is not of the form name,Status")
    if may_be_header and not ENTRY_NAME.match(name):
        return Line(text)
    raise ValueError(
        f"the status {word[:80]!r} is none of Fail, Crash, Timeout, Flake, Skip and Pass; "
        f"the first four may have a class, as in Fail(data): one of {', '.join(DRIVER_CLASSES)}"
    )


def parse(content: bytes, path: str) -> list[Line]:
    if b"\0" in content:
        raise BadInput(f"'{path}' is no expectation file: it has zero bytes; save it as UTF-8 text, not UTF-16")
    if len(content) > LARGEST_FILE:
        raise BadInput(f"'{path}' is no expectation file: it is larger than 1 MiB")
    lines, rows = [], 0
    for number, raw in enumerate(content.splitlines(keepends=True), 1):
        line = Line(raw.decode(errors="surrogateescape"))
        if not line.is_blank_or_comment:
            rows += 1
            try:
                line = parse_row(line.text, may_be_header=rows == 1)
            except ValueError as error:
                raise BadInput(f"{path}:{number}: {error}") from None
        lines.append(line)
    return lines


def matches(glob: str, name: str) -> bool:
    return fnmatchcase(name, glob.replace("[^", "[!"))


class Expectations:
    """Finds the entries that the program applies to a case."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self.by_name: dict[str, list[Entry]] = defaultdict(list)
        self.globs: list[Entry] = []
        self.globs_by_test: dict[str, list[Entry]] = {}
        for entry in entries:
            (self.globs if entry.is_glob and not entry.is_fault else self.by_name[entry.name]).append(entry)

    def globs_of(self, test: str) -> list[Entry]:
        if test not in self.globs_by_test:
            self.globs_by_test[test] = [entry for entry in self.globs if matches(entry.test, test)]
        return self.globs_by_test[test]

    def deciding(self, test: str, case: str) -> list[Entry]:
        """A case counts for more than its test, a name for more than a glob, and a later line for more than an earlier.

        There are several where lines have the same name and different classes.
        """
        cases = [] if not case else [case, ONLY_CASE] if case == OUTSIDE_CASES else [case]
        globs = self.globs_of(test)
        fitting = (
            next(filter(None, (self.by_name.get(f"{test}/{name}") for name in cases)), None)
            or [entry for entry in globs if entry.case and any(matches(entry.case, name) for name in cases)]
            or self.by_name.get(test)
            or [entry for entry in globs if not entry.case]
        )
        by_class: dict[str, Entry] = {}
        for entry in reversed(fitting):
            if entry.name == fitting[-1].name:
                if by_class and ("" in by_class or not entry.status.kind):
                    break
                by_class.setdefault(entry.status.kind, entry)
        return list(by_class.values())
