"""JUnit XML: a suite for each run, and a class for each family of tests in it."""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..results.diagnosis import Diagnosis, Fault
from ..results.findings import RANKS, Finding, findings_of
from ..results.run import FAILURE_KEYS, Result, first_value
from ..rules import explain
from ..status import counted
from .runs import NamedRun

COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def add_counts(element: Element) -> None:
    for attribute, tag in COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def set_time(element: Element, seconds: float | None) -> None:
    if seconds is not None:
        element.set("time", f"{seconds:.3f}")


def describe_fault(fault: Fault, cases: int, rerun: str) -> Iterator[str]:
    yield f"fault {fault.number} [{fault.kind}] {'known' if fault.known else 'new'}: {counted(cases, 'case')}"
    yield f"  fails when: {fault.condition}"
    yield f"  passes when: {fault.nearest_pass}"
    yield f"  rule: {fault.rule}: {explain(fault.rule)}"
    yield from [f"  suspect: {fault.suspect}"] if fault.suspect else []
    yield f"  rerun: {rerun}"


def describe_findings(found: list[Finding], diagnosis: Diagnosis) -> Iterator[str]:
    """By their faults, or where there are none, by their classes, rules and calls."""
    for group in diagnosis.grouped(found):
        first = group.findings[0]
        if group.fault:
            yield from describe_fault(group.fault, len(group.findings), first.rerun or first.name)
            continue
        extent = counted(len(group.findings), "case" if first.case else "test")
        yield " ".join(filter(None, [f"[{first.kind}]", first.rule, first.call and f"in {first.call}"])) + f": {extent}"
        yield from [f"  {explain(first.rule)}"] if first.rule else []
        yield from [f"  rerun: {first.rerun}"] if first.rerun else []


def test_case(named: NamedRun, result: Result) -> Element:
    case = Element("testcase", classname=f"{named.name}.{result.name.split('_')[0]}", name=result.name)
    set_time(case, result.seconds)
    if result.status in ("skip", "known"):
        SubElement(case, "skipped", message=result.why)
    if result.status == "fail":
        new = [finding for finding in findings_of(result) if not finding.known]
        worst = min(new, key=lambda finding: RANKS[finding.kind])
        why = first_value(worst.message, *FAILURE_KEYS) or result.why or "the output has no message; see the faults"
        lines = [*describe_findings([finding for finding in new if finding.case], named.diagnosis), *result.remarks]
        SubElement(case, "failure", message=why, type=worst.kind).text = "\n".join(lines)
    elif result.remarks:
        SubElement(case, "system-out").text = "\n".join(result.remarks)
    return case


def suite_output(named: NamedRun) -> Iterator[str]:
    diagnosis = named.diagnosis
    yield f"verdict: {named.verdict.word} {named.verdict.text}"
    commands = {finding.name: finding.rerun for finding in named.findings}
    for fault in diagnosis.faults.values():
        yield from describe_fault(fault, fault.cases, commands.get(fault.rerun) or fault.rerun)
    if diagnosis.missing:
        yield f"cannot tell faults and features: {diagnosis.missing}"
    elif named.run.is_quiet:
        return  # its faults hold all findings, though it does not say which
    others = [finding for finding in named.findings if not diagnosis.fault_of(finding)]
    yield from describe_findings([finding for finding in others if not finding.known], diagnosis)
    if known := [finding for finding in others if finding.known]:
        yield "known failures:"
        yield from describe_findings(known, diagnosis)


def suite(named: NamedRun) -> Element:
    run = named.run
    element = Element("testsuite", name=named.name)
    set_time(element, run.seconds)
    properties = SubElement(element, "properties")
    features = {f"feature.{name}": feature.state for name, feature in named.diagnosis.features.items()}
    for name, value in {"verdict": f"{named.verdict.word} {named.verdict.text}", **run.header(), **features}.items():
        SubElement(properties, "property", name=name, value=value)
    element.extend([test_case(named, result) for result in run.results])
    if run.problem:
        # JUnit has no plan, so an incomplete run would otherwise look fine.
        case = SubElement(element, "testcase", classname=f"{named.name}.run", name="run_is_whole")
        SubElement(case, "error", message=run.problem).text = "\n".join(run.comments)
    SubElement(element, "system-out").text = "\n".join(suite_output(named))
    add_counts(element)
    return element


def junit(runs: list[NamedRun]) -> str:
    root = Element("testsuites", name="clmemtest")
    root.extend([suite(named) for named in runs])
    add_counts(root)
    set_time(root, sum(named.run.seconds or 0 for named in runs) or None)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
