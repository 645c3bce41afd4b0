"""A test's measurements: curves over size or time with a line for each board, and bars for the rest."""

from __future__ import annotations

import math
from collections import defaultdict
from xml.etree.ElementTree import Element

from ..results.measures import Point, measures, point_of
from ..results.run import Run
from .markup import tag

COLOURS = 10  # .board0 to .board9 in page.css
DASHES = ("none", "6 3", "2 3")
LEFT, RIGHT, TOP, BOTTOM = 46, 336, 22, 170
MOST_DOTS = 40

# By key, then by the board's place in the report.
Table = dict[str, dict[int, float]]


def colour(board: int) -> str:
    return f"board{board % COLOURS}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def highest_in(table: Table) -> float:
    return max(value for row in table.values() for value in row.values())


def ticks(lowest: float, highest: float) -> list[float]:
    """Round steps that take in zero and both values."""
    lowest, highest = min(lowest, 0), max(highest, 0) or float(lowest >= 0)
    rough = (highest - lowest) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(math.floor(lowest / step), math.ceil(highest / step) + 1)]


def size_axis(points: dict[str, Point]) -> tuple[dict[str, float], list[tuple[str, float]]]:
    """Each key's place, from 0 to 1, and the labels with theirs."""
    logs = {key: math.log2(point.at) for key, point in points.items()}
    low, span = min(logs.values()), max(logs.values()) - min(logs.values())
    places = {key: (logs[key] - low) / (span or 1) for key in sorted(logs, key=logs.__getitem__)}
    return places, [(key.removeprefix(f"{points[key].series}."), place) for key, place in places.items()]


def time_axis(points: dict[str, Point]) -> tuple[dict[str, float], list[tuple[str, float]]]:
    end = max(point.at for point in points.values()) or 1
    unit, seconds = ("h", 3600) if end > 3 * 3600 else ("min", 60) if end > 180 else ("s", 1)
    places = {key: points[key].at / end for key in sorted(points, key=lambda key: points[key].at)}
    marks = [mark for mark in ticks(0, end / seconds) if mark * seconds <= end]
    return places, [(f"{number(mark)} {unit}", mark * seconds / end) for mark in marks]


def curves(table: Table, points: dict[str, Point], unit: str, names: list[str]) -> Element:
    first = next(iter(points.values()))
    places, labels = time_axis(points) if first.in_time else size_axis(points)
    values = [value for key in points for value in table[key].values()]
    levels = ticks(min(values), max(values))

    def x(place: float) -> float:
        return LEFT + (RIGHT - LEFT) * place

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (value - levels[0]) / (levels[-1] - levels[0])

    plot = tag("svg", tag("text", unit, x=LEFT - 6, y=10, text_anchor="end"), viewBox="0 0 360 192", role="img")
    plot.append(tag("text", first.series, x=LEFT + 6, y=10))
    for level in levels:
        plot.append(tag("line", x1=LEFT, x2=RIGHT, y1=y(level), y2=y(level)))
        plot.append(tag("text", number(level), x=LEFT - 6, y=y(level) + 4, text_anchor="end"))
    free_from = 0.0
    for label, place in labels:
        if x(place) >= free_from:
            plot.append(tag("text", label, x=x(place), y=BOTTOM + 16, text_anchor="middle"))
            free_from = x(place) + 44
    legend = tag("p.legend")
    for board in sorted({board for key in points for board in table[key]}):
        own = [(key, table[key][board]) for key in places if board in table[key]]
        path = " ".join(f"{x(places[key]):.1f},{y(value):.1f}" for key, value in own)
        line = tag(f"g.{colour(board)}", tag("polyline", points=path, stroke_dasharray=DASHES[board // COLOURS % 3]))
        for key, value in own if len(own) <= MOST_DOTS else []:
            tip = tag("title", f"{names[board]}, {key}: {number(value)} {unit}")
            line.append(tag("circle", tip, cx=x(places[key]), cy=y(value), r=3))
        plot.append(line)
        legend.append(tag("span", tag(f"i.{colour(board)}"), names[board]))
    return tag("div", plot, legend)


def series_in(table: Table) -> list[dict[str, Point]]:
    found: dict[tuple[str, bool], dict[str, Point]] = defaultdict(dict)
    for key in table:
        if point := point_of(key):
            found[point.series, point.in_time][key] = point
    return [points for (_, in_time), points in found.items() if in_time or len(points) > 1]


def bars(key: str, row: dict[int, float], unit: str, highest: float, names: list[str]) -> Element:
    chart = tag("div.bars", tag("h4", f"{key} ({unit})"))
    for board, value in row.items():
        bar = tag(f"b.{colour(board)}", style=f"width:{100 * max(value, 0) / (highest if highest > 0 else 1):.1f}%")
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
            for points in series_in(table):
                lines.append(curves(table, points, unit, names))
                table = {key: row for key, row in table.items() if key not in points}
            blocks += [bars(key, row, unit, highest_in(table), names) for key, row in table.items()]
        made.append(tag("figure", tag("figcaption", test), *lines, *blocks))
    return sorted(made, key=lambda figure: figure.find(".//svg") is None)
