"""The page's grid of features, and each run's faults. Faults of different runs are never merged."""

from __future__ import annotations

from collections import Counter, defaultdict
from xml.etree.ElementTree import Element

from ..results.diagnosis import Fault
from ..results.findings import CLASSES, RANKS, Finding
from ..rules import explain
from ..status import counted
from .markup import tag
from .parts import badge, definitions, fold, name_list, run_column, run_label
from .runs import NamedRun, column_groups

MOST_OPEN_RUNS = 4  # with more, each run's faults start folded
MOST_WIDE_COLUMNS = 6
MOST_LINKS = 2  # to faults, in a cell of the grid, unless it has the row to itself
STATES = {
    "ok": ("✔", "its cases ran, and no fault names it"),
    "avoid": ("✖", "a fault spoils it"),
    "absent": ("–", "the device lacks it"),
    "untested": ("?", "the run shows too little"),
}


def fault_id(run: NamedRun, number: int) -> str:
    return f"{run.letter}{number}"


def feature_cell(run: NamedRun, name: str, columns: int) -> Element:
    alone = columns == 1
    feature = run.diagnosis.features.get(name)
    if feature is None:
        return tag("td", title="not in this file")
    faults = [run.diagnosis.faults[number] for number in feature.faults if number in run.diagnosis.faults]
    links: list[Element | str] = []
    for fault in faults if alone else faults[:MOST_LINKS]:
        target = fault_id(run, fault.number)
        links += [" ", tag("a", target, href=f"#{target}", title=fault.title)]
        links += [tag("span.why.wide", f" {fault.condition} ")] if alone else []
    links += [" …"] if not alone and len(faults) > MOST_LINKS else []
    why = [tag("span.why", f" {feature.why}")] if alone and feature.why else []
    state = "" if links and columns > MOST_WIDE_COLUMNS else f" {feature.state}"  # a narrow column has no room for both
    words = tag("span" if alone else "span.wide", state, *links, *why)
    sign = STATES[feature.state][0]
    # On a phone the sign is all that shows, so it is a link too.
    shown: Element | str = tag("a", sign, href=f"#{fault_id(run, faults[0].number)}") if faults else sign
    return tag(f"td.{feature.state}", shown, words, title=": ".join(filter(None, [feature.state, feature.why])))


def feature_grid(runs: list[NamedRun]) -> list[Element]:
    names = dict.fromkeys(name for run in runs for name in run.diagnosis.features)
    with_features = [run for run in runs if run.diagnosis.features]
    parts = []
    for columns in column_groups(with_features):
        head = tag("tr", tag("th", "Feature"), *map(run_column, columns))
        rows = (
            tag("tr", tag("th", name, scope="row"), *(feature_cell(run, name, len(columns)) for run in columns))
            for name in names
        )
        parts.append(tag("table.grid" + ".alone" * (len(columns) == 1), tag("thead", head), tag("tbody", *rows)))
    if parts:
        keys = (
            tag("span", tag(f"b.{state}", f"{sign} {state}"), f" {text} ") for state, (sign, text) in STATES.items()
        )
        parts.append(tag("p.legend", *keys))
    for run in runs:
        if not run.diagnosis.features:
            why = run.diagnosis.missing or "the file names none"
            parts.append(tag("p.note", run_label(run), f" cannot tell which features are safe: {why}."))
    return parts


def example(found: list[Finding], name: str = "") -> Finding:
    """The finding of this name, or else one that has a message."""
    return min(found, key=lambda finding: (finding.name != name, not finding.message))


def evidence(found: list[Finding], rerun: str = "") -> dict[str, Element | str]:
    """How to repeat a failure, one message, and all cases."""
    command = example(found, rerun).rerun if found else ""
    facts: dict[str, Element | str] = {"Rerun": tag("code.rerun", command or rerun)} if command or rerun else {}
    if explained := [finding for finding in found if finding.message]:
        shown = example(explained, rerun)
        facts["Example"] = fold([tag("code", shown.name)], tag("pre", "\n".join(shown.message)))
    if len(found) > 1:
        tests = counted(len({finding.test for finding in found}), "test")
        facts["Cases"] = fold([f"{len(found):,} in {tests}"], name_list([finding.name for finding in found]))
    return facts


def rule_text(rule: str) -> Element:
    return tag("span", tag("code", rule), f" {explain(rule)}")


def fault_row(run: NamedRun, fault: Fault, found: list[Finding]) -> Element:
    target = fault_id(run, fault.number)
    summary: list[Element | str] = [
        tag("b.number", target),
        badge(fault.kind),
        tag(
            "span.traits",
            tag("span", "fails when ", tag("b", fault.condition)),
            " ",
            tag("span.passes", "passes when ", fault.nearest_pass),
        ),
        tag("span.count", "known, " * fault.known + counted(fault.cases, "case")),
    ]
    facts: dict[str, Element | str] = {"Rule": rule_text(fault.rule)} if fault.rule else {}
    facts.update({"Suspect": tag("code", fault.suspect)} if fault.suspect else {})
    facts.update({"Seen in": f"{fault.seen_in} with these traits"} if fault.seen_in else {})
    body = definitions({**facts, **evidence(found, fault.rerun)})
    body.set("id", target)  # a browser unfolds what a link points into
    return tag("details.fault", tag("summary", *summary), body)


def findings_by_test(found: list[Finding]) -> list[Element]:
    """Findings that are in no fault, under their classes and tests, with no guess at what they have in common."""
    by_class: dict[tuple[bool, str], dict[tuple[str, str], list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for finding in sorted(found, key=lambda finding: (finding.known, RANKS[finding.kind])):
        by_class[finding.known, finding.kind][finding.test, finding.rule].append(finding)
    parts = []
    for (known, kind), tests in by_class.items():
        rows = []
        for (test, rule), group in tests.items():
            cases = f" {counted(len(group), 'case')}" if group[0].case else ""
            facts: dict[str, Element | str] = {"Rule": rule_text(rule)} if rule else {}
            rows.append(fold([tag("code", test), cases], definitions({**facts, **evidence(group)})))
        extent = "known, " * known + counted(len({test for test, _ in tests}), "test")
        summary = tag("summary", badge(kind), tag("span.traits", CLASSES[kind]), tag("span.count", extent))
        parts.append(tag("details.fault", summary, tag("div.inside", *rows)))
    return parts


def faults_of_run(run: NamedRun, is_open: bool) -> Element:
    explained: dict[Fault | None, list[Finding]] = defaultdict(list)
    for finding in run.findings:
        explained[run.diagnosis.fault_of(finding)].append(finding)
    faults = list(run.diagnosis.faults.values())
    minor = [fault for fault in faults if RANKS[fault.kind] >= RANKS["query"]]
    if len(minor) == len(faults) or len(minor) == 1:
        minor = []
    parts = [fault_row(run, fault, explained[fault]) for fault in faults if fault not in minor]
    if minor:
        kinds = ", ".join(dict.fromkeys(fault.kind for fault in minor))
        rows = (fault_row(run, fault, explained[fault]) for fault in minor)
        parts.append(fold([f"{counted(len(minor), 'lesser fault')}: {kinds}"], *rows))
    if run.run.is_quiet and not run.diagnosis.missing:
        parts += [tag("p.note", "The output of --quiet has no messages, and cannot tell all cases.")] * bool(faults)
    elif explained[None]:
        why = f"Cannot tell the faults: {run.diagnosis.missing}." if run.diagnosis.missing else "In no fault:"
        parts += [tag("p.note", why), *findings_by_test(explained[None])]

    if faults:
        counts = Counter(fault.kind for fault in faults)
        extent = f"{counted(len(faults), 'fault')}: " + ", ".join(f"{n} {kind}" for kind, n in counts.items())
    else:
        extent = counted(len(run.findings), "finding") if run.findings else "no fault was found"
        extent += " before the output ended" * bool(run.run.problem)
    title: list[Element | str] = [run_label(run), f" {extent}"]
    return tag("div.run-faults", fold(title, *parts, is_open=is_open) if parts else tag("p", *title))


def fault_lists(runs: list[NamedRun]) -> list[Element]:
    return [faults_of_run(run, len(runs) <= MOST_OPEN_RUNS) for run in runs]
