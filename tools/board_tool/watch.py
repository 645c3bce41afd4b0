"""Follows a job on a board to its end, through reboots if asked to, and judges it."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Callable

from .job import Job
from .results.capture import settled
from .results.reader import Reader
from .status import NOT_WHOLE, CannotRun, NoAnswer, say

# Yields the board's lines. It ends by itself after the job's status, or else raises.
Link = Callable[[Job], Generator[str, None, None]]


@dataclass
class Reboots:
    count: int
    reset: str | None
    wait: float


@dataclass
class Watcher:
    link: Link
    job: Job
    reader: Reader
    began: bool = False
    status: int | None = None
    other_output: list[str] = field(default_factory=list)

    def attempt(self) -> None:
        self.began = False
        try:
            with closing(self.link(self.job)) as lines:
                for line in lines:
                    self.hear(line)
        except (NoAnswer, CannotRun) as error:
            self.reader.finish(str(error))
            raise
        self.reader.finish(f"the program ended with status {self.status}")

    def hear(self, line: str) -> None:
        text, marked, event = line.partition(self.job.mark)
        if text or not marked:
            # The mark that begins a job may have been garbled.
            self.reader.feed(text)
            if self.began and not self.reader.runs:
                self.other_output.append(text)
        self.began = self.began or bool(marked) or self.reader.open
        if event.startswith("stderr "):
            print(event.removeprefix("stderr "), file=sys.stderr)
        if (status := self.job.status_in(line)) is not None:
            self.status = status

    def attempt_once_back(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            try:
                return self.attempt()
            except NoAnswer:
                if self.began or time.monotonic() > deadline:
                    raise
            time.sleep(1)

    def follow(self, reboots: Reboots) -> None:
        for left in range(reboots.count, -1, -1):
            try:
                return self.attempt_once_back(0 if left == reboots.count else reboots.wait)
            except NoAnswer as error:
                if left == 0 or not self.began or self.reader.run.end:
                    raise
                say(f"{self.reader.run.problem or error}; waiting for it to come back")
            if reboots.reset and (status := subprocess.call(reboots.reset, shell=True, stdout=sys.stderr)):
                raise CannotRun(f"the --reset command ended with status {status}")


def watch(link: Link, job: Job, reboots: Reboots) -> int:
    # A resumed run starts its stream again, so then stdout has to wait for the last one.
    live = sys.stderr if reboots.count else sys.stdout
    watcher = Watcher(link, job, Reader(lambda line: print(line, file=live, flush=True)))
    trouble = ""
    try:
        watcher.follow(reboots)
    except (NoAnswer, CannotRun) as error:
        trouble = str(error)
    if not watcher.reader.runs:
        return end_without_tap(watcher, trouble)

    *earlier, run = settled(watcher.reader.runs)
    if earlier and reboots.count:
        run.problem = f"{earlier[-1].problem}, and the next run did not go on from there: is --output on a disk?"
    elif earlier:
        run.problem = "the output has more than one run"
    if trouble not in run.problem:
        run.problem = "; ".join(filter(None, [run.problem, trouble]))
    print(*run.tap() if reboots.count else [run.last_line()], sep="\n")
    if run.problem:
        say(run.problem)
    return run.exit_status() if watcher.status in (None, 0, 1) and run.exit_status() else watcher.status or 0


def end_without_tap(watcher: Watcher, trouble: str) -> int:
    """As after --list or bad usage, or when Meson tries out its wrapper with a program of its own."""
    for line in watcher.other_output:
        print(line, file=sys.stderr if trouble else sys.stdout)
    program = watcher.job.program
    if watcher.status == 0 and not watcher.other_output and program.startswith("clmemtest"):
        trouble = f"{program} printed nothing"
    if trouble:
        print(f"Bail out! {trouble}")
        raise CannotRun(trouble)
    if watcher.status in (126, 127):
        say(f"{program} did not start: is it built for this board, and may programs run from its folder (--dir)?")
    return NOT_WHOLE if watcher.status is None else watcher.status
