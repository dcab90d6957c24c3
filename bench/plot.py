"""Draws cost against size as an SVG: a panel for each measure, and a line for each tool."""

import math
from collections.abc import Callable, Iterator

from tools import Cost

Measure = Callable[[Cost], float | None]

PANELS: dict[str, Measure] = {
    "Import, messages/s": lambda cost: cost.rate,
    "Peak memory of the import, MiB": lambda cost: cost.indexing.peak_mib,
    "Size on disk, MiB": lambda cost: cost.disk_mib,
    "Keyword search, a process each, p95 in ms": lambda cost: cost.search.p95,
}
# People with any common colour blindness can tell these apart.
COLOURS = {"Skein": "#0072b2", "Skein on Neo4j": "#56b4e9", "mu": "#d55e00", "notmuch": "#009e73"}
COLUMNS, WIDTH, HEIGHT, LEGEND = 2, 380, 220, 30
# The edges of a panel's axes.
LEFT, RIGHT, TOP, BOTTOM = 55, 350, 32, 178
# The least distance between the labels of two sizes.
LABEL_WIDTH = 44


def text(x: float, y: float, words: str, anchor: str = "start", weight: str = "normal") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-weight="{weight}">{words}</text>'


def ticks(highest: float) -> list[float]:
    """Returns up to six round values, from zero to at least the highest."""
    power = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(power * n for n in (1, 2, 5, 10) if 5 * power * n >= highest)
    return [step * i for i in range(math.ceil(highest / step) + 1)]


def panel(title: str, measure: Measure, costs: list[Cost]) -> Iterator[str]:
    points = [(cost.tool, cost.messages, value) for cost in costs if (value := measure(cost))]
    sizes = sorted({cost.messages for cost in costs})
    levels = ticks(max((value for _, _, value in points), default=1))

    def x(size: int) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(size / sizes[0]) / math.log(sizes[-1] / sizes[0])

    def y(value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * value / levels[-1]

    yield text(LEFT, TOP - 14, title, weight="bold")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 33, "messages (log scale)", "middle")
    for level in levels:
        yield f'<path d="M{LEFT} {y(level):.0f}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 8, y(level) + 4, f"{level:,g}", "end")
    labelled = math.inf
    for size in reversed(sizes):
        if labelled - x(size) >= LABEL_WIDTH:
            yield text(labelled := x(size), BOTTOM + 17, f"{size / 1000:g}k" if size >= 1000 else str(size), "middle")
    for tool, colour in COLOURS.items():
        if line := [(round(x(size)), round(y(value))) for name, size, value in points if name == tool]:
            path = " ".join(f"{across},{down}" for across, down in line)
            yield f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>'
            yield from (f'<circle cx="{across}" cy="{down}" r="3" fill="{colour}"/>' for across, down in line)


def legend(costs: list[Cost]) -> Iterator[str]:
    for i, tool in enumerate(dict.fromkeys(cost.tool for cost in costs)):
        yield f'<path d="M{LEFT + 140 * i} 16h20" stroke="{COLOURS[tool]}" stroke-width="3"/>'
        yield text(LEFT + 140 * i + 26, 20, tool)


def draw(costs: list[Cost]) -> str:
    """Takes the costs of two or more sizes, smallest first."""
    width, height = COLUMNS * WIDTH, LEGEND + math.ceil(len(PANELS) / COLUMNS) * HEIGHT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"',
        ' font-family="sans-serif" font-size="12" fill="#222">',
        "<title>Cost against the size of the mailbox</title>",
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        *legend(costs),
    ]
    for i, (title, measure) in enumerate(PANELS.items()):
        row, column = divmod(i, COLUMNS)
        lines += [f'<g transform="translate({column * WIDTH} {LEGEND + row * HEIGHT})">']
        lines += [*panel(title, measure, costs), "</g>"]
    return "\n".join([*lines, "</svg>\n"])
