"""The `compare` command: what changed from one run to another, the bad news first."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from .command import Command
from .results.capture import read_runs
from .results.diagnosis import Diagnosis, Fault
from .results.findings import ONLY_CASE, OUTSIDE_CASES, Finding
from .results.measures import measures
from .results.outcomes import WHOLE_TEST, Outcome, outcomes, selection_of
from .results.run import Result, Run
from .status import NOTHING_FAILED, TEST_FAILED, BadInput, counted, say


@dataclass
class Changes:
    new: list[Finding] = field(default_factory=list)
    new_faults: list[Fault] = field(default_factory=list)  # only where --quiet leaves no cases to compare
    lost: list[str] = field(default_factory=list)
    slower: list[str] = field(default_factory=list)
    unclear: list[str] = field(default_factory=list)  # failures that may be gone, or may not have run
    fixed: list[Finding] = field(default_factory=list)

    @property
    def word(self) -> str:
        if self.new or self.new_faults or self.lost or self.slower:
            return "Worse"
        return "Unclear" if self.unclear else "Better" if self.fixed else "The same"


def slowdowns(old: Result, new: Result, percent: float) -> Iterator[str]:
    """The percentage is of the time taken: half the rate is 100% slower."""
    earlier = {(measure.key, measure.unit): measure.value for measure in measures(old) if measure.is_speed}
    for measure in measures(new):
        if before := earlier.get((measure.key, measure.unit)):
            more, less = (measure.value, before) if measure.is_duration else (before, measure.value)
            if more > less * (1 + percent / 100):
                how_much = f", {100 * (more / less - 1):.0f}% slower" if less else ""
                yield f"{new.name} {measure.key}: from {before:g} to {measure.value:g} {measure.unit}{how_much}"


def new_findings(old: Outcome | None, new: Outcome) -> list[Finding]:
    # A result that was lost is no evidence that the test failed before.
    if old is None or old.result.inferred or not old.failures:
        return new.failures
    if old.quiet or new.quiet:
        return []  # the faults are compared instead
    by_case = old.names_failed_cases and new.names_failed_cases

    def identity(finding: Finding) -> tuple[object, ...]:
        if by_case:
            return ONLY_CASE if finding.case == OUTSIDE_CASES else finding.case, finding.kind, finding.status
        return finding.status, finding.kind == "broken"

    before = set(map(identity, old.failures))
    return [finding for finding in new.failures if identity(finding) not in before]


def some_cases(cases: Collection[str]) -> str:
    return counted(len(cases), "case") + (": " if len(cases) == 1 else ", such as ") + min(cases)


def compare_test(changes: Changes, old: Outcome, new: Outcome) -> None:
    """Says what became of the cases that ran before. New findings are not its concern."""
    test = new.result.name
    comparable = old.failures if new.names_failed_cases and not old.result.inferred else []
    gone = [finding for finding in comparable if not new.has_failed(finding.case)]
    fixed = [finding for finding in gone if new.has_passed(finding.case, old)]
    changes.fixed += fixed
    unknown = {finding.case for finding in gone} - {finding.case for finding in fixed}

    if new.names_passed_cases:
        not_run = (old.passed | old.steered | unknown) - new.ran - {WHOLE_TEST, ONLY_CASE, OUTSIDE_CASES}
        unknown -= not_run
        if not_run:
            changes.lost.append(f"{test}: {some_cases(not_run)}")
    # Where a run does not name the cases that passed, their count is all there is. Format 1 has no count either.
    counts_only = not (old.names_passed_cases and new.names_passed_cases or old.quiet or old.selection.format == 1)
    if counts_only and new.not_run > old.not_run:
        changes.lost.append(f"{test}: {counted(new.not_run, 'case')} not run, from {old.not_run}")
    if unknown:
        what = some_cases(unknown) if WHOLE_TEST not in unknown else "the test"
        changes.unclear.append(f"{test}: {what} failed before; the new run does not show that the same ran and passed")
    elif new.quiet and (old.result.status, new.result.status) == ("known", "fail"):
        changes.unclear.append(f"{test}: a known failure before; now it has a new failure or an unexpected pass")


def compare_faults(changes: Changes, old: Diagnosis, new: Diagnosis) -> None:
    """For a --quiet run, whose failed tests may fail in other cases than before."""
    if old.missing or new.missing:
        changes.unclear.append("tests that fail in both runs: one run names no cases, and the other no faults")
        return
    growth: Counter[object] = Counter()  # in failed cases; a known and a new fault can have one signature
    for sign, diagnosis in ((-1, old), (1, new)):
        for fault in diagnosis.faults.values():
            growth[fault.signature] += sign * fault.cases
    changes.new_faults += [fault for fault in new.faults.values() if growth[fault.signature] > 0]
    shrunk = (fault for fault in old.faults.values() if growth[fault.signature] < 0)
    changes.unclear += [f"{fault.title}: fewer cases fail, but they may not have run" for fault in shrunk]


def compare(old: Run, new: Run, percent: float) -> Changes:
    changes = Changes(lost=[f"the new run is incomplete: {new.problem}"] if new.problem else [])
    earlier, later = outcomes(old), outcomes(new)
    skipped = {result.name: result.why for result in new.results}
    for test, outcome in later.items():
        changes.new += new_findings(earlier.get(test), outcome)
    for test, outcome in earlier.items():
        if test in later:
            compare_test(changes, outcome, later[test])
            changes.slower += slowdowns(outcome.result, later[test].result, percent)
        else:
            changes.lost.append(f"{test}: " + (f"skipped: {skipped[test]}" if test in skipped else "not in the run"))

    cases_were_compared = old.names_passed_cases and new.names_passed_cases
    if selection_of(new).quick and not selection_of(old).quick and not cases_were_compared:
        changes.lost.append("the cases that --quick leaves out")
    fails_in_both = any(outcome.failures and later[test].failures for test, outcome in earlier.items() if test in later)
    if fails_in_both and (old.is_quiet or new.is_quiet):
        compare_faults(changes, Diagnosis(old), Diagnosis(new))
    return changes


def list_findings(found: list[Finding], diagnosis: Diagnosis, with_rerun: bool) -> Iterator[str]:
    for group in diagnosis.grouped(found):
        number = f"fault {group.fault.number}: " if group.fault else ""
        yield f"{number}{group.title}: {len(group.findings)}"
        yield from (f"  {finding.name}" for finding in group.findings)
        if with_rerun and group.findings[0].rerun:
            yield f"  rerun: {group.findings[0].rerun}"


def list_faults(faults: list[Fault]) -> Iterator[str]:
    for fault in faults:
        yield f"fault {fault.number}: {fault.title}: {fault.cases}"
        yield f"  rerun: {fault.rerun}"


def changed_features(old: Diagnosis, new: Diagnosis) -> list[str]:
    pairs = ((old.features[name], feature) for name, feature in new.features.items() if name in old.features)
    return [
        f"{after.name}: from {before.state} to {after.state}" for before, after in pairs if before.state != after.state
    ]


def describe(changes: Changes, old: Diagnosis, new: Diagnosis) -> Iterator[str]:
    features = changed_features(old, new)
    sections = {
        "New findings": (len(changes.new), list_findings(changes.new, new, with_rerun=True)),
        "New or grown faults": (len(changes.new_faults), list_faults(changes.new_faults)),
        "No longer run": (len(changes.lost), iter(changes.lost)),
        "Slower": (len(changes.slower), iter(changes.slower)),
        "Cannot tell": (len(changes.unclear), iter(changes.unclear)),
        "Fixed": (len(changes.fixed), list_findings(changes.fixed, old, with_rerun=False)),
        "Features": (len(features), iter(features)),
    }
    for title, (count, lines) in sections.items():
        if count:
            yield f"{title} ({count})"
            yield from (f"  {line}" for line in lines)
            yield ""
    always = ("New findings", "No longer run", "Slower", "Fixed")
    totals = (
        f"{n} {title.lower()}" for title, (n, _) in sections.items() if title in always or n and title != "Features"
    )
    yield f"{changes.word}: {', '.join(totals)}"


def percentage(text: str) -> float:
    if not (match := re.fullmatch(r"(\d{0,9}\.?\d{1,9})%?", text)):
        raise ArgumentTypeError(f"'{text}' is not a percentage, such as 20")
    return float(match[1])


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="TAP or a capture")
    parser.add_argument("new", metavar="NEW", help="the same")
    parser.add_argument(
        "--slower", metavar="PERCENT", type=percentage, default=20, help="let a measurement take so much longer (20)"
    )


def only_run(path: str) -> Run:
    run, *others = read_runs(path)
    if others:
        raise BadInput(f"'{path}' has {len(others) + 1} runs: take one out with `log --run N`")
    if run.is_quiet:
        say(f"'{path}' is from --quiet, and cannot tell which cases ran or how fast: tests and faults are compared")
    elif 0 < run.format < 3:
        say(f"'{path}' has format {run.format}, and cannot tell its faults, nor always which cases ran")
    return run


def compare_runs(options: Namespace) -> int:
    old, new = only_run(options.old), only_run(options.new)
    if old.problem:
        say(f"the old run is incomplete: {old.problem}")
    changes = compare(old, new, options.slower)
    print(*describe(changes, Diagnosis(old), Diagnosis(new)), sep="\n")
    return TEST_FAILED if changes.word in ("Worse", "Unclear") else NOTHING_FAILED


COMPARE = Command(
    "compare",
    "list new findings, lost tests, slowdowns and fixes; exit 1 if there are any but fixes",
    add_options,
    compare_runs,
)
