"""One run of the program: its results, whether they are whole, and their TAP."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..status import NOT_WHOLE, NOTHING_FAILED, TEST_FAILED

VERSION_LINE = "TAP version 13"
STATUSES = ("pass", "fail", "skip", "known")
CAUSES = ("fail", "crash", "timeout")
HEADER_KEYS = (
    "clmemtest",
    "format",
    "seed",
    "options",
    "kernel",
    "library",
    "platform",
    "device",
    "chosen",
    "driver",
    "limits",
)


def values(comments: list[str], *keys: str) -> list[str]:
    """The text of the comments that have one of these keys."""
    return [text.strip() for key, _, text in (comment.partition(":") for comment in comments) if key in keys]


@dataclass
class Result:
    number: int
    name: str
    status: str
    reason: str = ""  # as on the result's line
    comments: list[str] = field(default_factory=list)  # since the result before, without "# "
    inferred: bool = False  # a failure whose own line did not arrive as one

    @property
    def line(self) -> str:
        skip = f" # SKIP {self.reason}".rstrip() if self.status in ("skip", "known") else ""
        return f"{'not ' if self.status == 'fail' else ''}ok {self.number} {self.name}{skip}"

    @property
    def why(self) -> str:
        causes = values(self.comments, *CAUSES) if self.status == "fail" else values(self.comments, "why")
        return self.reason or next(iter(causes), "")

    @property
    def remarks(self) -> list[str]:
        """The comments that tell a person something about this test."""
        routine = (*HEADER_KEYS, "run", "progress", "why", "time", "cause")
        return [text for text in self.comments if text.partition(":")[0] not in routine and text[0] != "<"]

    @property
    def seconds(self) -> float | None:
        times = (re.fullmatch(rf"{self.name} (\d{{1,9}}(\.\d+)?)", text) for text in values(self.comments, "time"))
        return next((float(match[1]) for match in times if match), None)


@dataclass
class Run:
    planned: int | None = None
    results: list[Result] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # since the last result
    end: str = ""  # the closing line, as it arrived
    problem: str = ""  # why the run is not whole
    bailed: bool = False
    strays: list[str] = field(default_factory=list)  # text that was left out, and may be the rest of a message

    def all_comments(self) -> list[str]:
        return [comment for result in self.results for comment in result.comments] + self.comments

    def header(self) -> dict[str, str]:
        comments = self.results[0].comments if self.results else self.comments
        return {key: found[0] for key in HEADER_KEYS if (found := values(comments, key))}

    @property
    def seconds(self) -> float | None:
        times = [seconds for result in self.results if (seconds := result.seconds) is not None]
        return sum(times) if times else None

    def count(self, status: str) -> int:
        return sum(result.status == status for result in self.results)

    def totals(self) -> str:
        return " ".join(f"{status}={self.count(status)}" for status in STATUSES)

    def fitting_end(self) -> str:
        entries = (f"{r.number} {r.name} {'skip' if r.status == 'known' else r.status}\n" for r in self.results)
        return f"# end: {self.totals()} checksum={zlib.crc32(''.join(entries).encode()):08x}"

    def last_line(self) -> str:
        return f"Bail out! {self.problem}" if self.problem else self.end

    def exit_status(self) -> int:
        return NOT_WHOLE if self.problem else TEST_FAILED if self.count("fail") else NOTHING_FAILED

    def tap(self) -> Iterator[str]:
        yield VERSION_LINE
        yield f"1..{max(self.planned or 1, len(self.results))}"
        for result in self.results:
            yield from (f"# {comment}" for comment in result.comments)
            yield result.line
        yield from (f"# {comment}" for comment in self.comments)
        yield self.last_line()
