"""The findings of a test: each failed case, with its class, its rule and its message."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from .run import FAILURE_KEYS, Result, Run, first_value, values

# Worst first. The host tool adds the last two, for failed tests to which the program gave no class.
CLASSES = {
    "data": "wrong bytes, a write outside, or a command out of order",
    "crash": "a crash on legal calls",
    "hang": "a hang on legal calls",
    "refusal": "a legal call gets an error",
    "leak": "an object is never freed",
    "query": "a query answers wrongly",
    "validation": "an illegal call is accepted, gets another error, or crashes",
    "broken": "the test could not do its job, which says nothing about the driver",
    "failed": "a failure whose class is not in the file: it is from --quiet or version 0.1.0, or lines were lost",
    "unexpected": "a pass where the --expect file lists a failure",
}
RANKS = {kind: rank for rank, kind in enumerate(CLASSES)}
DRIVER_CLASSES = tuple(CLASSES)[: RANKS["broken"]]  # those that an expectation file may name

# The case of a failure that is in no case. Format 2 calls it `all`, like the case of a test that has only one.
OUTSIDE_CASES, ONLY_CASE = "outside_cases", "all"

STATUS_OF_KEY = dict(zip(FAILURE_KEYS, ("Fail", "Crash", "Timeout")))
CAUSE = re.compile(r"(\S+) (Fail|Crash|Timeout)( known)?")
FINDING = re.compile(r"([a-z0-9_]+)/([a-z0-9_.-]+) ([a-z]+) ([a-z0-9-]+)")
UNEXPECTED_PASS = "unexpected pass"
# What format 1 says where later formats give the class `broken`.
BROKEN_IN_FORMAT_1 = re.compile(
    r"--require forbids|the driver did not start again|the device is dead|the test compared nothing|the arena "
)


@dataclass(frozen=True)
class Finding:
    test: str
    case: str  # empty if the file says only that the test failed
    kind: str  # one of CLASSES
    rule: str
    call: str
    status: str  # Fail, Crash or Timeout, as in an expectation file
    known: bool
    message: tuple[str, ...] = field(default=(), compare=False)  # its fail and detail comments
    rerun: str = field(default="", compare=False)  # a command line

    @property
    def name(self) -> str:
        return f"{self.test}/{self.case}" if self.case else self.test


def finding_of_whole_test(result: Result, comments: list[str]) -> Finding:
    """For a failure that has no `finding` line."""
    causes = [comment.partition(": ") for comment in comments if values([comment], *FAILURE_KEYS)]
    key, _, text = min(causes, key=lambda cause: cause[2].startswith(UNEXPECTED_PASS), default=("fail", "", ""))
    if text.startswith(UNEXPECTED_PASS):
        kind = "unexpected"
    elif BROKEN_IN_FORMAT_1.search(text):
        kind = "broken"
    else:
        kind = {"crash": "crash", "timeout": "hang"}.get(key, "failed")
    message = tuple(comment for comment in comments if not comment.startswith("rerun:"))
    status, known = STATUS_OF_KEY.get(key, "Fail"), result.status == "known"
    return Finding(result.name, "", kind, "", "", status, known, message, first_value(comments, "rerun"))


def with_rerun_commands(found: list[Finding]) -> list[Finding]:
    """The program prints a command for a test's first few findings. The others' differ from it in the name alone."""
    first = next((finding for finding in found if finding.name in finding.rerun.split()), None)
    if first is None:
        return found
    before, _, after = first.rerun.rpartition(first.name)
    return [finding if finding.rerun else replace(finding, rerun=before + finding.name + after) for finding in found]


def findings_of(result: Result) -> list[Finding]:
    if result.status not in ("fail", "known"):
        return []
    found: list[Finding] = []
    call, status, known = "", "Fail", False
    explanation: list[str] = []  # the comments since the last finding
    for comment in result.comments:
        key, _, text = comment.partition(": ")
        if key in (*FAILURE_KEYS, "detail", "rerun"):
            explanation.append(comment)
        elif key == "cause" and (match := CAUSE.fullmatch(text)):
            call, status, known = "" if match[1] == "none" else match[1], match[2], bool(match[3])
        elif key == "finding" and (match := FINDING.fullmatch(text)):
            kind = match[3] if match[3] in CLASSES else "failed"
            message = tuple(line for line in explanation if not line.startswith("rerun:"))
            rerun = first_value(reversed(explanation), "rerun")
            found.append(Finding(result.name, match[2], kind, match[4], call, status, known, message, rerun))
            explanation = []
    found = with_rerun_commands(found)
    unexplained = result.status == "fail" and all(finding.known for finding in found)
    if not found or unexplained or values(explanation, *FAILURE_KEYS):
        found.append(finding_of_whole_test(result, explanation))
    return found


def findings(run: Run) -> list[Finding]:
    return [finding for result in run.results for finding in findings_of(result)]
