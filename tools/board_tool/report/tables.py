"""The page's folded details: the tests by runs, what did not run, and what took longest."""

from __future__ import annotations

from collections import defaultdict
from xml.etree.ElementTree import Element

from ..results.outcomes import cases_not_run
from ..results.run import Result
from ..status import counted
from .markup import tag
from .parts import duration, fold, name_list, run_column, run_label
from .runs import NamedRun, column_groups

SIGNS = {"pass": "✔", "fail": "✖", "skip": "–", "known": "!"}
SLOWEST = 5
MOST_LINES = 120  # of one test's comments

# By test, then by run.
Rows = dict[str, dict[NamedRun, Result]]


def rows_of(runs: list[NamedRun]) -> Rows:
    rows: Rows = defaultdict(dict)
    for run in runs:
        for result in run.run.results:
            # Damage can give two results one name, and then the failure must show.
            if result.status == "fail" or run not in rows[result.name]:
                rows[result.name][run] = result
    return rows


def has_failure(row: dict[NamedRun, Result]) -> bool:
    return any(result.status == "fail" for result in row.values())


def status_cell(result: Result | None) -> Element:
    if result is None:
        return tag("td", tag("span.wide", "not run"), title="not run")
    time = [tag("small", f" {duration(result.seconds)}")] if result.seconds and result.status != "skip" else []
    words = tag("span.wide", f" {result.status}", *time)
    return tag(f"td.{result.status}", SIGNS[result.status], words, title=result.why or result.status)


def comments_of(run: NamedRun, result: Result) -> list[Element]:
    lines = [remark for remark in result.remarks if not remark.startswith("measure:")]
    lines[MOST_LINES:] = [f"and {len(lines) - MOST_LINES:,} more lines"] * (len(lines) > MOST_LINES)
    return [tag("p", run_label(run)), tag("pre", "\n".join(lines))] if lines else []


def tables(rows: Rows, runs: list[NamedRun]) -> list[Element]:
    parts = []
    for columns in column_groups(runs):
        body = tag("tbody")
        for name, row in rows.items():
            comments = [part for run in columns if run in row for part in comments_of(run, row[run])]
            title: Element | str = fold([name]) if comments else name
            body.append(tag("tr", tag("th", title, scope="row"), *(status_cell(row.get(run)) for run in columns)))
            if comments:  # page.css shows this row while the one above is unfolded
                body.append(tag("tr.comments", tag("td", *comments, colspan=len(columns) + 1)))
        head = tag("tr", tag("th", "Test"), *map(run_column, columns))
        parts.append(tag("table.grid.tests", tag("thead", head), body))
    return parts


def tests_by_run(rows: Rows, runs: list[NamedRun]) -> list[Element]:
    failed: Rows = {}
    differing: Rows = {}
    families: dict[str, Rows] = defaultdict(dict)
    for name, row in rows.items():
        differs = len({result.status for result in row.values()}) > 1
        group = failed if has_failure(row) else differing if differs else families[name.split("_")[0]]
        group[name] = row

    def folded(title: str, count: int, content: list[Element]) -> list[Element]:
        return [fold([tag("b", title), f" {counted(count, 'test')}"], *content)] if count else []

    others = [part for name, group in families.items() for part in folded(f"{name}_", len(group), tables(group, runs))]
    return [
        *folded("Failed", len(failed), tables(failed, runs)),
        *folded("Different between runs", len(differing), tables(differing, runs)),
        *folded("Other tests", sum(map(len, families.values())), [tag("div.inside", *others)]),
    ]


def not_run(run: NamedRun) -> list[Element]:
    skipped = defaultdict(list)
    items, cases = [], 0
    for result in run.run.results:
        if result.status == "skip":
            skipped[result.why].append(result.name)
        for left in cases_not_run(result):
            cases += left.count
            items.append(tag("li", tag("code", result.name), f": {counted(left.count, 'case')} {left.reason}"))
    for why, names in sorted(skipped.items(), key=lambda reason: -len(reason[1])):
        items.append(tag("li", f"{why}: {counted(len(names), 'test')}", name_list(names)))
    title = f" {counted(run.run.count('skip'), 'test')}" + f", and {counted(cases, 'case')} of others" * bool(cases)
    return [fold([run_label(run), title], tag("ul", *items))] if items else []


def slowest(run: NamedRun) -> list[Element]:
    timed = sorted((result for result in run.run.results if result.seconds), key=lambda result: -(result.seconds or 0))
    times = ", ".join(f"{result.name} {duration(result.seconds)}" for result in timed[:SLOWEST])
    return [tag("p", run_label(run), f" {times}")] if timed else []
