"""JUnit XML: a suite for each board, and a class for each family on it."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..results.findings import Finding, by_cause, findings, findings_of, verdict
from ..results.run import CAUSES, Result, Run, values
from ..rules import explain
from .causes import example, extent

COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def add_counts(element: Element) -> None:
    for attribute, tag in COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def set_time(element: Element, seconds: float | None) -> None:
    if seconds is not None:
        element.set("time", f"{seconds:.3f}")


def account(found: list[Finding]) -> list[str]:
    """A few lines for each cause."""
    lines = []
    for (kind, rule, call), group in by_cause(found).items():
        lines.append(" ".join(filter(None, [f"[{kind}]", rule, call and f"in {call}"])) + f": {extent(group)}")
        lines += [f"  {explain(rule)}"] * bool(rule)
        lines += [f"  rerun: {example(group).rerun}"] * bool(example(group).rerun)
    return lines


def test_case(board: str, result: Result) -> Element:
    case = Element("testcase", classname=f"{board}.{result.name.split('_')[0]}", name=result.name)
    set_time(case, result.seconds)
    if result.status in ("skip", "known"):
        SubElement(case, "skipped", message=result.why)
    if result.status == "fail":
        new = [finding for finding in findings_of(result) if not finding.known]
        worst = min(new, key=lambda finding: finding.rank)
        why = next(iter(values(list(worst.message), *CAUSES)), result.why)
        lines = account([finding for finding in new if finding.case]) + result.remarks
        SubElement(case, "failure", message=why, type=worst.kind).text = "\n".join(lines)
    elif result.remarks:
        SubElement(case, "system-out").text = "\n".join(result.remarks)
    return case


def suite(board: str, run: Run) -> Element:
    element = Element("testsuite", name=board)
    set_time(element, run.seconds)
    properties = SubElement(element, "properties")
    judged = " ".join(verdict(run))
    for name, value in {"verdict": judged, **run.header()}.items():
        SubElement(properties, "property", name=name, value=value)
    element.extend([test_case(board, result) for result in run.results])
    if run.problem:
        # JUnit has no plan, so a short run would otherwise look fine.
        case = SubElement(element, "testcase", classname=f"{board}.run", name="run_is_whole")
        SubElement(case, "error", message=run.problem).text = "\n".join(run.comments)
    found = findings(run)
    lines = [f"verdict: {judged}", *account([finding for finding in found if not finding.known])]
    if known := account([finding for finding in found if finding.known]):
        lines += ["known failures:", *known]
    SubElement(element, "system-out").text = "\n".join(lines)
    add_counts(element)
    return element


def junit(boards: dict[str, Run]) -> str:
    root = Element("testsuites", name="clmemtest")
    root.extend([suite(board, run) for board, run in boards.items()])
    add_counts(root)
    set_time(root, sum(run.seconds or 0 for run in boards.values()) or None)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
