"""The faults, the features and the verdict that the program printed after its results. Nothing is decided again."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from .findings import CLASSES, RANKS, Finding, findings
from .run import Run, first_value, values

FAULT = re.compile(r"([0-9]{1,9}) ([a-z]+) (new|known)")
FEATURE = re.compile(r"([a-z0-9-]+) (ok|avoid|absent|untested)")


@dataclass(frozen=True)
class Fault:
    number: int
    kind: str  # one of CLASSES
    known: bool
    fails_when: tuple[str, ...]  # traits; none if the program could not tell
    passes_when: tuple[str, ...]
    rule: str
    cases: int
    suspect: str  # the call that most likely went wrong; may be empty
    rerun: str  # TEST/CASE
    seen_in: str  # "K of M cases", for a fault that does not show in every case that has its traits

    @property
    def condition(self) -> str:
        return ", ".join(self.fails_when) or "unknown"

    @property
    def nearest_pass(self) -> str:
        return ", ".join(self.passes_when) or "unknown"

    @property
    def signature(self) -> tuple[str, frozenset[str]]:
        """What stays the same from run to run, unlike the number."""
        return self.kind, frozenset(self.fails_when or [self.rule])

    @property
    def title(self) -> str:
        return f"{self.kind} {self.rule}".rstrip() + f", fails when {self.condition}"


@dataclass(frozen=True)
class Feature:
    name: str
    state: str  # ok, avoid, absent or untested
    faults: tuple[int, ...]
    why: str


@dataclass
class Group:
    """Findings that a list shows under one title: those of one fault, or else those of one class, rule and call."""

    title: str
    fault: Fault | None
    findings: list[Finding]


def split_fields(text: str) -> tuple[str, dict[str, str]]:
    """`HEAD; key: value; key: value`."""
    head, *fields = (part.strip() for part in text.split(";"))
    return head, {key: value.strip() for key, _, value in (field.partition(":") for field in fields)}


def split_traits(text: str) -> tuple[str, ...]:
    return () if text == "unknown" else tuple(filter(None, map(str.strip, text.split(","))))


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]{1,9}", text)))


def parse_fault(text: str) -> Fault | None:
    head, fields = split_fields(text)
    if not (match := FAULT.fullmatch(head)):
        return None
    return Fault(
        number=int(match[1]),
        kind=match[2] if match[2] in CLASSES else "failed",
        known=match[3] == "known",
        fails_when=split_traits(fields.get("fails when", "")),
        passes_when=split_traits(fields.get("passes when", "")),
        rule=fields.get("rule", ""),
        cases=next(iter(numbers(fields.get("cases", ""))), 0),
        suspect=fields.get("suspect", ""),
        rerun=fields.get("rerun", ""),
        seen_in=fields.get("seen in", ""),
    )


def parse_feature(text: str) -> Feature | None:
    head, fields = split_fields(text)
    match = FEATURE.fullmatch(head)
    return Feature(match[1], match[2], numbers(fields.get("faults", "")), fields.get("why", "")) if match else None


class Diagnosis:
    def __init__(self, run: Run) -> None:
        comments = run.all_comments()
        self.faults = {fault.number: fault for fault in map(parse_fault, values(comments, "fault")) if fault}
        self.features = {item.name: item for item in map(parse_feature, values(comments, "feature")) if item}
        self.summary = values(comments, "summary")
        self.faults_of_case: dict[str, list[Fault]] = defaultdict(list)
        for number, *names in filter(None, map(str.split, values(comments, "explains"))):
            if fault := self.faults.get(next(iter(numbers(number)), 0)):
                for name in names:
                    self.faults_of_case[name].append(fault)
        # Why the file has no faults and features, if it has none.
        self.missing = ""
        if not self.faults and not self.features:
            self.missing = (
                f"a file of format {run.format} does not record what its cases did"
                if run.format in (1, 2)
                else "the output ends before the program named them"
            )

    def fault_of(self, finding: Finding) -> Fault | None:
        """A case can fail twice, as with wrong data and then a crash, and so be in two faults."""
        if not (faults := self.faults_of_case.get(finding.name)):
            return None
        return min(faults, key=lambda fault: (fault.kind != finding.kind, fault.known != finding.known))

    def grouped(self, found: Iterable[Finding]) -> list[Group]:
        """Worst class first; in a class, faults by their numbers, and then the largest groups."""
        groups: dict[Fault | str, Group] = {}
        for finding in found:
            fault = self.fault_of(finding)
            title = " ".join(filter(None, [finding.kind, finding.rule, finding.call]))
            if (fault or title) not in groups:
                groups[fault or title] = Group(fault.title if fault else title, fault, [])
            groups[fault or title].findings.append(finding)

        def order(group: Group) -> tuple[int, bool, int]:
            if group.fault:
                return RANKS[group.fault.kind], False, group.fault.number
            return RANKS[group.findings[0].kind], True, -len(group.findings)

        return sorted(groups.values(), key=order)


@dataclass(frozen=True)
class Verdict:
    word: str  # one of CLASSES, clean, untested or unfinished
    text: str


def verdict(run: Run) -> Verdict:
    """The program's own, unless it gave none, or the run is incomplete, or it would hide a failed test."""
    word, _, text = first_value(run.comments, "verdict").partition(" ")
    if not run.problem and (word in CLASSES or (word in ("clean", "untested") and not run.count("fail"))):
        return Verdict(word, text)
    kinds = {finding.kind for finding in findings(run) if not finding.known}
    if "failed" in kinds and "data" not in kinds:
        word = "failed"  # which may well be wrong data, and so goes before the other classes
    elif kinds:
        word = min(kinds, key=RANKS.__getitem__)
    else:
        word = "unfinished" if run.problem else "untested" if run.count("skip") == len(run.results) else "clean"
    text = f"{run.count('fail')} of {len(run.results)} tests failed"
    return Verdict(word, f"{text}, and the run is incomplete" if run.problem else text)
