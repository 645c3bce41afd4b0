"""An expectation file from runs. A run names only the cases that failed, so a glob could hide others: it has none."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ..results.findings import Finding, cases_left, counted, failures_of, has_run, is_by_case, was_cut_short
from ..results.run import Result, Run
from ..status import say
from .expectations import Line, deciding, matches

FAILURES = ("Fail", "Crash", "Timeout")


@dataclass
class Evidence:
    """What all runs say of one test."""

    statuses: dict[str, str] = field(default_factory=dict)  # of the cases that failed; "" is the whole test
    examples: dict[str, Finding] = field(default_factory=dict)
    complete: bool = False  # in some run, it got to its end and no case was broken: so no other case fails


def weigh(results: list[Result]) -> Evidence:
    fewest = min(map(cases_left, results))
    runs = [(failures_of(result), was_cut_short(result) or cases_left(result) > fewest) for result in results]
    by_case = all(is_by_case([one for one in found if one.kind != "broken"]) for found, _ in runs)
    evidence, outcomes = Evidence(), []
    for found, left in runs:
        endings = defaultdict(set)
        for finding in found:
            if finding.kind != "broken":
                endings[finding.case * by_case].add(finding.ending)
                evidence.examples.setdefault(finding.case * by_case, finding)
        outcomes.append((endings, not left and all(finding.kind != "broken" for finding in found)))
        evidence.complete |= outcomes[-1][1]
    for case in evidence.examples:
        seen = {one for endings, complete in outcomes for one in endings.get(case, ["Pass"] * complete)}
        evidence.statuses[case] = seen.pop() if len(seen) == 1 else "Flake"
    return evidence


def gather(runs: list[Run]) -> dict[str, Evidence]:
    results = defaultdict(list)
    for run in runs:
        for result in filter(has_run, run.results):
            results[result.name].append(result)
    every = [result for group in results.values() for result in group]
    broken = {finding.name for result in every for finding in failures_of(result) if finding.kind == "broken"}
    if broken:
        say(f"not listed, as a broken test is never a known failure: {' '.join(sorted(broken)[:10])}")
    if short := {result.name for result in every if was_cut_short(result)}:
        say(f"{counted(len(short), 'test')} left cases out, such as {min(short)}: run with --keep-going to list all")
    return {name: weigh(group) for name, group in results.items()}


def revised(line: Line, evidence: Evidence | None) -> Line | None:
    """Only a line that this tool could have written is changed, and only if the runs show it to be wrong."""
    if evidence is None or line.is_glob or line.status not in FAILURES:
        return line
    seen = {status for case, status in evidence.statuses.items() if line.case in ("", case)}
    if line.status in seen or ("" in evidence.statuses and line.case) or not (seen or evidence.complete):
        return line
    if line.case in evidence.statuses:
        return line.with_status(seen.pop())
    return Line(line.comment) if line.comment else None


def additions(lines: list[Line], tests: dict[str, Evidence]) -> dict[str, list[str]]:
    """The entries that are missing, under the headings that explain them."""
    groups: dict[tuple[int, str], list[str]] = defaultdict(list)
    for test, evidence in tests.items():
        own = [line for line in lines if line.name and matches(line.test, test)]
        for case, status in evidence.statuses.items():
            line, finding = deciding(own, test, case), evidence.examples[case]
            if line and line.status == "Pass" and not line.is_glob:
                say(f"{finding.name} failed, but the file lists it as Pass: left so")
            elif not line or line.status not in (status, "Flake", "Skip"):
                heading = " ".join(filter(None, finding.cause)) if case else "whole tests"
                groups[finding.rank if case else 0, heading].append(f"{finding.name if case else test},{status}")
        line = deciding(own, test, "")
        if line and line.status in FAILURES and evidence.complete and not evidence.statuses:
            groups[99, "exceptions to the globs above"].append(f"{test},Pass")
    return {heading: groups[rank, heading] for rank, heading in sorted(groups)}


def baseline(runs: list[Run], old: list[Line]) -> str:
    drivers = list(dict.fromkeys(f"{run.header().get('device')}; {run.header().get('driver')}" for run in runs))
    if len(drivers) > 1:
        say("the runs are from different devices or drivers: what differs between them becomes Flake")
    tests = gather(runs)
    lines = [new for line in old if (new := revised(line, tests.get(line.test)))]
    end = "\r\n" if old and old[0].text.endswith("\r\n") else "\n"
    texts = [line.text for line in lines] if old else [f"# {driver}{end}" for driver in drivers]
    if texts and not texts[-1].endswith(("\r", "\n")):
        texts[-1] += end
    for heading, entries in additions(lines, tests).items():
        if f"# {heading}{end}" not in texts:
            texts += [end, f"# {heading}{end}"]
        at = texts.index(f"# {heading}{end}") + 1
        while at < len(texts) and texts[at].partition("#")[0].strip():
            at += 1
        texts[at:at] = [entry + end for entry in entries]
    return "".join(texts)
