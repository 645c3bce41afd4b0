"""One HTML page with no script and no outside file: verdicts, causes, and then tests by boards."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from ..results.findings import cases_left, counted, findings, has_run, verdict
from ..results.run import STATUSES, Result, Run, values
from .causes import badge, causes
from .markup import tag
from .plots import colour, figures

WORDS = {"pass": "passed", "fail": "failed", "skip": "skipped", "known": "known to fail"}
SLOWEST = 5
MOST_LINES = 120

# By test, then by board.
Rows = dict[str, dict[str, Result]]


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"


def verdict_row(place: int, name: str, run: Run) -> Element:
    word, words = verdict(run)
    counts = [tag(f"span.{status}", f"{run.count(status)} {WORDS[status]}") for status in STATUSES if run.count(status)]
    header = run.header()
    facts = [part for key, value in header.items() for part in (tag("dt", key), tag("dd", value))]
    return tag(
        "article",
        tag("h3", tag(f"i.{colour(place)}"), name),
        tag("p", badge(word)),
        tag(
            "div",
            tag("p.verdict", words),
            *([tag("p.problem", f"Not whole: {run.problem}")] if run.problem else []),
            tag("details", tag("summary", header.get("device", "no device")), tag("dl", *facts)),
        ),
        tag("p.counts", *counts),
        tag("p.time", duration(run.seconds)),
    )


def not_run(board: str, run: Run) -> list[Element]:
    reasons = defaultdict(list)
    for result in run.results:
        if result.status == "skip":
            reasons[result.why].append(result.name)
    left = [f"{result.name}: {text}" for result in run.results for text in values(result.comments, "left")]
    items = [tag("li", f"Left out of {text}") for text in left]
    for why, names in sorted(reasons.items(), key=lambda reason: -len(reason[1])):
        items.append(tag("li", f"{why}: {counted(len(names), 'test')}", tag("p.cases", "  ".join(names))))
    title = f" {counted(run.count('skip'), 'test')} skipped, {counted(sum(map(cases_left, run.results)), 'case')} left"
    return [tag("details", tag("summary", tag("b", board), title), tag("ul", *items))] if items else []


def slowest(board: str, run: Run) -> list[Element]:
    timed = sorted((result for result in run.results if result.seconds), key=lambda result: -(result.seconds or 0))
    times = ", ".join(f"{result.name} {duration(result.seconds)}" for result in timed[:SLOWEST])
    return [tag("p", tag("b", board), f" {times}")] if timed else []


def shortened(lines: list[str]) -> list[str]:
    return lines[:MOST_LINES] + [f"and {len(lines) - MOST_LINES:,} more lines"] * (len(lines) > MOST_LINES)


def explanation(row: dict[str, Result]) -> Element:
    why = tag("td.why")
    for board, result in row.items():
        remarks = [remark for remark in result.remarks if not remark.startswith("measure:")]
        title = (tag("b", board), " ", result.why or next(iter(remarks), ""))
        if remarks:
            why.append(tag("details", tag("summary", *title), tag("pre", "\n".join(shortened(remarks)))))
        elif result.why:
            why.append(tag("p", *title))
    return why


def cell(result: Result | None) -> Element:
    if result is None:
        return tag("td.status", "not run")
    time = [tag("small", duration(result.seconds))] if result.seconds is not None and has_run(result) else []
    return tag("td.status", tag(f"span.{result.status}", result.status), *time)


def table(rows: Rows, boards: list[str]) -> Element:
    head = tag("tr", tag("th", "Test"), *(tag("th.status", board) for board in boards), tag("th", "Details"))
    body = tag("tbody")
    for name, row in rows.items():
        cells = [cell(row.get(board)) for board in boards]
        body.append(tag("tr", tag("td.name", name), *cells, explanation(row)))
    return tag("div.wide", tag("table", tag("thead", head), body))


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
    headline = f"{len(failures) or 'None'} of {len(rows)} tests failed"
    headline += f"; {broken} of {len(boards)} runs not whole" if broken else ""
    plots = figures(boards)
    found = {board: findings(run) for board, run in boards.items()}
    sections = {
        "Causes": causes({board: [one for one in found[board] if not one.known] for board in boards}),
        "Known failures": causes({board: [one for one in found[board] if one.known] for board in boards}),
        "Not run": [part for board, run in boards.items() for part in not_run(board, run)],
        "Failures": [table(failures, names)] if failures else [],
        "Differences": [table(differences, names)] if differences else [],
        "Other tests": [family(name, group, names) for name, group in families.items()],
        "Slowest tests": [part for board, run in boards.items() for part in slowest(board, run)],
        "Measurements": [tag("div.figures", *plots)] if plots else [],
    }
    anchors = {title: title.split()[0].lower() for title, content in sections.items() if content}
    body = tag(
        "body",
        tag("h1", "clmemtest ", tag("span.fail" if failures or broken else "span.pass", headline)),
        tag("div.verdicts", *(verdict_row(place, *board) for place, board in enumerate(boards.items()))),
        tag("nav", *(tag("a", title, href=f"#{anchor}") for title, anchor in anchors.items())),
        *(tag("section", tag("h2", title), *sections[title], id=anchor) for title, anchor in anchors.items()),
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"clmemtest: {headline}"),
        tag("style", Path(__file__).with_name("page.css").read_text(encoding="utf-8")),
    )
    return f"<!DOCTYPE html>\n{tostring(tag('html', head, body, lang='en'), encoding='unicode', method='html')}\n"
