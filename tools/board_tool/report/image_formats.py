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
    """The image types in which one operation on one format failed, and whether it passed in any."""

    failed: frozenset[str] = frozenset()
    passed: bool = False

    @property
    def failed_types(self) -> str:
        return ", ".join(sorted(filter(None, self.failed)))


def cells_of(run: NamedRun) -> dict[str, dict[str, Cell]]:
    """By format, then by operation."""
    cells: dict[str, dict[str, Cell]] = defaultdict(dict)
    for test, outcome in outcomes(run.run).items():
        failed = {finding.case for finding in outcome.failures if finding.kind != "broken"}
        for case in sorted(failed | outcome.passed):
            if image := image_case(test, case):
                cell = cells[image.format].get(image.operation, Cell())
                if case in failed:
                    cells[image.format][image.operation] = Cell(cell.failed | {image.image_type}, cell.passed)
                elif not cell.passed:
                    cells[image.format][image.operation] = Cell(cell.failed, True)
    return cells


def table_cell(cell: Cell) -> Element:
    if not cell.failed:
        return tag("td.ok", "✔", title="passed") if cell.passed else tag("td.absent", "–", title="no result")
    return tag("td.avoid", "✖", tag("span.wide", f" {cell.failed_types}"), title=f"failed: {cell.failed_types}")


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
    worst_first = sorted(rows, key=lambda row: (-sum(len(cell.failed) for cell in row), -len(rows[row])))
    head = tag("tr", tag("th", "Formats"), *(tag("th", tag("span", name), scope="col") for name in operations))
    body = (table_row(rows[row], dict(zip(operations, row))) for row in worst_first)
    table = tag("table.grid.formats", tag("thead", head), tag("tbody", *body))

    failing = [name for name in operations if any(row.get(name, Cell()).failed for row in cells.values())]
    failures = f"failures in {', '.join(failing)}" if failing else "no failure"
    if run.run.names_passed_cases:
        extent = f" {counted(len(cells), 'format')}; {failures}"
        key = "✔ passed in every image type that ran; ✖ failed in the types named; – did not run."
    else:
        extent = f" {failures}"
        key = "✖ failed in the types named; – cannot tell: this file does not name the cases that passed."
    return [fold([run_label(run), extent], table, tag("p.legend", key), is_open=is_open and bool(failing))]


def format_tables(runs: list[NamedRun]) -> list[Element]:
    return [part for run in runs for part in format_table(run, is_open=len(runs) == 1)]
