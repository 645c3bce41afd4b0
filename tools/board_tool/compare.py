"""What changed from one run to another, the bad news first."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field

from .command import Command
from .results.capture import read_runs
from .results.findings import Finding, by_cause, cases_left, counted, failures_of, has_run, is_by_case, was_cut_short
from .results.measures import TIME, measures
from .results.run import Result, Run
from .status import NOTHING_FAILED, TEST_FAILED, BadInput, say

TIME_UNITS = ("ns", "us", "ms", "s")


@dataclass
class Changes:
    new: list[Finding] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    slower: list[str] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)

    @property
    def any_for_the_worse(self) -> bool:
        return bool(self.new or self.lost or self.slower)


def slowdowns(old: Result, new: Result, percent: float) -> Iterator[str]:
    """Slower is by the time taken: half the rate is 100% slower. Sizes, counts and single intervals are no speeds."""
    speeds = [one for one in measures(old) if not TIME.fullmatch(one.key) and one.key != "first_failure"]
    earlier = {(measure.key, measure.unit): measure.value for measure in speeds}
    for measure in measures(new):
        before = earlier.get((measure.key, measure.unit))
        if before and (measure.unit.endswith("/s") or measure.unit in TIME_UNITS):
            more, less = (measure.value, before) if measure.unit in TIME_UNITS else (before, measure.value)
            if more > less * (1 + percent / 100):
                how_much = f", {100 * (more / less - 1):.0f}% slower" if less else ""
                yield f"{new.name} {measure.key}: from {before:g} to {measure.value:g} {measure.unit}{how_much}"


def compare_test(changes: Changes, old: Result | None, new: Result, old_counts_cases: bool) -> None:
    # A result that was lost is no evidence of a failure.
    before, after = failures_of(old) if old and not old.inferred else [], failures_of(new)
    if is_by_case(before) and is_by_case(after):
        same = {(finding.case, finding.kind, finding.ending) for finding in before}
        changes.new += [finding for finding in after if (finding.case, finding.kind, finding.ending) not in same]
        fixed = {finding.case for finding in before} - {finding.case for finding in after}
    else:
        ways = {(finding.ending, finding.kind == "broken") for finding in before}
        changes.new += [finding for finding in after if (finding.ending, finding.kind == "broken") not in ways]
        fixed = set() if after else {finding.case for finding in before}
    if old and has_run(old) and old_counts_cases and cases_left(new) > cases_left(old):
        changes.lost.append(f"{new.name}: {counted(cases_left(new), 'case')} left out, from {cases_left(old)}")
    elif not was_cut_short(new):  # or else a case that is missing may not have run
        changes.fixed += [finding for finding in before if finding.case in fixed]


def compare(old: Run, new: Run, percent: float) -> Changes:
    changes = Changes(lost=[f"the new run is not whole: {new.problem}"] if new.problem else [])
    earlier, later = ({result.name: result for result in run.results} for run in (old, new))
    for result in new.results:
        if has_run(result):
            compare_test(changes, earlier.get(result.name), result, old.header().get("format") != "1")
    for name, result in earlier.items():
        if name in later and has_run(later[name]):
            changes.slower += slowdowns(result, later[name], percent)
        elif has_run(result):
            changes.lost.append(f"{name}: " + (f"skipped: {later[name].why}" if name in later else "not in the run"))
    return changes


def listed(found: list[Finding], with_rerun: bool) -> Iterator[str]:
    for cause, group in by_cause(found).items():
        yield " ".join(filter(None, cause)) + f": {len(group)}"
        yield from (f"  {finding.name}" for finding in group)
        if with_rerun and group[0].rerun:
            yield f"  rerun: {group[0].rerun}"


def describe(changes: Changes) -> Iterator[str]:
    sections = [
        ("New findings", len(changes.new), listed(changes.new, with_rerun=True)),
        ("No longer run", len(changes.lost), iter(changes.lost)),
        ("Slower", len(changes.slower), iter(changes.slower)),
        ("Fixed", len(changes.fixed), listed(changes.fixed, with_rerun=False)),
    ]
    for title, count, lines in sections:
        if count:
            yield f"{title} ({count})"
            yield from (f"  {line}" for line in lines)
            yield ""
    word = "Worse" if changes.any_for_the_worse else "Better" if changes.fixed else "The same"
    yield f"{word}: " + ", ".join(f"{count} {title.lower()}" for title, count, _ in sections)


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
    runs = read_runs(path)
    if len(runs) > 1:
        raise BadInput(f"'{path}' has {len(runs)} runs: take one out with `log --run N`")
    return runs[0]


def compare_runs(options: Namespace) -> int:
    old, new = only_run(options.old), only_run(options.new)
    if old.problem:
        say(f"the old run is not whole: {old.problem}")
    changes = compare(old, new, options.slower)
    print(*describe(changes), sep="\n")
    return TEST_FAILED if changes.any_for_the_worse else NOTHING_FAILED


COMPARE = Command(
    "compare",
    "list new findings, lost tests, slowdowns and fixes; exit 1 if there are any but fixes",
    add_options,
    compare_runs,
)
