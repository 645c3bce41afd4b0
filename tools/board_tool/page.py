"""One HTML page with no script and no outside file: tests by boards, the worst first."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from .markup import tag
from .plots import colour, figures
from .results import STATUSES, Result, Run

WORDS = {"pass": "passed", "fail": "failed", "skip": "skipped", "known": "known to fail"}

# By test, then by board.
Rows = dict[str, dict[str, Result]]


def card(place: int, name: str, run: Run) -> Element:
    counts = [tag(f"span.{status}", f"{run.count(status)} {WORDS[status]}") for status in STATUSES if run.count(status)]
    header = run.header()
    facts = [part for key, value in header.items() for part in (tag("dt", key), tag("dd", value))]
    return tag(
        "article",
        tag("h3", tag(f"i.{colour(place)}"), name),
        tag("p", header.get("device", "no device")),
        tag("p.counts", *counts),
        *([tag("p.problem", f"Not whole: {run.problem}")] if run.problem else []),
        tag("details", tag("summary", "Driver and options"), tag("dl", *facts)),
    )


def explanation(row: dict[str, Result]) -> Element:
    cell = tag("td.why")
    for board, result in row.items():
        remarks = [remark for remark in result.remarks if not remark.startswith("measure:")]
        title = (tag("b", board), " ", result.why or next(iter(remarks), ""))
        if remarks:
            cell.append(tag("details", tag("summary", *title), tag("pre", "\n".join(remarks))))
        elif result.why:
            cell.append(tag("p", *title))
    return cell


def table(rows: Rows, boards: list[str]) -> Element:
    head = tag("tr", tag("th", "Test"), *(tag("th.status", board) for board in boards), tag("th", "Details"))
    body = tag("tbody")
    for name, row in rows.items():
        cells = [
            tag("td.status", tag(f"span.{row[board].status}", row[board].status) if board in row else "not run")
            for board in boards
        ]
        body.append(tag("tr", tag("td.name", name), *cells, explanation(row)))
    return tag("table", tag("thead", head), body)


def family(name: str, rows: Rows, boards: list[str]) -> Element:
    statuses = [next(iter(row.values())).status for row in rows.values()]
    counts = ", ".join(f"{statuses.count(status)} {WORDS[status]}" for status in STATUSES if status in statuses)
    return tag("details.family", tag("summary", tag("b", f"{name}_"), f" {counts}"), table(rows, boards))


def page(boards: dict[str, Run]) -> str:
    rows: Rows = defaultdict(dict)
    for board, run in boards.items():
        for result in run.results:
            # Damage can give two results one name, and then the failure must show.
            if result.status == "fail" or board not in rows[result.name]:
                rows[result.name][board] = result
    failures: Rows = {}
    differences: Rows = {}
    families: dict[str, Rows] = defaultdict(dict)
    for name, row in rows.items():
        statuses = {result.status for result in row.values()}
        group = failures if "fail" in statuses else differences if len(statuses) > 1 else families[name.split("_")[0]]
        group[name] = row

    names = list(boards)
    broken = sum(bool(run.problem) for run in boards.values())
    verdict = f"{len(failures)} of {len(rows)} tests failed" if failures else f"None of {len(rows)} tests failed"
    verdict += f"; {broken} of {len(boards)} runs not whole" if broken else ""
    plots = figures(boards)
    sections = {
        "Failures": [table(failures, names)] if failures else [],
        "Differences": [table(differences, names)] if differences else [],
        "Other tests": [family(name, group, names) for name, group in families.items()],
        "Measurements": [tag("div.figures", *plots)] if plots else [],
    }
    anchors = {title: title.split()[0].lower() for title, content in sections.items() if content}
    body = tag(
        "body",
        tag("h1", "clmemtest ", tag("span.fail" if failures or broken else "span.pass", verdict)),
        tag("nav", *(tag("a", title, href=f"#{anchor}") for title, anchor in anchors.items())),
        tag("div.cards", *(card(place, *board) for place, board in enumerate(boards.items()))),
        *(tag("section", tag("h2", title), *sections[title], id=anchor) for title, anchor in anchors.items()),
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"clmemtest: {verdict}"),
        tag("style", Path(__file__).with_name("page.css").read_text(encoding="utf-8")),
    )
    return f"<!DOCTYPE html>\n{tostring(tag('html', head, body, lang='en'), encoding='unicode', method='html')}\n"
