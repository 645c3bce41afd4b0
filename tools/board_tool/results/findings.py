"""What a run found: the failed cases, their causes and the verdict."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from .run import CAUSES, Result, Run, values

# Worst first. The last two are ours, for a failure that the program gave no class.
CLASSES = {
    "data": "wrong bytes, a write outside, or a command out of order",
    "crash": "a crash on legal calls",
    "hang": "a hang on legal calls",
    "refusal": "a legal call gets an error",
    "leak": "an object is never freed",
    "query": "a query answers wrongly",
    "validation": "an illegal call is accepted, gets another error, or crashes",
    "broken": "the test could not do its job, which says nothing about the driver",
    "failed": "a failure with no class: the program was too old to give one, or its lines were lost",
    "unexpected": "a pass where the --expect file lists a failure",
}
ENDINGS = dict(zip(CAUSES, ("Fail", "Crash", "Timeout")))
CAUSE = re.compile(r"(\S+) (Fail|Crash|Timeout)( known)?")
FINDING = re.compile(r"([a-z0-9_]+)/([a-z0-9_.-]+) ([a-z]+) ([a-z0-9-]+)")
# What format 1 says where later ones give the class `broken`.
NOT_THE_DRIVERS = re.compile(
    r"--require forbids|the driver did not start again|the device is dead|the test compared nothing|the arena "
)


@dataclass(frozen=True)
class Finding:
    test: str
    case: str  # empty if the run names no cases
    kind: str
    rule: str
    call: str
    ending: str  # as an expectation file would say it
    known: bool
    message: tuple[str, ...] = field(default=(), compare=False)  # its fail and detail comments
    rerun: str = field(default="", compare=False)

    @property
    def name(self) -> str:
        return f"{self.test}/{self.case}" if self.case else self.test

    @property
    def rank(self) -> int:
        return list(CLASSES).index(self.kind)

    @property
    def cause(self) -> tuple[str, str, str]:
        return self.kind, self.rule, self.call


def of_whole_test(result: Result, comments: list[str]) -> Finding:
    key, _, text = next((comment for comment in comments if values([comment], *CAUSES)), "fail:").partition(":")
    kind = {"crash": "crash", "timeout": "hang"}.get(key, "failed")
    kind = "unexpected" if text.startswith(" unexpected pass") else "broken" if NOT_THE_DRIVERS.search(text) else kind
    call = re.match(r" (?:[^;]*in or after )?(cl[A-Z]\w+)", text)
    message = tuple(comment for comment in comments if values([comment], *CAUSES, "detail"))
    rerun = next(iter(values(comments, "rerun")), "")
    known = result.status == "known"
    return Finding(result.name, "", kind, "", call[1] if call else "", ENDINGS[key], known, message, rerun)


def findings_of(result: Result) -> list[Finding]:
    if result.status not in ("fail", "known"):
        return []
    found: list[Finding] = []
    call, ending, known = "", "Fail", False
    told: list[str] = []  # since the last finding
    for comment in result.comments:
        key, _, text = comment.partition(": ")
        if key in (*CAUSES, "detail", "rerun"):
            told.append(comment)
        elif key == "cause" and (match := CAUSE.fullmatch(text)):
            call, ending, known = "" if match[1] == "none" else match[1], match[2], bool(match[3])
        elif key == "finding" and (match := FINDING.fullmatch(text)):
            kind = match[3] if match[3] in CLASSES else "failed"
            message = tuple(line for line in told if not line.startswith("rerun:"))
            rerun = next(reversed(values(told, "rerun")), "")
            found.append(Finding(result.name, match[2], kind, match[4], call, ending, known, message, rerun))
            told = []
    # Only the first few have a command, and those of the others differ from it in the name alone.
    model = next((finding for finding in found if finding.name in finding.rerun.split()), None)
    for at, finding in enumerate(found):
        if model and not finding.rerun:
            found[at] = replace(finding, rerun=finding.name.join(model.rerun.rsplit(model.name, 1)))
    unexplained = result.status == "fail" and all(finding.known for finding in found)
    if not found or unexplained or values(told, *CAUSES):
        found.append(of_whole_test(result, told))
    return found


def findings(run: Run) -> list[Finding]:
    return [finding for result in run.results for finding in findings_of(result)]


def failures_of(result: Result) -> list[Finding]:
    """What the test did, whatever an --expect file made of it."""
    return [finding for finding in findings_of(result) if finding.kind != "unexpected"]


def has_run(result: Result) -> bool:
    return result.status != "skip"


def is_by_case(found: list[Finding]) -> bool:
    return all(finding.case for finding in found)


def cases_left(result: Result) -> int:
    return sum(int(match[0]) for text in values(result.comments, "left") if (match := re.match(r"\d{1,9}", text)))


def was_cut_short(result: Result) -> bool:
    """Cases are left after crashes or a time-out. The other reasons are those of skips."""
    return any(re.match(r"\d+ cases? after ", text) for text in values(result.comments, "left"))


def by_cause(found: list[Finding]) -> dict[tuple[str, str, str], list[Finding]]:
    """Worst first, and then the commonest."""
    groups = defaultdict(list)
    for finding in found:
        groups[finding.cause].append(finding)
    return dict(sorted(groups.items(), key=lambda group: (group[1][0].rank, -len(group[1]))))


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'s' * (number != 1)}"


def verdict(run: Run) -> tuple[str, str]:
    """A word, and plain words. They are the program's own where it gave them and the run is whole."""
    word, _, words = next(iter(values(run.comments, "verdict")), "").partition(" ")
    if not run.problem and (word in CLASSES or (word == "clean" and not run.count("fail"))):
        return word, words
    new = [finding for finding in findings(run) if not finding.known]
    kinds = Counter(finding.kind for finding in new)
    # A failure with no class may well be wrong data.
    word = "failed" if "failed" in kinds and "data" not in kinds else next((k for k in CLASSES if k in kinds), "clean")
    words = f"{run.count('fail')} of {counted(len(run.results), 'test')} failed"
    if run.problem:
        return "unfinished" if word == "clean" else word, f"{words}, and the run is not whole"
    return word, words
