"""Brings the lines of an expectation file up to date with some runs; a new file starts from no lines.

No glob is ever written: it would also cover cases that the runs did not have.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from ..results.findings import ONLY_CASE, OUTSIDE_CASES, Finding
from ..results.outcomes import WHOLE_TEST
from ..status import counted, say
from .evidence import RANDOM_SEQUENCE_TEST, Evidence, TestEvidence, fault_entry
from .expectations import FAILURES, Entry, Expectations, Line, Status

WHOLE_TESTS_HEADING = "whole tests"
EXCEPTIONS_HEADING = "exceptions to the globs above"

FaultKey = tuple[str, frozenset[str]]


def entries_of(lines: list[Line]) -> list[Entry]:
    return [line.entry for line in lines if line.entry]


def fault_key(entry: Entry) -> FaultKey:
    """The order and the letter case of the traits do not count."""
    return entry.status.kind, frozenset(entry.name.lower().partition(":")[2].split("+"))


def revised(line: Line, evidence: Evidence) -> Line | None:
    """Changes or removes a line only if this tool could have written it, and the runs prove it wrong."""
    entry = line.entry
    if not entry or entry.is_glob or entry.status.word not in FAILURES or entry.test not in evidence.tests:
        return line
    test = evidence.tests[entry.test]
    if test.always_passed(entry.case):
        return line.without_entry()
    if entry.case == WHOLE_TEST:
        needed = [status for statuses in test.statuses.values() for status in statuses]
    else:
        needed = test.statuses.get(entry.case, [])
        needed = needed or (test.statuses.get(OUTSIDE_CASES, []) if entry.case == ONLY_CASE else [])
    if not needed or any(map(entry.status.covers, needed)):
        return line
    if entry.case in test.statuses:
        same_class = (status for status in needed if status.kind == entry.status.kind)
        return line.with_status(next(same_class, needed[0]))
    # The line is for a whole test, or is an old `all`. The failures that it does not cover get lines of their own.
    proven = any(run.ran_as_much_as(None) for run in test.runs)
    return line.without_entry() if proven else line


def revised_paragraph(lines: list[Line], evidence: Evidence, current_faults: set[FaultKey]) -> Iterator[Line]:
    """A `fault:` line goes together with the last of the cases below it, since nothing else shows a fault mended."""
    first, *rest = (revised(line, evidence) for line in lines)
    if first and first.entry and first.entry.is_fault and fault_key(first.entry) not in current_faults:
        all_mended = rest and not any(line and line.entry for line in rest)
        first = first.without_entry() if all_mended else first
    return filter(None, [first, *rest])


def paragraphs(lines: list[Line]) -> list[list[Line]]:
    """Comments and blank lines, and the entries between them, by turns."""
    return [list(group) for _, group in groupby(lines, key=lambda line: line.is_blank_or_comment)]


def is_covered(finding: Finding, status: Status, entries: list[Entry]) -> bool:
    """As in the program, a plain Crash or Timeout for a whole test does not cover a failure before the crash."""
    failed_first = finding.case and finding.status != "Fail" and finding.kind in ("data", "refusal", "query")
    return any(
        entry.status.covers(status)
        and not (failed_first and not entry.case and not entry.status.kind and entry.status.word in FAILURES)
        for entry in entries
    )


def new_entries(evidence: Evidence, kept: list[Entry]) -> dict[str, list[Entry]]:
    """What the kept lines do not cover, by the heading that it goes under."""
    expectations = Expectations(kept)
    listed_faults = {fault_key(entry) for entry in kept if entry.is_fault}
    added_faults, added_cases, steered = set(listed_faults), set(), set()
    added: dict[str, list[Entry]] = defaultdict(list)
    for group in evidence.groups:
        steering = fault_entry(group.fault)
        if steering and fault_key(steering) not in added_faults:
            added_faults.add(fault_key(steering))
            added[group.title].append(steering)
        for finding in group.findings:
            # A new `fault:` line changes this sequence, which should then pass. If it had the line, it is listed.
            if steering and fault_key(steering) not in listed_faults and RANDOM_SEQUENCE_TEST.fullmatch(finding.test):
                steered.add(finding.name)
                continue
            test = evidence.tests[finding.test]
            case = test.case_of(finding)
            name = f"{finding.test}/{case}" if case else finding.test
            if name not in added_cases:
                added_cases.add(name)
                statuses = missing_statuses(finding, test.statuses[case], expectations.deciding(finding.test, case))
                added[group.title if case else WHOLE_TESTS_HEADING] += [Entry(name, status) for status in statuses]
    if steered := steered - added_cases:
        say(
            f"{counted(len(steered), 'random sequence')} not listed, as the new fault: lines steer around what failed; "
            "run again with this file, and use --update if one still fails"
        )
    for name, test in evidence.tests.items():
        added[EXCEPTIONS_HEADING] += exceptions_to_globs(name, test, expectations)
    return {heading: entries for heading, entries in added.items() if entries}


def missing_statuses(finding: Finding, needed: list[Status], entries: list[Entry]) -> list[Status]:
    if any(entry.status.word == "Pass" and not entry.is_glob for entry in entries):
        say(f"{finding.name} failed, but the file lists it as Pass: left so")
        return []
    missing = [status for status in needed if not is_covered(finding, status, entries)]
    # Lines with this very name and a class add up. Any other line stops counting once the case has a later one.
    adds_up = all(entry.name == finding.name and entry.status.kind for entry in entries)
    return missing if adds_up or not missing else needed


def exceptions_to_globs(name: str, test: TestEvidence, expectations: Expectations) -> Iterator[Entry]:
    """A Pass line for each case or test that passed, where a glob says that it must fail."""
    globs = [entry for entry in expectations.globs_of(name) if entry.status.word in FAILURES]
    passed = {case for run in test.runs for case in run.passed} if any(entry.case for entry in globs) else set()
    for case in sorted(passed | {WHOLE_TEST}) if globs else ():
        deciding = expectations.deciding(name, case)
        must_fail = any(entry.status.word in FAILURES and bool(entry.case) == bool(case) for entry in deciding)
        if must_fail and test.always_passed(case):
            yield Entry(f"{name}/{case}" if case else name, Status("Pass"))


def updated(old: list[Line], evidence: Evidence) -> str:
    current_faults = {fault_key(entry) for group in evidence.groups if (entry := fault_entry(group.fault))}
    lines = [line for part in paragraphs(old) for line in revised_paragraph(part, evidence, current_faults)]
    added = new_entries(evidence, entries_of(lines))

    first = old[0].text if old else ""
    line_end = "\r\n" if first.endswith("\r\n") else "\r" if first.endswith("\r") else "\n"
    if lines and not lines[-1].text.endswith(("\r", "\n")):
        lines[-1] = Line(lines[-1].text + line_end, lines[-1].entry)

    # An entry goes below its heading if the file has that, unless a later line has the same name and would count more.
    def take(heading: str, taken_names: set[str]) -> list[str]:
        entries = added.get(heading, [])
        added[heading] = [entry for entry in entries if entry.name in taken_names]
        return [f"{entry.name},{entry.status}{line_end}" for entry in entries if entry.name not in taken_names]

    names = {entry.name for entry in entries_of(lines)}
    texts: list[str] = []
    waiting: list[str] = []
    for line in lines:
        if line.is_blank_or_comment:
            texts += waiting
            waiting = take(line.text.removeprefix("# ").rstrip(), names)
        texts.append(line.text)
    texts += waiting
    for heading in list(added):
        if entries := take(heading, set()):
            texts += [line_end, f"# {heading}{line_end}", *entries]
    return "".join(texts)
