"""The report's pictures, as inline SVG and HTML. Colours come from report.css."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from html import escape

from focuscrawl.store.pages import PageSummary

SPREAD_PAGES = 1500

_WIDTH, _HEIGHT = 560, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 16, 12, 40
_PLOT_WIDTH, _PLOT_HEIGHT = _WIDTH - _LEFT - _RIGHT, _HEIGHT - _TOP - _BOTTOM


def harvest_curve(finds: Sequence[int], requests: int) -> str:
    """`finds` holds the number of the request that gave each collected page."""
    x_max, y_max = max(requests, 1), _ticks(len(finds))[-1]
    step = len(finds) // 400 + 1
    points = [(0, 0), *((seq, n) for n, seq in enumerate(finds, 1) if n % step == 0), (requests, len(finds))]
    line = " ".join(f"{_x(x / x_max):.1f},{_y(y / y_max):.1f}" for x, y in points)
    reach = min(x_max, y_max)
    ideal = f'<path class="ideal" d="M{_x(0)},{_y(0)} L{_x(reach / x_max):.1f},{_y(reach / y_max):.1f}"/>'
    marks = f'{ideal}<polygon class="area" points="{line} {_x(1)},{_y(0)}"/><polyline class="line" points="{line}"/>'
    x_ticks = [(tick / x_max, _tick_label(tick)) for tick in _ticks(x_max) if tick <= x_max]
    return _plot("On-topic pages against requests", marks, x_ticks, y_max, "requests")


def score_histogram(scores: Sequence[float]) -> str:
    counts = Counter(min(int(score * 20), 19) for score in scores)
    y_max = _ticks(max(counts.values(), default=0))[-1]
    bars = "".join(
        f'<rect class="{"on" if column >= 10 else "off"}" x="{_x(column / 20) + 1:.1f}" y="{_y(count / y_max):.1f}" '
        f'width="{_PLOT_WIDTH / 20 - 2:.1f}" height="{_PLOT_HEIGHT * count / y_max:.1f}">'
        f"<title>{count:,}</title></rect>"
        for column, count in sorted(counts.items())
    )
    threshold = f'<path class="ideal" d="M{_x(0.5)},{_y(0)} V{_y(1)}"/>'
    return _plot("Pages by score", bars + threshold, [(n / 4, f"{n / 4:g}") for n in range(5)], y_max, "score")


def spread(pages: Sequence[PageSummary]) -> str:
    """A radial tree of the first pages fetched. Each hangs from the page that led to it."""
    pages = pages[:SPREAD_PAGES]
    children: dict[int, list[PageSummary]] = defaultdict(list)
    ring, parent_of = {0: -1}, {}
    for page in sorted(pages, key=lambda page: (page.depth, page.seq)):
        parent_of[page.id] = parent = page.parent if page.parent in ring else 0
        children[parent].append(page)
        ring[page.id] = ring[parent] + 1
    leaves: Counter[int] = Counter()
    for identity in reversed(parent_of):
        leaves[identity] = leaves[identity] or 1
        leaves[parent_of[identity]] += leaves[identity]
    offset = 0.6 if len(children[0]) > 1 else 0.0
    outermost = max(max(ring.values()) + offset, 1)
    start, position = {0: 0.0}, {}
    for identity, parent in parent_of.items():
        start[identity] = start[parent]
        angle = 2 * math.pi * (start[identity] + leaves[identity] / 2) / leaves[0]
        start[parent] += leaves[identity]
        radius = ((ring[identity] + offset) / outermost) ** 0.6
        position[identity] = (radius * math.cos(angle), radius * math.sin(angle))
    position = _filling_the_frame(position)
    size = 5.5 if len(pages) < 200 else 4 if len(pages) < 700 else 3
    edges, dots = [], []
    for page in sorted(pages, key=lambda page: (not page.parent, page.collected)):
        (x, y), kind = position[page.id], "on" if page.collected else "off"
        if origin := position.get(parent_of[page.id]):
            edges.append(f'<path class="edge {kind}" d="M{origin[0]:.0f},{origin[1]:.0f} L{x:.0f},{y:.0f}"/>')
        dots.append(
            f'<circle class="{kind}{"" if page.parent else " seed"}" cx="{x:.0f}" cy="{y:.0f}" '
            f'r="{size if page.parent else size + 3}"><title>{escape(page.title or page.url)}</title></circle>'
        )
    return f'<svg viewBox="0 0 1000 520" role="img" aria-label="How the crawl spread">{"".join(edges + dots)}</svg>'


def _filling_the_frame(position: dict[int, tuple[float, float]]) -> dict[int, tuple[float, float]]:
    def stretched(values: list[float], length: int) -> list[float]:
        low, high = min(values, default=0), max(values, default=0)
        return [length / 2 + (length - 30) * (value - (low + high) / 2) / max(high - low, 0.5) for value in values]

    xs, ys = (
        stretched([point[axis] for point in position.values()], length) for axis, length in enumerate((1000, 520))
    )
    return dict(zip(position, zip(xs, ys, strict=True), strict=True))


def bars(rows: Sequence[tuple[str, float, float, str]]) -> str:
    """Each row is a label, the part drawn in colour, the whole, and the figure to print."""
    if not rows:
        return '<p class="note">None.</p>'
    longest = max(whole for _, _, whole, _ in rows) or 1
    cells = (
        f'<span class="name" title="{escape(label)}">{escape(label)}</span><span class="track">'
        f'<i class="on" style="width:{100 * part / longest:.1f}%"></i>'
        f'<i class="off" style="width:{100 * (whole - part) / longest:.1f}%"></i></span><b>{escape(figure)}</b>'
        for label, part, whole, figure in rows
    )
    return f'<div class="bars">{"".join(cells)}</div>'


def _x(share: float) -> float:
    return _LEFT + _PLOT_WIDTH * share


def _y(share: float) -> float:
    return _TOP + _PLOT_HEIGHT * (1 - share)


def _tick_label(tick: int) -> str:
    """Short enough for the margin."""
    return f"{tick / 1e6:g}M" if tick >= 1e6 else f"{tick / 1e3:g}k" if tick >= 1e3 else str(tick)


def _ticks(most: int) -> list[int]:
    """Round numbers from 0 to at least `most`."""
    step = next(m * 10**power for power in range(15) for m in (1, 2, 5) if 5 * m * 10**power >= most)
    return list(range(0, max(most, 1) + step, step))


def _plot(label: str, marks: str, x_ticks: Sequence[tuple[float, str]], y_max: int, x_title: str) -> str:
    grid = "".join(
        f'<path class="grid" d="M{_x(0)},{_y(tick / y_max):.1f} H{_x(1)}"/>'
        f'<text x="{_LEFT - 8}" y="{_y(tick / y_max) + 4:.1f}" text-anchor="end">{_tick_label(tick)}</text>'
        for tick in _ticks(y_max)
    )
    axis = "".join(
        f'<text x="{_x(share):.1f}" y="{_y(0) + 17}" text-anchor="middle">{text}</text>' for share, text in x_ticks
    )
    title = f'<text x="{_x(0.5)}" y="{_HEIGHT - 4}" text-anchor="middle">{x_title}</text>'
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{label}">{grid}{marks}{axis}{title}</svg>'
