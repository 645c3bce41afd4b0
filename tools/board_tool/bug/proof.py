"""Finds a reproducer that fails for a traced failure, has it reduced, and runs the result to confirm that it fails."""

from __future__ import annotations

import sys
import time
from collections import Counter
from dataclasses import dataclass, field, replace

from ..repro.c_file import c_file, device_index
from ..repro.reproducer import Reproducer, reproducer_of, with_only_checks, with_overwritten_arguments
from ..repro.steps import DATA_CHECKS
from ..repro.trace import Failure
from ..status import counted, say
from .reducer import Outcome, Reducer, with_loop
from .target import Driver, RunResult, Target

FIRST_RUNS = 3  # how often a reproducer runs before it is reduced, and on a second driver
FINAL_RUNS = 10  # how often the reduced one runs
SERIES_SECONDS = 20  # after so long, a series starts no further run
SHORT_HANG_SECONDS = 2  # this counts as a hang during the reduction; the final reproducer has the full time-out
LEAST_TIMEOUT = 30
SECONDS_BETWEEN_MESSAGES = 15
# A C program that prints the name of the first platform's first device of one type.
DEVICE_NAME_SOURCE = """#define CL_TARGET_OPENCL_VERSION 120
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
class RunSeries:
    """The outcomes of several runs of one reproducer."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    outputs: dict[Outcome, RunResult] = field(default_factory=dict)  # the first run with each outcome
    longest_seconds: float = 0

    @property
    def runs(self) -> int:
        return sum(self.outcomes.values())

    @property
    def failures(self) -> int:
        return self.outcomes[Outcome.FAILS]

    @property
    def always_failed(self) -> bool:
        return self.failures == self.runs


@dataclass
class Proof:
    """A reduced reproducer, and the runs in which it was seen to fail."""

    reproducer: Reproducer
    series: RunSeries
    passes_when: list[str]  # descriptions of the edits that make the reproducer pass
    is_fully_reduced: bool  # the reduction came to its end within the time limit
    lines_before_reduction: int


class Progress:
    """Shows progress: as one changing line on a terminal, and as an occasional message elsewhere."""

    def __init__(self) -> None:
        self.shown_at = time.monotonic()

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
        elif text and time.monotonic() > self.shown_at + SECONDS_BETWEEN_MESSAGES:
            self.shown_at = time.monotonic()
            say(text)


def line_count(reproducer: Reproducer) -> int:
    return c_file(reproducer).count("\n")


class Prover:
    """Runs the reproducers of one failure on one driver."""

    def __init__(self, target: Target, driver: Driver, arguments: list[str], time_limit: float) -> None:
        """`arguments` are the files that a reproducer loads, and `time_limit` is the seconds for reducing it."""
        self.target, self.driver, self.arguments, self.time_limit = target, driver, arguments, time_limit
        self.progress = Progress()
        self.inconclusive_output = ""  # the status and output of the last reproducer that could not tell

    def seconds_until_kill(self, reproducer: Reproducer) -> float:
        """How long a reproducer may run before it is killed, in case its own alarm does not end it."""
        return 60 + reproducer.timeout * (100 if reproducer.symptom == "hang" else 1)

    def add_run(self, series: RunSeries, reproducer: Reproducer, source: str, driver: Driver) -> Outcome:
        """Runs the reproducer once, and counts the outcome in the series."""
        start = time.monotonic()
        result = self.target.run(source, driver, self.arguments, self.seconds_until_kill(reproducer))
        outcome = {0: Outcome.PASSES, 1: Outcome.FAILS}.get(result.status, Outcome.CANNOT_TELL)
        series.outcomes[outcome] += 1
        series.outputs.setdefault(outcome, result)
        series.longest_seconds = max(series.longest_seconds, time.monotonic() - start)
        return outcome

    def run_series(self, reproducer: Reproducer, runs: int, driver: Driver | None = None) -> RunSeries:
        """Runs the reproducer `runs` times, or fewer if that takes longer than SERIES_SECONDS."""
        series, source, start = RunSeries(), c_file(reproducer), time.monotonic()
        while series.runs < runs and (series.runs == 0 or time.monotonic() < start + SERIES_SECONDS):
            self.progress.show(f"run {series.runs + 1} of a program of {source.count(chr(10))} lines")
            self.add_run(series, reproducer, source, driver or self.driver)
        return series

    def find_failing_reproducer(self, failures: list[Failure], name: str) -> tuple[Reproducer, RunSeries] | None:
        """Returns the unreduced reproducer from which the reduction starts, and its runs. None if none fails.

        Each failure is tried without and with the earlier cases, and each of those as it is, with its arguments
        overwritten, and in a loop. The first reproducer that always fails is taken, or else the one that fails most.
        """
        tried = []
        for failure in failures:
            for with_earlier_cases in [False, True] if failure.earlier_cases else [False]:
                complete = replace(reproducer_of(failure, name, with_earlier_cases), quotes_failure=False, rounds=1)
                is_data = failure.passed_when_shrunk or any(
                    step.fails and step.operation in DATA_CHECKS for step in complete.steps
                )
                without_loop = with_only_checks(
                    complete, DATA_CHECKS if is_data and complete.symptom == "check" else ()
                )
                for reproducer in (without_loop, with_overwritten_arguments(without_loop), with_loop(without_loop)):
                    series = self.run_series(self.with_short_timeout(reproducer, None), FIRST_RUNS)
                    if series.always_failed:
                        return reproducer, series
                    if unclear := series.outputs.get(Outcome.CANNOT_TELL):
                        self.inconclusive_output = f"exit status {unclear.status}: {unclear.output.strip()[-300:]}"
                    tried.append((reproducer, series))
        if not any(series.failures for _, series in tried):
            tried = [
                (reproducer, self.run_series(self.with_short_timeout(reproducer, None), FINAL_RUNS))
                for reproducer, _ in tried[-1:]
            ]
        best = max(tried, key=lambda attempt: attempt[1].failures)
        return best if best[1].failures else None

    def device_type(self, failure: Failure) -> str:
        """A device type for which clGetDeviceIDs on the first platform gives the traced device first, or "" if none.

        With such a type, the reproducer needs no code that searches for the device.
        """
        if device_index(failure) == 0:
            return "CL_DEVICE_TYPE_ALL"
        chosen_type = failure.header["chosen"].split()[0]
        if chosen_type not in ("cpu", "gpu", "accelerator", "custom"):
            return ""
        name = f"CL_DEVICE_TYPE_{chosen_type.upper()}"
        result = self.target.run(DEVICE_NAME_SOURCE.replace("TYPE_OF_RUN", name), self.driver, [], LEAST_TIMEOUT)
        return name if f"name: {failure.header.get('device')}\n" in result.output else ""

    def with_short_timeout(self, reproducer: Reproducer, earlier_runs: RunSeries | None) -> Reproducer:
        """The reproducer with a time-out that suits many trial runs.

        A hang gets SHORT_HANG_SECONDS. Anything else gets ten times as long as its earlier runs took, if there were
        any.
        """
        if reproducer.symptom == "hang":
            return replace(reproducer, timeout=SHORT_HANG_SECONDS)
        if earlier_runs is None:
            return reproducer
        return replace(reproducer, timeout=max(round(10 * earlier_runs.longest_seconds), LEAST_TIMEOUT))

    def with_fewest_rounds(self, reproducer: Reproducer) -> Reproducer:
        """The reproducer with only 1, 10 or 100 rounds, if it still fails in every run with so few."""
        for rounds in [rounds for rounds in (1, 10, 100) if rounds < reproducer.rounds]:
            candidate, series = replace(reproducer, rounds=rounds), RunSeries()
            source = c_file(candidate)
            while series.runs < FINAL_RUNS and series.always_failed:
                self.add_run(series, candidate, source, self.driver)
            if series.always_failed:
                return candidate
        return reproducer

    def confirm(self, reproducer: Reproducer, timeout: int) -> tuple[Reproducer, RunSeries]:
        """Gives a reproducer its final time-out and number of rounds, and returns it with a series of runs.

        If it does not always fail, it gets a loop where that makes it fail more often.
        """
        reproducer = replace(self.with_fewest_rounds(reproducer), timeout=timeout)
        series = self.run_series(reproducer, FINAL_RUNS)
        if not series.always_failed and reproducer.rounds == 1:
            in_loop = self.run_series(with_loop(reproducer), FINAL_RUNS)
            if in_loop.failures * series.runs > series.failures * in_loop.runs:
                return with_loop(reproducer), in_loop
        return reproducer, series

    def reduce_and_confirm(self, unreduced: Reproducer, first_runs: RunSeries) -> Proof | None:
        """Reduces a failing reproducer, and confirms that the result fails. None if it no longer does."""
        deadline, candidates, lines = time.monotonic() + self.time_limit, 0, line_count(unreduced)
        lines_before_reduction = lines
        if unreduced.measures_growth:
            return Proof(unreduced, self.run_series(unreduced, FINAL_RUNS), [], True, lines)

        def run_candidate(reproducer: Reproducer, source: str) -> Outcome:
            """Runs a candidate. For a race it must fail twice in four runs to count as failing.

            If one failure were enough, the reduction would drift towards a reproducer that hardly ever fails.
            """
            nonlocal candidates, lines
            candidates += 1
            seconds_left = round(deadline - time.monotonic())
            self.progress.show(
                f"reducing: {lines} lines after {counted(candidates, 'candidate')}, at most {seconds_left} s more"
            )
            series, (needed_failures, most_runs) = RunSeries(), (1, 1) if first_runs.always_failed else (2, 4)
            while series.failures < needed_failures <= series.failures + most_runs - series.runs:
                self.add_run(series, reproducer, source, self.driver)
            if series.failures < needed_failures:
                return Outcome.PASSES if series.outcomes[Outcome.PASSES] == series.runs else Outcome.CANNOT_TELL
            lines = source.count("\n")
            return Outcome.FAILS

        reducer = Reducer(self.with_short_timeout(unreduced, first_runs), run_candidate, deadline)
        reduced, is_fully_reduced = reducer.reduce(self.device_type(unreduced.failure)), not reducer.is_out_of_time
        # The reduced reproducer may have failed only by chance. If it does not fail again, less reduced ones are tried.
        accepted = reducer.accepted
        timeout = unreduced.timeout if unreduced.symptom == "hang" else 2 * reduced.timeout
        for candidate in [reduced, accepted[len(accepted) * 3 // 4], accepted[len(accepted) // 2], accepted[0]]:
            reproducer, series = self.confirm(candidate, timeout)
            if series.failures:
                is_final = candidate is reduced
                passes_when = list(reducer.passes_when) if is_final and series.always_failed else []
                return Proof(reproducer, series, passes_when, is_fully_reduced and is_final, lines_before_reduction)
        return None
