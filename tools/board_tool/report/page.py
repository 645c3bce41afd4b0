"""One HTML page with no script and no other file: runs, features, faults, image formats, and folded details."""

from __future__ import annotations

from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from ..results.run import STATUSES
from .faults import fault_lists, feature_grid
from .image_formats import format_tables
from .markup import tag
from .parts import badge, definitions, duration, fold, run_label
from .plots import figures
from .runs import NamedRun
from .tables import has_failure, not_run, rows_of, slowest, tests_by_run

STATUS_WORDS = {"pass": "passed", "fail": "failed", "skip": "skipped", "known": "known to fail"}


def run_row(named: NamedRun, alone: bool) -> Element:
    run, header = named.run, named.run.header()
    counts = ", ".join(f"{run.count(status)} {STATUS_WORDS[status]}" for status in STATUSES if run.count(status))
    driver = " ".join(filter(None, [header.get("platform"), run.driver_version])) or "no driver"
    summary = tag(
        "summary",
        run_label(named),
        badge(named.verdict.word),
        tag("span.driver", tag("b", driver), " ", tag("span.device", header.get("device", "no device"))),
        tag("span.count", counts),
    )
    words = tag("p.verdict", named.verdict.text)
    facts: dict[str, Element | str] = {**header, **({"time": duration(run.seconds)} if run.seconds else {})}
    screen = [tag("pre", "\n".join(named.diagnosis.summary))] if named.diagnosis.summary else []
    details = tag("details", summary, *([] if alone else [words]), definitions(facts), *screen)
    problem = [tag("p.problem", f"Incomplete: {run.problem}")] if run.problem else []
    return tag("article", details, *([words] if alone else []), *problem)


def folded(title: str, content: list[Element]) -> list[Element]:
    return [fold([tag("b", title)], tag("div.inside", *content))] if content else []


def page(runs: list[NamedRun]) -> str:
    rows = rows_of(runs)
    failed = sum(map(has_failure, rows.values()))
    incomplete = sum(bool(named.run.problem) for named in runs)
    headline = f"{failed or 'None'} of {len(rows)} tests failed"
    headline += f"; {incomplete} of {len(runs)} runs incomplete" if incomplete else ""
    plots = figures({named.name: named.run for named in runs})
    details = [
        *tests_by_run(rows, runs),
        *folded("Not run", [part for named in runs for part in not_run(named)]),
        *folded("Slowest tests", [part for named in runs for part in slowest(named)]),
        *folded("Measurements", [tag("div.figures", *plots)] if plots else []),
    ]
    sections = {
        ("features", "Features"): feature_grid(runs),
        ("faults", "Faults"): fault_lists(runs),
        ("formats", "Image formats"): format_tables(runs),
        ("tests", "Tests"): details,
    }
    shown = {key: content for key, content in sections.items() if content}
    top = tag(
        "header",
        tag("h1", "clmemtest ", tag("span.bad" if failed or incomplete else "span.good", headline)),
        tag("nav", *(tag("a", title, href=f"#{anchor}") for anchor, title in shown)),
    )
    body = tag(
        "body",
        top,
        tag("div.runs", *(run_row(named, len(runs) == 1) for named in runs)),
        *(tag("section", tag("h2", title), *content, id=anchor) for (anchor, title), content in shown.items()),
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
