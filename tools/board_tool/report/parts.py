"""Small pieces that several sections of the page use."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from ..results.findings import CLASSES
from .markup import tag
from .runs import NamedRun

MOST_NAMES = 200  # in one list of cases or tests
SIGNS = {"data": "≠", "crash": "✖", "hang": "∞", "refusal": "⊘", "leak": "▼", "query": "?", "validation": "△"}
SIGNS.update(broken="…", failed="!", unexpected="↑", unfinished="…", untested="?", clean="✔")


def badge(word: str) -> Element:
    """A class or a verdict. It has a sign and a frame, so that it reads the same without colour."""
    sign = tag("span.sign", SIGNS[word], aria_hidden="true")
    return tag(f"span.class.{word}", sign, word, title=CLASSES.get(word, ""))


def run_label(run: NamedRun) -> Element:
    return tag("b", tag("span.letter", run.letter), run.name)


def run_column(run: NamedRun) -> Element:
    return tag("th", tag("span.letter", run.letter), tag("span.wide", run.name), title=run.name, scope="col")


def fold(summary: list[Element | str], *content: Element, is_open: bool = False) -> Element:
    return tag("details", tag("summary", *summary), *content, **({"open": ""} if is_open else {}))


def name_list(names: list[str]) -> Element:
    more = f"  and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    return tag("p.names", "  ".join(names[:MOST_NAMES]) + more)


def definitions(facts: dict[str, Element | str]) -> Element:
    return tag("dl", *(part for term, text in facts.items() for part in (tag("dt", term), tag("dd", text))))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s" if seconds < 600 else f"{seconds / 60:.0f} min"
