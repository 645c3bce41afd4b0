"""From a traced failure to a reduced program, and the runs that show it to fail."""

from __future__ import annotations

import sys
import time
from collections import Counter
from dataclasses import dataclass, field, replace

from ..repro.failing import Program, program_of, with_checks
from ..repro.program import c_file, device_index
from ..repro.trace import Failure
from ..status import counted, say
from .reducer import Outcome, Reducer, looped
from .target import Driver, Ran, Target

FIRST_RUNS = 3
FINAL_RUNS = 10
FINAL_SECONDS = 20  # after which no further run of a series starts
SHORT_HANG = 2  # seconds that count as a hang while reducing; the final program waits in full
LEAST_TIMEOUT = 30
SECONDS_BETWEEN_REMARKS = 15
DEVICE_NAME = """#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  char name[1024];
  return clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, TYPE_OF_RUN, 1, &device, NULL) ||
         clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) || printf("name: %s\\n", name) < 0;
}
"""


@dataclass
class Series:
    """Runs of one program."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    outputs: dict[Outcome, Ran] = field(default_factory=dict)  # the first of each outcome
    longest: float = 0

    @property
    def runs(self) -> int:
        return sum(self.outcomes.values())

    @property
    def failures(self) -> int:
        return self.outcomes[Outcome.FAILS]

    @property
    def is_steady(self) -> bool:
        return self.failures == self.runs


@dataclass
class Proof:
    program: Program
    series: Series
    passes_when: list[str]
    is_complete: bool  # the reduction came to its end within the time limit
    first_lines: int


class Progress:
    """A line on a terminal, and an occasional remark elsewhere."""

    def __init__(self) -> None:
        self.shown_at = time.monotonic()

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text and time.monotonic() > self.shown_at + SECONDS_BETWEEN_REMARKS:
            self.shown_at = time.monotonic()
            say(text)


def line_count(program: Program) -> int:
    return c_file(program).count("\n")


class Prover:
    def __init__(self, target: Target, driver: Driver, arguments: list[str], time_limit: float) -> None:
        """`arguments` are the files that the program loads."""
        self.target, self.driver, self.arguments, self.time_limit = target, driver, arguments, time_limit
        self.progress = Progress()
        self.last_output = ""  # of a program that could not tell

    def patience(self, program: Program) -> float:
        return 60 + program.timeout * (100 if program.symptom == "hang" else 1)

    def add_run(self, series: Series, program: Program, text: str, driver: Driver) -> Outcome:
        start = time.monotonic()
        ran = self.target.run(text, driver, self.arguments, self.patience(program))
        outcome = {0: Outcome.PASSES, 1: Outcome.FAILS}.get(ran.status, Outcome.CANNOT_TELL)
        series.outcomes[outcome] += 1
        series.outputs.setdefault(outcome, ran)
        series.longest = max(series.longest, time.monotonic() - start)
        return outcome

    def series(self, program: Program, runs: int, driver: Driver | None = None) -> Series:
        series, text, start = Series(), c_file(program), time.monotonic()
        while series.runs < runs and (series.runs == 0 or time.monotonic() < start + FINAL_SECONDS):
            self.progress.show(f"run {series.runs + 1} of a program of {text.count(chr(10))} lines")
            self.add_run(series, program, text, driver or self.driver)
        return series

    def failing_start(self, failures: list[Failure], name: str) -> tuple[Program, Series] | None:
        """The first form of the case that always fails, or else the one that fails most often."""
        tried = []
        for failure in failures:
            for earlier in [False, True] if failure.earlier else [False]:
                whole = replace(program_of(failure, name, earlier), shows_failure=False, rounds=1)
                is_data = failure.passed or any(s.fails and s.verb in ("compare", "tally") for s in whole.steps)
                once = with_checks(whole, {"compare", "tally"} if is_data and whole.symptom == "check" else set())
                for program in (once, looped(once)):
                    series = self.series(self.hurried(program, None), FIRST_RUNS)
                    if series.is_steady:
                        return program, series
                    if told := series.outputs.get(Outcome.CANNOT_TELL):
                        self.last_output = f"exit status {told.status}: {told.output.strip()[-300:]}"
                    tried.append((program, series))
        if not any(series.failures for _, series in tried):
            tried = [(program, self.series(self.hurried(program, None), FINAL_RUNS)) for program, _ in tried[-1:]]
        best = max(tried, key=lambda one: one[1].failures)
        return best if best[1].failures else None

    def device_type(self, failure: Failure) -> str:
        """The type of which the run's device is the first platform's first, if there is one."""
        if device_index(failure) == 0:
            return "CL_DEVICE_TYPE_ALL"
        word = failure.about["chosen"].split()[0]
        if word not in ("cpu", "gpu", "accelerator", "custom"):
            return ""
        name = f"CL_DEVICE_TYPE_{word.upper()}"
        ran = self.target.run(DEVICE_NAME.replace("TYPE_OF_RUN", name), self.driver, [], LEAST_TIMEOUT)
        return name if f"name: {failure.about.get('device')}\n" in ran.output else ""

    def hurried(self, program: Program, usual: Series | None) -> Program:
        if program.symptom == "hang":
            return replace(program, timeout=SHORT_HANG)
        return replace(program, timeout=max(round(10 * usual.longest), LEAST_TIMEOUT)) if usual else program

    def with_fewest_rounds(self, program: Program) -> Program:
        for rounds in [rounds for rounds in (1, 10, 100) if rounds < program.rounds]:
            candidate, series = replace(program, rounds=rounds), Series()
            text = c_file(candidate)
            while series.runs < FINAL_RUNS and series.is_steady:
                self.add_run(series, candidate, text, self.driver)
            if series.is_steady:
                return candidate
        return program

    def confirmed(self, program: Program, timeout: int) -> tuple[Program, Series]:
        """With the time-out of the final program, and with a loop if that makes it fail more often."""
        program = replace(self.with_fewest_rounds(program), timeout=timeout)
        series = self.series(program, FINAL_RUNS)
        if not series.is_steady and program.rounds == 1:
            in_loop = self.series(looped(program), FINAL_RUNS)
            if in_loop.failures * series.runs > series.failures * in_loop.runs:
                return looped(program), in_loop
        return program, series

    def prove(self, start: Program, first: Series) -> Proof | None:
        deadline, tries, lines = time.monotonic() + self.time_limit, 0, line_count(start)
        first_lines = lines

        def judge(program: Program, text: str) -> Outcome:
            """A race must show twice in four runs, or the program would drift towards one that hardly ever fails."""
            nonlocal tries, lines
            tries += 1
            left = round(deadline - time.monotonic())
            self.progress.show(f"reducing: {lines} lines after {counted(tries, 'candidate')}, at most {left} s more")
            series, (needed, most) = Series(), (1, 1) if first.is_steady else (2, 4)
            while series.failures < needed <= series.failures + most - series.runs:
                self.add_run(series, program, text, self.driver)
            if series.failures < needed:
                return Outcome.PASSES if series.outcomes[Outcome.PASSES] == series.runs else Outcome.CANNOT_TELL
            lines = text.count("\n")
            return Outcome.FAILS

        reducer = Reducer(self.hurried(start, first), judge, deadline)
        reduced, is_complete = reducer.reduce(self.device_type(start.failure)), not reducer.is_out_of_time
        # A candidate may have failed by luck. Then an earlier one has to do.
        earlier = reducer.accepted
        timeout = start.timeout if start.symptom == "hang" else 2 * reduced.timeout
        for candidate in [reduced, earlier[len(earlier) * 3 // 4], earlier[len(earlier) // 2], earlier[0]]:
            program, series = self.confirmed(candidate, timeout)
            if series.failures:
                is_final = candidate is reduced
                passes_when = list(reducer.passes_when) if is_final and series.is_steady else []
                return Proof(program, series, passes_when, is_complete and is_final, first_lines)
        return None
