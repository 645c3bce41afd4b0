"""One run of the program: its header, its results, whether they are complete, and their TAP."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ..status import INCOMPLETE, NOTHING_FAILED, TEST_FAILED

VERSION_LINE = "TAP version 13"
STATUSES = ("pass", "fail", "skip", "known")
FAILURE_KEYS = ("fail", "crash", "timeout")  # of the comments that say why a case failed
HEADER_KEYS = (
    *("clmemtest", "format", "seed", "options", "inputs", "quiet", "kernel", "library", "platform", "device", "chosen"),
    *("driver", "limits", "version", "corrected", "reach", "bulk"),
)
# Comments that are there for tools, or that a report shows in another form.
ROUTINE_KEYS = frozenset(
    (*HEADER_KEYS, "run", "progress", "why", "time", "cause", "passed", "steered", "call", "traits")
)


def values(comments: Iterable[str], *keys: str) -> list[str]:
    """The text of the comments that have one of these keys."""
    return [text.strip() for key, _, text in (comment.partition(":") for comment in comments) if key in keys]


def first_value(comments: Iterable[str], *keys: str) -> str:
    return next(iter(values(comments, *keys)), "")


@dataclass
class Result:
    number: int
    name: str
    status: str  # one of STATUSES
    reason: str = ""  # what follows SKIP on the result's line
    comments: list[str] = field(default_factory=list)  # since the result before, without "# "
    inferred: bool = False  # counted as a failure because its own line was lost or cannot be trusted

    @property
    def line(self) -> str:
        skip = f" # SKIP {self.reason}".rstrip() if self.status in ("skip", "known") else ""
        return f"{'not ' if self.status == 'fail' else ''}ok {self.number} {self.name}{skip}"

    @property
    def why(self) -> str:
        """Why the test failed or skipped."""
        return self.reason or first_value(self.comments, *(FAILURE_KEYS if self.status == "fail" else ["why"]))

    @property
    def remarks(self) -> list[str]:
        """The comments that tell a person something about this test."""
        return [text for text in self.comments if text.partition(":")[0] not in ROUTINE_KEYS and text[0] != "<"]

    @property
    def seconds(self) -> float | None:
        times = (re.fullmatch(r"(\w+) (\d{1,9}(?:\.\d+)?)", text) for text in values(self.comments, "time"))
        return next((float(match[2]) for match in times if match and match[1] == self.name), None)


@dataclass
class Run:
    planned: int | None = None
    results: list[Result] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)  # since the last result
    end: str = ""  # the closing line, as it arrived
    problem: str = ""  # why the run is incomplete
    bailed_out: bool = False
    dropped_lines: list[str] = field(default_factory=list)  # console text that may have been the rest of a message

    def all_comments(self) -> list[str]:
        return [comment for result in self.results for comment in result.comments] + self.comments

    def header(self) -> dict[str, str]:
        comments = self.results[0].comments if self.results else self.comments
        return {key: found[0] for key in HEADER_KEYS if (found := values(comments, key))}

    @property
    def format(self) -> int:
        """The version of the result format; 0 if that line was lost."""
        text = self.header().get("format", "")
        return int(text) if re.fullmatch(r"[0-9]{1,9}", text) else 0

    @property
    def is_quiet(self) -> bool:
        """The stdout of --quiet has results, faults and features, but nothing about single cases."""
        return "quiet" in self.header()

    @property
    def names_passed_cases(self) -> bool:
        return self.format >= 3 and not self.is_quiet

    @property
    def driver_version(self) -> str:
        return self.header().get("driver", "").partition(";")[0]

    @property
    def shares_host_memory(self) -> bool:
        return "shared with the host" in self.header().get("limits", "")

    @property
    def seconds(self) -> float | None:
        times = [seconds for result in self.results if (seconds := result.seconds) is not None]
        return sum(times) if times else None

    def count(self, status: str) -> int:
        return sum(result.status == status for result in self.results)

    def totals(self) -> str:
        return " ".join(f"{status}={self.count(status)}" for status in STATUSES)

    def expected_end(self) -> str:
        """The closing line that the program prints after exactly these results."""
        entries = (f"{r.number} {r.name} {'skip' if r.status == 'known' else r.status}\n" for r in self.results)
        return f"# end: {self.totals()} checksum={zlib.crc32(''.join(entries).encode()):08x}"

    def last_line(self) -> str:
        return f"Bail out! {self.problem}" if self.problem else self.end

    def exit_status(self) -> int:
        return INCOMPLETE if self.problem else TEST_FAILED if self.count("fail") else NOTHING_FAILED

    def tap(self) -> Iterator[str]:
        yield VERSION_LINE
        yield f"1..{max(self.planned or 1, len(self.results))}"
        for result in self.results:
            yield from (f"# {comment}" for comment in result.comments)
            yield result.line
        yield from (f"# {comment}" for comment in self.comments)
        yield self.last_line()
