"""Which cases of a test failed, and which passed. A case that did not fail has not passed for that reason alone."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass

from .findings import ONLY_CASE, OUTSIDE_CASES, UNEXPECTED_PASS, findings_of
from .image_cases import image_case
from .run import Result, Run, values

WHOLE_TEST = ""  # in place of a case's name
LISTED_AS_FAILING = re.compile(rf"{UNEXPECTED_PASS}: the --expect file lists (?:this test|\w+/(\S+)) as .*")
NOT_RUN = re.compile(r"([0-9]{1,9}) cases? ?(.*)")
BANK_CASE = re.compile(r"(^|[._])bank_\d")


@dataclass(frozen=True)
class Selection:
    """What the header says of the cases that a run was asked for. Equal selections have the same cases."""

    format: int
    checksum: str  # over the tests, their expectations, and the selected cases of tests that have not all selected
    quick: bool


def selection_of(run: Run) -> Selection:
    words = run.header().get("options", "").split()
    checksum = next((word.removeprefix("tests=") for word in words if word.startswith("tests=")), "")
    return Selection(run.format, checksum, "--quick" in words)


def selects_every_case_in_format_2(run: Run, selection: Selection) -> bool:
    """Format 2 shows a pattern such as TEST/CASE only in its checksum, which is known for a run with no such thing."""
    plain_plan = "".join(f"{result.name} 0 0\n" for result in run.results)
    return not selection.quick and selection.checksum == f"{zlib.crc32(plain_plan.encode()):08x}"


@dataclass(frozen=True)
class CasesNotRun:
    count: int
    reason: str

    @property
    def after_failure(self) -> bool:
        """After crashes, a time-out or an interruption. All other reasons are those of skipped cases."""
        return self.reason.startswith("after ")


def cases_not_run(result: Result) -> list[CasesNotRun]:
    matches = map(NOT_RUN.fullmatch, values(result.comments, "left"))
    return [CasesNotRun(int(match[1]), match[2]) for match in matches if match]


class Outcome:
    """What one run shows of one test that it did not skip."""

    def __init__(self, result: Result, selection: Selection, all_selected: bool, quiet: bool) -> None:
        self.result, self.selection, self.all_selected, self.quiet = result, selection, all_selected, quiet
        # What the test did, whatever an --expect file made of it.
        self.failures = [finding for finding in findings_of(result) if finding.kind != "unexpected"]
        self.failed = {finding.case for finding in self.failures}
        self.names_failed_cases = WHOLE_TEST not in self.failed

        named = [case for line in values(result.comments, "passed") for case in line.split()]
        # An older file that a later version has resumed keeps its format, and has these lines from there on.
        self.names_passed_cases = bool(named) or (selection.format >= 3 and not quiet)
        unexpected = map(LISTED_AS_FAILING.fullmatch, values(result.comments, "fail"))
        named += [match[1] or WHOLE_TEST for match in unexpected if match]
        # A random sequence that left out the calls of a known fault has run, but says nothing about that fault.
        self.steered = {case for line in values(result.comments, "steered") for case in line.split()}
        self.passed = set() if result.inferred else set(named) - self.failed - self.steered
        self.ran = self.passed | self.failed | self.steered

        not_run = cases_not_run(result)
        self.not_run = sum(cases.count for cases in not_run)
        self.stopped_early = any(cases.after_failure for cases in not_run)
        # The death of a board leaves no count of the cases that it kept from running.
        self.ran_to_end = not self.stopped_early and not any(
            finding.kind == "broken" or finding.case in (WHOLE_TEST, OUTSIDE_CASES, ONLY_CASE)
            for finding in self.failures
        )

    def has_failed(self, case: str) -> bool:
        if case == WHOLE_TEST:
            return bool(self.failed)
        return case in self.failed or (case == ONLY_CASE and OUTSIDE_CASES in self.failed)

    def has_passed(self, case: str, failed_in: Outcome | None = None) -> bool:
        """True only if this run proves it. `failed_in` is the test in another run, in which the case failed."""
        if self.has_failed(case) or self.quiet:
            return False
        if case in self.passed:
            return True
        if case in (WHOLE_TEST, OUTSIDE_CASES, ONLY_CASE):
            return self.ran_as_much_as(failed_in)
        # In an older format it passed if it must have run. But a test passes over formats and banks that the driver
        # does not offer, without a word, and a later version has more cases.
        depends_on_device = image_case(self.result.name, case) or BANK_CASE.search(case)
        return not self.names_passed_cases and not depends_on_device and self.ran_as_much_as(failed_in)

    def ran_as_much_as(self, other: Outcome | None) -> bool:
        """Whether this test ran every case that it ran in the other run, or with None, every case that it has."""
        if not self.ran_to_end or self.steered:
            return False
        if other is None:
            return self.all_selected and not self.not_run
        if self.selection.format < other.selection.format:
            return False
        if not self.all_selected and not (self.selection.checksum and self.selection == other.selection):
            return False
        if self.names_passed_cases and other.names_passed_cases:
            return other.passed <= self.ran and self.not_run <= other.not_run
        return not self.not_run


def outcomes(run: Run) -> dict[str, Outcome]:
    """By the names of the tests that did not skip."""
    selection, quiet = selection_of(run), run.is_quiet
    every_case_in_format_2 = selection.format == 2 and selects_every_case_in_format_2(run, selection)

    def all_selected(result: Result) -> bool:
        if quiet or values(result.comments, "unselected"):
            return False
        return every_case_in_format_2 or selection.format not in (0, 2)

    # Damage can give two results one name, and then the failure must be the one that stays.
    ran = (result for result in run.results if result.status != "skip")
    found: dict[str, Outcome] = {}
    for result in ran:
        if result.name not in found or result.status == "fail":
            found[result.name] = Outcome(result, selection, all_selected(result), quiet)
    return found
