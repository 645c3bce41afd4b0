"""JUnit XML: a suite for each board, and a class for each family on it."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .results import Run

COUNTS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def add_counts(element: Element) -> None:
    for attribute, tag in COUNTS.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def suite(board: str, run: Run) -> Element:
    element = Element("testsuite", name=board)
    properties = SubElement(element, "properties")
    for name, value in run.header().items():
        SubElement(properties, "property", name=name, value=value)
    for result in run.results:
        case = SubElement(element, "testcase", classname=f"{board}.{result.name.split('_')[0]}", name=result.name)
        if result.status in ("skip", "known"):
            SubElement(case, "skipped", message=result.why)
        if result.status == "fail":
            SubElement(case, "failure", message=result.why).text = "\n".join(result.remarks)
        elif result.remarks:
            SubElement(case, "system-out").text = "\n".join(result.remarks)
    if run.problem:
        # JUnit has no plan, so a short run would otherwise look fine.
        case = SubElement(element, "testcase", classname=f"{board}.run", name="run_is_whole")
        SubElement(case, "error", message=run.problem).text = "\n".join(run.comments)
    add_counts(element)
    return element


def junit(boards: dict[str, Run]) -> str:
    root = Element("testsuites", name="clmemtest")
    root.extend([suite(board, run) for board, run in boards.items()])
    add_counts(root)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
