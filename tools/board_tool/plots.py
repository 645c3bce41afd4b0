"""A test's measurements: curves over size with a line for each board, and bars for the rest."""

from __future__ import annotations

import math
from collections import defaultdict
from xml.etree.ElementTree import Element

from .markup import tag
from .measures import measures, size_of
from .results import Run

COLOURS = 8  # .board0 to .board7 in page.css
DASHES = ("none", "6 3", "2 3")
LEFT, RIGHT, TOP, BOTTOM = 46, 336, 22, 170

# By key, then by the board's place in the report.
Table = dict[str, dict[int, float]]


def colour(board: int) -> str:
    return f"board{board % COLOURS}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def highest_in(table: Table) -> float:
    return max(value for row in table.values() for value in row.values())


def ticks(highest: float) -> list[float]:
    """Round steps from zero to at least the highest value."""
    rough = (highest or 1) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(math.ceil((highest or 1) / step) + 1)]


def curves(table: Table, unit: str, names: list[str]) -> Element:
    logs = {key: math.log2(size_of(key) or 1) for key in table}
    low, span = min(logs.values()), max(logs.values()) - min(logs.values())
    x = {key: LEFT + (RIGHT - LEFT) * (logs[key] - low) / (span or 1) for key in sorted(logs, key=logs.__getitem__)}
    levels = ticks(highest_in(table))

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / levels[-1]

    plot = tag("svg", tag("text", unit, x=LEFT - 6, y=10, text_anchor="end"), viewBox="0 0 360 192", role="img")
    for level in levels:
        plot.append(tag("line", x1=LEFT, x2=RIGHT, y1=y(level), y2=y(level)))
        plot.append(tag("text", number(level), x=LEFT - 6, y=y(level) + 4, text_anchor="end"))
    free_from = 0.0
    for key, place in x.items():
        if place >= free_from:
            plot.append(tag("text", key, x=place, y=BOTTOM + 16, text_anchor="middle"))
            free_from = place + 44
    legend = tag("p.legend")
    for board in sorted({board for row in table.values() for board in row}):
        points = [(key, table[key][board]) for key in x if board in table[key]]
        path = " ".join(f"{x[key]:.1f},{y(value):.1f}" for key, value in points)
        line = tag(f"g.{colour(board)}", tag("polyline", points=path, stroke_dasharray=DASHES[board // COLOURS % 3]))
        for key, value in points:
            tip = tag("title", f"{names[board]}, {key}: {number(value)} {unit}")
            line.append(tag("circle", tip, cx=x[key], cy=y(value), r=3))
        plot.append(line)
        legend.append(tag("span", tag(f"i.{colour(board)}"), names[board]))
    return tag("div", plot, legend)


def bars(key: str, row: dict[int, float], unit: str, highest: float, names: list[str]) -> Element:
    chart = tag("div.bars", tag("h4", f"{key} ({unit})"))
    for board, value in row.items():
        bar = tag(f"b.{colour(board)}", style=f"width:{100 * value / (highest or 1):.1f}%")
        chart.extend([tag("span", names[board]), tag("span", bar), tag("span", number(value))])
    return chart


def figures(boards: dict[str, Run]) -> list[Element]:
    """One for each test that measured something, those with curves first."""
    tests: dict[str, dict[str, Table]] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for board, run in enumerate(boards.values()):
        for result in run.results:
            for measure in measures(result):
                tests[result.name][measure.unit][measure.key][board] = measure.value
    names, made = list(boards), []
    for test, tables in tests.items():
        lines, blocks = [], []
        for unit, table in tables.items():
            sized = {key: row for key, row in table.items() if size_of(key)}
            if len(sized) > 1:
                lines.append(curves(sized, unit, names))
                table = {key: row for key, row in table.items() if key not in sized}
            blocks += [bars(key, row, unit, highest_in(table), names) for key, row in table.items()]
        made.append(tag("figure", tag("figcaption", test), *lines, *blocks))
    return sorted(made, key=lambda figure: figure.find(".//svg") is None)
