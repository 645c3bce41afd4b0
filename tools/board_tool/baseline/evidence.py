"""What several runs show of each test, as the statuses that an expectation file needs for it."""

from __future__ import annotations

import re
from collections import defaultdict

from ..results.diagnosis import Diagnosis, Fault, Group
from ..results.findings import DRIVER_CLASSES, RANKS, Finding
from ..results.outcomes import WHOLE_TEST, Outcome, outcomes
from ..results.run import Run
from .expectations import FAULT_PREFIX, Entry, Status

RANDOM_SEQUENCE_TEST = re.compile(r"model_\w+|transfer_model")
TRAIT = re.compile(r"[\w.-]+")


def is_listable(finding: Finding, outcome: Outcome) -> bool:
    """A broken test is never a known failure. Only format 1 gets lines for whole tests, which cover any case."""
    return (
        finding.kind in DRIVER_CLASSES if finding.case else finding.kind != "broken" and outcome.selection.format == 1
    )


def fault_entry(fault: Fault | None) -> Entry | None:
    """The line that steers random sequences around a fault, if it can spoil one and its traits are known."""
    if not fault or RANKS[fault.kind] >= RANKS["query"]:
        return None
    if not fault.fails_when or not all(map(TRAIT.fullmatch, fault.fails_when)):
        return None
    word = {"crash": "Crash", "hang": "Timeout"}.get(fault.kind, "Fail")
    return Entry(FAULT_PREFIX + "+".join(fault.fails_when), Status(word, fault.kind))


class TestEvidence:
    """One test, in all runs that did not skip it."""

    def __init__(self, runs: list[Outcome]) -> None:
        self.runs = runs
        listable = [(finding, run) for run in runs for finding in run.failures if is_listable(finding, run)]
        self.by_case = all(finding.case for finding, _ in listable)
        seen: dict[str, dict[Outcome, list[Status]]] = defaultdict(lambda: defaultdict(list))
        for finding, run in listable:
            seen[self.case_of(finding)][run].append(Status(finding.status, finding.kind if self.by_case else ""))
        self.statuses = {case: self.statuses_of(case, failures) for case, failures in seen.items()}

    def statuses_of(self, case: str, failures: dict[Outcome, list[Status]]) -> list[Status]:
        """One for each class in which the case failed: Flake, unless it failed alike wherever it ran."""
        statuses = list(dict.fromkeys(status for of_run in failures.values() for status in of_run))
        kinds = list(dict.fromkeys(status.kind for status in statuses))
        alike = len(kinds) == len(statuses) and all(set(of_run) == set(statuses) for of_run in failures.values())
        passed = any(run.has_passed(case, failed_in) for run in self.runs for failed_in in failures)
        return statuses if alike and not passed else [Status("Flake", kind) for kind in kinds]

    def case_of(self, finding: Finding) -> str:
        return finding.case if self.by_case else WHOLE_TEST

    def always_passed(self, case: str) -> bool:
        """At least one run proves that the case passed, and it failed in none."""
        return (
            self.by_case
            and any(run.has_passed(case) for run in self.runs)
            and not any(run.has_failed(case) or not run.names_failed_cases for run in self.runs)
        )


class Evidence:
    def __init__(self, runs: list[Run]) -> None:
        by_test = defaultdict(list)
        self.groups: list[Group] = []  # of the findings that can be listed; a fault may have none, as with --quiet
        self.unlisted: list[Finding] = []
        for run in runs:
            listable: list[Finding] = []
            for test, outcome in outcomes(run).items():
                by_test[test].append(outcome)
                for finding in outcome.failures:
                    (listable if is_listable(finding, outcome) else self.unlisted).append(finding)
            diagnosis = Diagnosis(run)
            groups = diagnosis.grouped(listable)
            explained = {group.fault for group in groups}
            self.groups += groups
            self.groups += [Group(one.title, one, []) for one in diagnosis.faults.values() if one not in explained]
        self.tests = {test: TestEvidence(group) for test, group in by_test.items()}
