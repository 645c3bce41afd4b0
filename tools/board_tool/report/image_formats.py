"""The page's tables of image formats by operation, from the cases that passed and failed."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from ..results.image_cases import image_case
from ..results.outcomes import outcomes
from ..status import counted
from .markup import tag
from .parts import fold, name_list, run_label
from .runs import NamedRun


@dataclass(frozen=True)
class Cell:
    """One operation on one format."""

    failed_types: str = ""  # the image types in which it failed
    unreached_types: str = ""  # those whose test stopped before this format
    passed: bool = False  # in at least one


def cells_of(run: NamedRun) -> dict[str, dict[str, Cell]]:
    """By format, then by operation."""
    ran: dict[tuple[str, str], set[str]] = defaultdict(set)  # image types, by format and operation
    failed: dict[tuple[str, str], set[str]] = defaultdict(set)
    stopped: dict[str, set[str]] = defaultdict(set)  # image types, by operation
    for test, outcome in outcomes(run.run).items():
        failed_cases = {finding.case for finding in outcome.failures if finding.kind != "broken"}
        for case in sorted(failed_cases | outcome.passed):
            if image := image_case(test, case):
                ran[image.format, image.operation].add(image.image_type)
                if case in failed_cases:
                    failed[image.format, image.operation].add(image.image_type)
                if not outcome.ran_to_end:
                    stopped[image.operation].add(image.image_type)

    def listed(types: set[str]) -> str:
        return ", ".join(sorted(name or "image" for name in types))

    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    for (name, operation), types in ran.items():
        failures = failed[name, operation]
        cells[name][operation] = Cell(listed(failures), listed(stopped[operation] - types), types != failures)
    return cells


def table_cell(cell: Cell) -> Element:
    if types := cell.failed_types:
        return tag("td.avoid", "✖", tag("span.wide", f" {types}"), title=f"failed: {types}")
    if types := cell.unreached_types:
        return tag("td.untested", "?", tag("span.wide", f" {types}"), title=f"the test stopped early: {types}")
    return tag("td.ok", "✔", title="passed") if cell.passed else tag("td.absent", "–", title="no result")


def table_row(formats: list[str], cells: dict[str, Cell]) -> Element:
    title = " ".join(formats) if len(formats) <= 2 else f"{formats[0]} and {len(formats) - 1} more"
    failures = [f"{name} fails on {cell.failed_types}" for name, cell in cells.items() if cell.failed_types]
    more = [name_list(formats)] * (len(formats) > 2) + [tag("p", text) for text in failures]
    return tag("tr", tag("th", fold([title], *more) if more else title, scope="row"), *map(table_cell, cells.values()))


def format_table(run: NamedRun, is_open: bool) -> list[Element]:
    cells = cells_of(run)
    if not cells:
        ran_images = any(result.name.startswith("image_") and result.status != "skip" for result in run.run.results)
        note = tag("p.note", run_label(run), " cannot tell: this file does not name the cases that passed.")
        return [note] if ran_images and not run.run.names_passed_cases else []
    operations = list(dict.fromkeys(operation for row in cells.values() for operation in row))
    # A driver has a hundred formats but few patterns of results, so formats with the same pattern share a row.
    rows: dict[tuple[Cell, ...], list[str]] = defaultdict(list)
    for name in sorted(cells):
        rows[tuple(cells[name].get(operation, Cell()) for operation in operations)].append(name)
    worst_first = sorted(rows, key=lambda row: (-sum(len(cell.failed_types) for cell in row), -len(rows[row])))
    head = tag("tr", tag("th", "Formats"), *(tag("th", tag("span", name), scope="col") for name in operations))
    body = (table_row(rows[row], dict(zip(operations, row))) for row in worst_first)
    table = tag("table.grid.formats", tag("thead", head), tag("tbody", *body))

    failing = [name for name in operations if any(row.get(name, Cell()).failed_types for row in cells.values())]
    failures = f"failures in {', '.join(failing)}" if failing else "no failure"
    if run.run.names_passed_cases:
        extent = f" {counted(len(cells), 'format')}; {failures}"
        key = (
            "✔ passed in every image type that ran; ✖ failed in the types named; ? their test stopped first; – not run."
        )
    else:
        extent = f" {failures}"
        key = "✖ failed in the types named; – cannot tell: this file does not name the cases that passed."
    return [fold([run_label(run), extent], table, tag("p.legend", key), is_open=is_open and bool(failing))]


def format_tables(runs: list[NamedRun]) -> list[Element]:
    return [part for run in runs for part in format_table(run, is_open=len(runs) == 1)]
