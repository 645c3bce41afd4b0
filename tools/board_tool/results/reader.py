"""Picks the program's lines out of a console's, one at a time. When in doubt, a test has failed."""

from __future__ import annotations

import re
from collections import deque
from os.path import commonprefix
from typing import Callable

from ..console import KERNEL_STAMP
from .run import CAUSES, VERSION_LINE, Result, Run, values

FORMAT = 2
MOST_LAST_WORDS = 40
MESSAGES = (*CAUSES, "detail", "rerun")
PLAN = re.compile(r"1\.\.([1-9]\d{0,3})")
RESULT = re.compile(r"(not )?ok ([1-9]\d{0,3}) ([a-z0-9_]+)( # SKIP(?: ([^#]*?) *(?:#.*)?)?)?")  # a reason has no "#"
ANNOUNCEMENT = re.compile(r"# run: ([a-z0-9_]+)")
END = re.compile(r"# end: pass=\d+ fail=\d+ skip=\d+ known=\d+ checksum=[0-9a-f]{8}")
COMMENT = re.compile(r"# (?!end:|board:)([a-z_]+:.*|<LAVA_SIGNAL_TESTCASE .*>)")


class Reader:
    """Gathers `runs`, and hands each clean line to `show` as soon as it is known."""

    def __init__(self, show: Callable[[str], None] = lambda line: None) -> None:
        self.show = show
        self.runs: list[Run] = []
        self.run = Run()
        self.open = False
        self.running = ""
        self.torn: deque[str] = deque(maxlen=8)
        self.last_words: list[str] = []
        self.bailed = ""  # the cause, unless the run goes on and shows the line to be another program's
        self.fitting_end = ""  # for the results so far, once it has been asked for

    def feed(self, line: str) -> None:
        line = self.mended(line.rstrip()).lstrip()
        if self.take(line):
            self.torn.clear()
            self.last_words.clear()
        elif line and not line.startswith("# board:"):
            if self.open and not self.last_words and values(self.run.comments[-1:], *MESSAGES):
                self.run.strays += [] if KERNEL_STAMP.match(line) else [line]
            if line[0] in "no#T":
                self.torn.append(line)
            if len(self.last_words) < MOST_LAST_WORDS:
                self.last_words.append(line[:200])

    def finish(self, cause: str) -> None:
        """No more of this run will come."""
        if not self.open:
            return
        if self.bailed:
            return self.close(self.bailed)
        where = f"during {self.running}" if self.running else f"after {len(self.run.results)} results"
        for line in self.last_words:
            self.comment(f"console: {line}")
        if self.running:
            self.comment(f"crash: {cause} during this test")
            self.add(self.running, "fail")
        self.run.problem = f"{cause} {where}" + (f"; {self.run.problem}" if self.run.problem else "")
        self.close("")

    def mended(self, line: str) -> str:
        """A kernel message with no stamp has no known start, but the line that it tore is one of very few."""
        if COMMENT.fullmatch(line):
            return line
        passed = f"ok {len(self.run.results) + 1} {self.running}"
        skipped = f"{passed} # SKIP"
        for head in self.torn:
            wholes = [f"not {passed}", skipped, passed] if self.running else [VERSION_LINE]
            for whole in [*wholes, self.end_to_come()] if self.open and head[0] == "#" else wholes:
                for cut in range(len(commonprefix([head, whole])), 0, -1):
                    joined = head[:cut] + line
                    if joined == whole or (whole == skipped and joined.startswith(f"{skipped} ")):
                        return joined
        glued = self.running and re.search(f"(not )?{passed}( # SKIP.*)?$", line)
        return glued[0] if glued else line

    def end_to_come(self) -> str:
        self.fitting_end = self.fitting_end or self.run.fitting_end()
        return self.fitting_end

    def take(self, line: str) -> bool:
        if line.endswith(VERSION_LINE) and not COMMENT.fullmatch(line):  # a prompt may come before it
            self.finish("the output stops")
            self.begin()
            return True
        if line.startswith("Bail out!") and self.open:
            self.bailed = self.bailed or line[len("Bail out!") :].strip() or "the run bailed out"
            self.run.bailed = True
            return True
        if not self.open and (ANNOUNCEMENT.fullmatch(line) or END.match(line)):
            self.begin()
        if not self.open:
            return False
        if self.run.planned is None and (RESULT.fullmatch(line) or END.match(line)):
            self.complain("the start of the run is missing")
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
        if (version := re.fullmatch(r"format: (\d{1,9})", comment)) and int(version[1]) > FORMAT:
            self.complain(f"the results have format {version[1]}, from a later clmemtest")
        self.comment(comment)

    def take_result(self, number: int, name: str, status: str, reason: str | None) -> None:
        if number <= len(self.run.results) or number > (self.run.planned or number):
            return self.complain(f"result {number} is out of order")
        comments = self.run.comments
        start = max((i for i, text in enumerate(comments) if text.startswith("run:")), default=0)
        own = comments[start:]
        if len(self.run.results) + 1 < number:
            self.skip_to(number, own if name == self.running else [])
        inferred = False
        if status == "skip" and (reason or "".join(values(own, "why"))).startswith("known failure"):
            status = "known"
        elif status != "fail" and values(own, *CAUSES, "rerun", "finding"):  # only a failure has these
            status, inferred = "fail", True
        self.add(name, status, (reason or "") if status != "fail" else "", inferred)

    def take_end(self, line: str) -> None:
        self.run.end = line
        while len(self.run.results) < (self.run.planned or 0):
            self.add_lost()
        self.close("" if line == self.run.fitting_end() else f"the results do not match the closing '{line[2:]}'")

    def begin(self) -> None:
        self.run, self.open, self.running = Run(), True, ""
        self.runs.append(self.run)
        self.show(VERSION_LINE)

    def close(self, problem: str) -> None:
        self.complain(problem)
        self.open, self.running, self.bailed, self.fitting_end = False, "", "", ""

    def complain(self, problem: str) -> None:
        """The first damage explains the rest."""
        self.run.problem = self.run.problem or problem

    def comment(self, text: str) -> None:
        self.run.comments.append(text)
        self.show(f"# {text}")

    def add(self, name: str, status: str, reason: str = "", inferred: bool = False) -> None:
        result = Result(len(self.run.results) + 1, name, status, reason, self.run.comments, inferred)
        self.run.results.append(result)
        self.run.comments, self.running, self.bailed, self.fitting_end = [], "", "", ""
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
        self.complain(f"result {number} was lost")
        self.comment("fail: the line with this result was lost or garbled")
        self.add(name, "fail", inferred=True)
