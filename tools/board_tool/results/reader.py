"""Builds runs from a console's lines, one line at a time. Where a result is in doubt, the test has failed."""

from __future__ import annotations

import re
from collections import deque
from os.path import commonprefix
from typing import Callable

from ..console import KERNEL_STAMP
from .run import FAILURE_KEYS, VERSION_LINE, Result, Run, values

LATEST_FORMAT = 3
MOST_CONSOLE_LINES = 40  # kept after the program's last line, to show why a board died
MESSAGE_KEYS = (*FAILURE_KEYS, "detail", "rerun")
PLAN = re.compile(r"1\.\.([1-9]\d{0,3})")
RESULT = re.compile(r"(not )?ok ([1-9]\d{0,3}) ([a-z0-9_]+)( # SKIP(?: ([^#]*?) *(?:#.*)?)?)?")  # a reason has no "#"
ANNOUNCEMENT = re.compile(r"# run: ([a-z0-9_]+)")
END = re.compile(r"# end: pass=\d+ fail=\d+ skip=\d+ known=\d+ checksum=[0-9a-f]{8}")
COMMENT = re.compile(r"# (?!end:|board:)([a-z_]+:.*|bank \d+:.*|<LAVA_SIGNAL_TESTCASE .*>)")


class Reader:
    """Collects `runs`, and hands each clean line to `show` as soon as it is known."""

    def __init__(self, show: Callable[[str], None] = lambda line: None) -> None:
        self.show = show
        self.runs: list[Run] = []
        self.run = Run()
        self.open = False  # a run has begun and not ended
        self.running = ""  # the test that was announced, and has no result yet
        self.fragments: deque[str] = deque(maxlen=8)  # lines that may be ours, cut off by a kernel message
        self.console_lines: list[str] = []
        self.bail_out_cause = ""  # dropped if the run goes on: then another program printed the line
        self.cached_end = ""  # the closing line for the results so far

    def feed(self, line: str) -> None:
        line = self.rejoined(line.rstrip()).lstrip()
        if self.take(line):
            self.fragments.clear()
            self.console_lines.clear()
        elif line and not line.startswith("# board:"):
            if self.open and not self.console_lines and values(self.run.comments[-1:], *MESSAGE_KEYS):
                self.run.dropped_lines += [] if KERNEL_STAMP.match(line) else [line]
            if line[0] in "no#T":
                self.fragments.append(line)
            if len(self.console_lines) < MOST_CONSOLE_LINES:
                self.console_lines.append(line[:200])

    def finish(self, cause: str) -> None:
        """No more of this run will come."""
        if not self.open:
            return
        if self.bail_out_cause:
            return self.close(self.bail_out_cause)
        where = f"during {self.running}" if self.running else f"after {len(self.run.results)} results"
        for line in self.console_lines:
            self.comment(f"console: {line}")
        if self.running:
            self.comment(f"crash: {cause} during this test")
            self.add(self.running, "fail")
        self.run.problem = f"{cause} {where}" + (f"; {self.run.problem}" if self.run.problem else "")
        self.close("")

    def rejoined(self, line: str) -> str:
        """The line with its start put back, if a kernel message without a time stamp has split it.

        Nothing marks where such a message begins. But only a few lines can come next, so each is tried.
        """
        if COMMENT.fullmatch(line):
            return line
        test = self.running or self.unannounced_test(line)
        passed = f"ok {len(self.run.results) + 1} {test}"
        skipped = f"{passed} # SKIP"
        for head in self.fragments:
            candidates = [f"not {passed}", skipped, passed] if test else [VERSION_LINE]
            for candidate in [*candidates, self.expected_end()] if self.open and head[0] == "#" else candidates:
                for cut in range(len(commonprefix([head, candidate])), 0, -1):
                    joined = head[:cut] + line
                    if joined == candidate or (candidate == skipped and joined.startswith(f"{skipped} ")):
                        return joined
        # Without an announcement and its comments, nothing would show that a pass has lost its "not".
        negation = "(not )?" if self.running else "not "
        after_other_text = test and re.search(f"{negation}{passed}( # SKIP.*)?$", line)
        return after_other_text[0] if after_other_text else line

    def unannounced_test(self, line: str) -> str:
        """--quiet announces no test, so the name of the next one is known only from its result."""
        match = re.search(rf"ok {len(self.run.results) + 1} ([a-z0-9_]+)( # SKIP.*)?$", line)
        return match[1] if match and self.open and self.run.is_quiet else ""

    def expected_end(self) -> str:
        self.cached_end = self.cached_end or self.run.expected_end()
        return self.cached_end

    def take(self, line: str) -> bool:
        """False if the line is not the program's."""
        if line.endswith(VERSION_LINE) and not COMMENT.fullmatch(line):  # a prompt may come before it
            self.finish("the output stops")
            self.begin()
            return True
        if line.startswith("Bail out!") and self.open:
            self.bail_out_cause = self.bail_out_cause or line[len("Bail out!") :].strip() or "the run bailed out"
            self.run.bailed_out = True
            return True
        if not self.open and (ANNOUNCEMENT.fullmatch(line) or END.match(line)):
            self.begin()
        if not self.open:
            return False
        if self.run.planned is None and (RESULT.fullmatch(line) or END.match(line)):
            self.note_problem("the start of the run is missing")
        if (match := PLAN.fullmatch(line)) and self.run.planned is None and not self.run.results:
            self.run.planned = int(match[1])
            self.show(line)
        elif match := RESULT.fullmatch(line):
            self.take_result(int(match[2]), match[3], "fail" if match[1] else "skip" if match[4] else "pass", match[5])
        elif match := END.match(line):
            self.take_end(match[0])
        elif match := COMMENT.fullmatch(line):
            self.take_comment(match[1])
        else:
            return False
        return True

    def take_comment(self, comment: str) -> None:
        if (announced := ANNOUNCEMENT.fullmatch(f"# {comment}")) and announced[1] != self.running:
            if self.running:
                self.add_lost()
            self.running = announced[1]
        if comment.startswith("interrupted:"):
            self.running = ""
        if (version := re.fullmatch(r"format: (\d{1,9})", comment)) and int(version[1]) > LATEST_FORMAT:
            self.note_problem(f"the results have format {version[1]}, from a later clmemtest")
        self.comment(comment)

    def take_result(self, number: int, name: str, status: str, reason: str | None) -> None:
        if number <= len(self.run.results) or number > (self.run.planned or number):
            return self.note_problem(f"result {number} is out of order")
        comments = self.run.comments
        start = max((i for i, text in enumerate(comments) if text.startswith("run:")), default=0)
        own = comments[start:]
        if len(self.run.results) + 1 < number:
            self.skip_to(number, own if name == self.running else [])
        inferred = False
        if status == "skip" and (reason or "".join(values(own, "why"))).startswith("known failure"):
            status = "known"
        elif status != "fail" and values(own, *FAILURE_KEYS, "rerun", "finding"):  # only a failure has these
            status, inferred = "fail", True
        self.add(name, status, (reason or "") if status != "fail" else "", inferred)

    def take_end(self, line: str) -> None:
        self.run.end = line
        while len(self.run.results) < (self.run.planned or 0):
            self.add_lost()
        self.close("" if line == self.run.expected_end() else f"the results do not match the closing '{line[2:]}'")

    def begin(self) -> None:
        self.run, self.open, self.running = Run(), True, ""
        self.runs.append(self.run)
        self.show(VERSION_LINE)

    def close(self, problem: str) -> None:
        self.note_problem(problem)
        self.open, self.running, self.bail_out_cause, self.cached_end = False, "", "", ""

    def note_problem(self, problem: str) -> None:
        """Keeps the first problem, since later ones tend to follow from it."""
        self.run.problem = self.run.problem or problem

    def comment(self, text: str) -> None:
        self.run.comments.append(text)
        self.show(f"# {text}")

    def add(self, name: str, status: str, reason: str = "", inferred: bool = False) -> None:
        result = Result(len(self.run.results) + 1, name, status, reason, self.run.comments, inferred)
        self.run.results.append(result)
        self.run.comments, self.running, self.bail_out_cause, self.cached_end = [], "", "", ""
        self.show(result.line)

    def skip_to(self, number: int, kept: list[str]) -> None:
        """Fills a gap in the numbers. The last comments, `kept`, are about the test after it."""
        if kept:
            self.run.comments, self.running = self.run.comments[: -len(kept)], ""
        while len(self.run.results) + 1 < number:
            self.add_lost()
        self.run.comments = kept

    def add_lost(self) -> None:
        number = len(self.run.results) + 1
        name = self.running or f"lost_{number}"
        self.note_problem(f"result {number} was lost")
        self.comment("fail: the line with this result was lost or garbled")
        self.add(name, "fail", inferred=True)
