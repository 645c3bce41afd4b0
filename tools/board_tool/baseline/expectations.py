"""An --expect file, read as the program reads it, and kept line for line."""

from __future__ import annotations

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..status import BadInput

LARGEST_FILE = 2**20
STATUSES = {status.lower(): status for status in ("Pass", "Fail", "Crash", "Timeout", "Flake", "Skip")}
# What deqp-runner writes.
STATUSES.update(expectedfail="Fail", knownflake="Flake", unexpectedpass="Pass", warn="Pass", missing="Pass")
ENTRY = re.compile(r'[\ufeff\s"]*([^\s",;]+)[ "]*[,;\t][\s"]*(\w+)(\(\w*\))?[-\s",;\d.e]*')


@dataclass
class Line:
    text: str  # with its line end
    name: str = ""  # empty if the line is no entry
    status: str = ""

    @property
    def test(self) -> str:
        return self.name.partition("/")[0]

    @property
    def case(self) -> str:
        return self.name.partition("/")[2]

    @property
    def is_glob(self) -> bool:
        return bool(re.search(r"[*?[]", self.name))

    @property
    def comment(self) -> str:
        return "".join(self.text.partition("#")[1:])

    def covers(self, test: str, case: str) -> bool:
        return matches(self.test, test) and (not self.case or (bool(case) and matches(self.case, case)))

    def with_status(self, status: str) -> Line:
        match = ENTRY.match(self.text)
        assert match
        return Line(self.text[: match.start(2)] + status + self.text[match.end(2) :], self.name, status)


def matches(glob: str, name: str) -> bool:
    return glob == name or (bool(re.search(r"[*?[]", glob)) and fnmatchcase(name, glob.replace("[^", "[!")))


def parse(content: bytes, path: str) -> list[Line]:
    if len(content) > LARGEST_FILE or b"\0" in content:
        raise BadInput(f"'{path}' is no expectation file: it has zero bytes, as in UTF-16, or is larger than 1 MiB")
    lines, rows = [], 0
    for number, raw in enumerate(content.splitlines(keepends=True), 1):
        line = Line(raw.decode(errors="surrogateescape"))
        if fields := line.text.partition("#")[0].strip('\ufeff,;" \t\r\n'):
            rows += 1
            match = ENTRY.fullmatch(fields)
            if match and (match[3] or match[2].lower() in STATUSES):
                line.name, line.status = match[1].lower(), STATUSES.get(match[2].lower(), "Pass")
            elif rows > 1 or not re.search("[,;\t]", fields):  # the first may be a header
                raise BadInput(f"{path}:{number}: {fields[:80]!r} is not of the form name,Status")
        lines.append(line)
    return lines


def deciding(lines: list[Line], test: str, case: str) -> Line | None:
    """A case counts for more than its test, a name for more than a glob, and a later line for more than an earlier."""
    fitting = [line for line in reversed(lines) if line.name and line.covers(test, case)]
    return max(fitting, key=lambda line: (bool(line.case), not line.is_glob)) if fitting else None
