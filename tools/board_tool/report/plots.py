"""A test's measurements: curves over size or time with a line for each run, and bars for the rest."""

from __future__ import annotations

import math
from collections import defaultdict
from xml.etree.ElementTree import Element

from ..results.measures import Point, measures, point_of
from ..results.run import Run
from .markup import tag

COLOURS = 10  # .run0 to .run9 in page.css
DASHES = ("none", "6 3", "2 3")
LEFT, RIGHT, TOP, BOTTOM = 46, 336, 22, 170
MOST_DOTS = 40

# By key, then by the run's index in the report.
Table = dict[str, dict[int, float]]


def colour(index: int) -> str:
    return f"run{index % COLOURS}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def highest_in(table: Table) -> float:
    return max(value for row in table.values() for value in row.values())


def ticks(lowest: float, highest: float) -> list[float]:
    """Evenly spaced round numbers that span zero and both values."""
    lowest, highest = min(lowest, 0), max(highest, 0) or float(lowest >= 0)
    rough = (highest - lowest) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * i for i in range(math.floor(lowest / step), math.ceil(highest / step) + 1)]


def size_axis(points: dict[str, Point]) -> tuple[dict[str, float], list[tuple[str, float]]]:
    """The position of each key on the axis, from 0 to 1, and the labels with their positions."""
    logs = {key: math.log2(point.position) for key, point in points.items()}
    low, span = min(logs.values()), max(logs.values()) - min(logs.values())
    places = {key: (logs[key] - low) / (span or 1) for key in sorted(logs, key=logs.__getitem__)}
    return places, [(key.removeprefix(f"{points[key].series}."), place) for key, place in places.items()]


def time_axis(points: dict[str, Point]) -> tuple[dict[str, float], list[tuple[str, float]]]:
    end = max(point.position for point in points.values()) or 1
    unit, seconds = ("h", 3600) if end > 3 * 3600 else ("min", 60) if end > 180 else ("s", 1)
    places = {key: points[key].position / end for key in sorted(points, key=lambda key: points[key].position)}
    marks = [mark for mark in ticks(0, end / seconds) if mark * seconds <= end]
    return places, [(f"{number(mark)} {unit}", mark * seconds / end) for mark in marks]


def curves(table: Table, points: dict[str, Point], unit: str, names: list[str]) -> Element:
    first = next(iter(points.values()))
    places, labels = time_axis(points) if first.over_time else size_axis(points)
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
    for index in sorted({index for key in points for index in table[key]}):
        measured = [(key, table[key][index]) for key in places if index in table[key]]
        path = " ".join(f"{x(places[key]):.1f},{y(value):.1f}" for key, value in measured)
        line = tag(f"g.{colour(index)}", tag("polyline", points=path, stroke_dasharray=DASHES[index // COLOURS % 3]))
        for key, value in measured if len(measured) <= MOST_DOTS else []:
            tip = tag("title", f"{names[index]}, {key}: {number(value)} {unit}")
            line.append(tag("circle", tip, cx=x(places[key]), cy=y(value), r=3))
        plot.append(line)
        legend.append(tag("span", tag(f"i.{colour(index)}"), names[index]))
    return tag("div", plot, legend)


def series_in(table: Table) -> list[dict[str, Point]]:
    found: dict[tuple[str, bool], dict[str, Point]] = defaultdict(dict)
    for key in table:
        if point := point_of(key):
            found[point.series, point.over_time][key] = point
    return [points for (_, over_time), points in found.items() if over_time or len(points) > 1]


def bars(key: str, row: dict[int, float], unit: str, highest: float, names: list[str]) -> Element:
    chart = tag("div.bars", tag("h4", f"{key} ({unit})"))
    for index, value in row.items():
        bar = tag(f"b.{colour(index)}", style=f"width:{100 * max(value, 0) / (highest if highest > 0 else 1):.1f}%")
        chart.extend([tag("span", names[index]), tag("span", bar), tag("span", number(value))])
    return chart


def figures(runs: dict[str, Run]) -> list[Element]:
    """A figure for each test that measured something, those with curves first."""
    tests: dict[str, dict[str, Table]] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for index, run in enumerate(runs.values()):
        for result in run.results:
            for measure in measures(result):
                tests[result.name][measure.unit][measure.key][index] = measure.value
    names, charts = list(runs), []
    for test, tables in tests.items():
        curve_charts, bar_charts = [], []
        for unit, table in tables.items():
            for points in series_in(table):
                curve_charts.append(curves(table, points, unit, names))
                table = {key: row for key, row in table.items() if key not in points}
            bar_charts += [bars(key, row, unit, highest_in(table), names) for key, row in table.items()]
        charts.append(tag("figure", tag("figcaption", test), *curve_charts, *bar_charts))
    return sorted(charts, key=lambda figure: figure.find(".//svg") is None)
