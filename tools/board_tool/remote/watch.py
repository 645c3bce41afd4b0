"""Follows a job on a board to its end, through reboots if asked to, and judges it."""

from __future__ import annotations

import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass, field

from ..results.capture import settled
from ..results.reader import Reader
from ..status import INCOMPLETE, CannotRun, NoAnswer, say
from .job import Job, Transport


@dataclass
class Reboots:
    count: int  # how often the board may die
    reset: str | None  # a shell command that restarts it
    wait: float  # seconds that a boot may take


@dataclass
class Watcher:
    transport: Transport
    job: Job
    reader: Reader
    began: bool = False  # the current attempt has started the script on the board
    other_output: list[str] = field(default_factory=list)  # of a program that prints no TAP

    def attempt(self) -> None:
        self.began = False
        try:
            with closing(self.transport(self.job)) as lines:
                for line in lines:
                    self.take_line(line)
        except (NoAnswer, CannotRun) as error:
            self.reader.finish(str(error))
            raise
        self.reader.finish(f"the program ended with status {self.job.status}")

    def take_line(self, line: str) -> None:
        text, marked, report = line.partition(self.job.mark)
        if text or not marked:
            # The mark that begins a job may have been garbled.
            self.reader.feed(text)
            if self.began and not self.reader.runs:
                self.other_output.append(text)
        self.began = self.began or bool(marked) or self.reader.open
        if report.startswith("stderr "):
            print(report.removeprefix("stderr "), file=sys.stderr)

    def attempt_after_boot(self, seconds: float) -> None:
        """Keeps trying to reach the board, for up to so many seconds."""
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
                return self.attempt_after_boot(0 if left == reboots.count else reboots.wait)
            except NoAnswer as error:
                if left == 0 or not self.began or self.reader.run.end:
                    raise
                say(f"{self.reader.run.problem or error}; waiting for it to come back")
            if reboots.reset and (status := subprocess.call(reboots.reset, shell=True, stdout=sys.stderr)):
                raise CannotRun(f"the --reset command ended with status {status}")


def watch(transport: Transport, job: Job, reboots: Reboots) -> int:
    """Prints the run's TAP, and returns the exit status."""
    # A resumed run starts its stream again, so then stdout has to wait for the last one.
    live = sys.stderr if reboots.count else sys.stdout
    watcher = Watcher(transport, job, Reader(lambda line: print(line, file=live, flush=True)))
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
    # A damaged or failed run outweighs the program's status 0 or 1.
    return run.exit_status() if job.status in (None, 0, 1) and run.exit_status() else job.status or 0


def end_without_tap(watcher: Watcher, trouble: str) -> int:
    """The exit status when no TAP came, as after --list, bad usage, or Meson's trial of its exe_wrapper."""
    for line in watcher.other_output:
        print(line, file=sys.stderr if trouble else sys.stdout)
    program = watcher.job.program
    if watcher.job.status == 0 and not watcher.other_output and program.startswith("clmemtest"):
        trouble = f"{program} printed nothing"
    if trouble:
        print(f"Bail out! {trouble}")
        raise CannotRun(trouble)
    if watcher.job.status in (126, 127):
        say(f"{program} did not start: is it built for this board, and may programs run from its folder (--dir)?")
    return INCOMPLETE if watcher.job.status is None else watcher.job.status
