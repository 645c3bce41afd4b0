"""The page's findings, grouped by probable cause over all boards."""

from __future__ import annotations

from collections import defaultdict
from xml.etree.ElementTree import Element

from ..results.findings import CLASSES, Finding, by_cause, counted
from ..rules import explain
from .markup import tag

MOST_CASES = 200  # listed for one cause on one board
SIGNS = {"data": "≠", "crash": "✖", "hang": "∞", "refusal": "⊘", "leak": "▼", "query": "?", "validation": "△"}
SIGNS.update(broken="…", failed="!", unexpected="↑", unfinished="…", clean="✔")


def badge(word: str) -> Element:
    """A sign, a word and a frame, so that it reads the same in grey."""
    return tag(
        f"span.class.{word}", tag("span.sign", SIGNS[word], aria_hidden="true"), word, title=CLASSES.get(word, "")
    )


def extent(found: list[Finding]) -> str:
    tests = counted(len({finding.test for finding in found}), "test")
    return f"{counted(len(found), 'case')} in {tests}" if found[0].case else tests


def example(found: list[Finding]) -> Finding:
    return next((finding for finding in found if finding.message), found[0])


def evidence(finding: Finding, lines: int | None = None) -> list[Element]:
    message = [tag("pre", "\n".join(finding.message[:lines]))] if finding.message else []
    return message + ([tag("p.rerun", "Rerun: ", tag("code", finding.rerun))] if finding.rerun else [])


def on_board(board: str, found: list[Finding]) -> Element:
    names = "  ".join(finding.name for finding in found[:MOST_CASES])
    names += f"  and {len(found) - MOST_CASES:,} more" if len(found) > MOST_CASES else ""
    title = tag("summary", tag("b", board), f" {extent(found)}")
    return tag("details", title, *evidence(example(found)), tag("p.cases", names))


def causes(boards: dict[str, list[Finding]]) -> list[Element]:
    shares: dict[tuple[str, str, str], dict[str, list[Finding]]] = defaultdict(dict)
    for board, found in boards.items():
        for cause, group in by_cause(found).items():
            shares[cause][board] = group
    made = []
    for kind, rule, call in by_cause([finding for found in boards.values() for finding in found]):
        share = shares[kind, rule, call]
        board = next(iter(share))
        first = example(share[board])
        made.append(
            tag(
                f"div.cause.{kind}",
                tag("h3", badge(kind), tag("code", rule), " in " * bool(rule and call), tag("code", call)),
                tag("p.rule", explain(rule) if rule else f"{CLASSES[kind][0].upper()}{CLASSES[kind][1:]}."),
                tag("p.example", tag("code", first.name), f" on {board}" * (len(boards) > 1)),
                *evidence(first, 1),
                tag("div.shares", *(on_board(*part) for part in share.items())),
            )
        )
    return made
