"""Draws the headline workloads as an SVG: a dot for each contender, on a logarithmic axis."""

import math
from collections.abc import Mapping
from html import escape

from .records import Measurement, Outcome, Results
from .workload import UnavailableError

WIDTH, MARGIN, TOP = 820, 20, 62
AXIS_LEFT, AXIS_RIGHT = 290, 740
ROW, GAP = 19, 12
# The chart brings its own background, so that it reads alike on light and dark pages.
PAPER, INK, FAINT = "#ffffff", "#1f2328", "#d8dee4"
PEER_COLOUR = "#6e7781"
OURS = {"irregpu gpu": ("irregpu, GPU", "#c4480a"), "irregpu cpu": ("irregpu, CPU", "#0969da")}


def spell_time(ms: float) -> str:
    value, unit = (ms / 1000, "s") if ms >= 999.5 else (ms, "ms")
    return f"{value:,.0f} {unit}" if value >= 9.95 else f"{value:.2g} {unit}"


def text(x: float, y: float, words: str, colour: str = INK, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}"{more}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.1f}L{x2:.0f} {y2:.1f}" stroke="{colour}"/>'


def contenders(outcome: Outcome) -> list[Measurement]:
    ours = [each for name in OURS for each in outcome.measurements if each.contender == name]
    return ours + [each for each in outcome.measurements if each.is_peer]


def caption(machine: Mapping[str, str]) -> str:
    host = f"{machine['cores']} cores of {machine['CPU']}"
    return ", ".join(
        filter(None, [machine.get("GPU"), host, f"PostgreSQL {machine['PostgreSQL']}"])
    )


def draw_contender(measured: Measurement, x: float, y: float) -> list[str]:
    name, colour = OURS.get(measured.contender, (measured.contender, PEER_COLOUR))
    return [
        text(AXIS_LEFT - 10, y + 4, name, colour, ' text-anchor="end"'),
        line(AXIS_LEFT, y, x, y, colour),
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="{colour}"/>',
        text(x + 10, y + 4, spell_time(measured.total_ms), colour),
    ]


def draw(results: Results, titles: Mapping[str, str]) -> str:
    """`titles` has one for each workload to draw."""
    outcomes = [results.outcomes.get(name) for name in titles]
    panels = {titles[o.workload]: contenders(o) for o in outcomes if o and not o.failures}
    times = [each.total_ms for panel in panels.values() for each in panel]
    if not times:
        raise UnavailableError("the results have no headline workload; run the group `headline`")
    if left_out := [name for name, title in titles.items() if title not in panels]:
        print(f"The chart lacks what has failed or not run: {' '.join(left_out)}")
    least, most = math.floor(math.log10(min(times))), math.log10(max(times)) + 0.01

    def x_of(ms: float) -> float:
        return AXIS_LEFT + (AXIS_RIGHT - AXIS_LEFT) * (math.log10(ms) - least) / (most - least)

    decades = [10.0**power for power in range(least, math.floor(most) + 1)]
    shapes, y = [], TOP
    for title, panel in panels.items():
        shapes.append(text(MARGIN, y + ROW - 4, title, more=' font-weight="600"'))
        y += ROW + 2
        shapes += (line(x_of(ms), y, x_of(ms), y + ROW * len(panel), FAINT) for ms in decades)
        for measured in panel:
            shapes += draw_contender(measured, x_of(measured.total_ms), y + ROW / 2)
            y += ROW
        y += GAP
    shapes += (
        text(x_of(ms), y + 6, spell_time(ms), more=' text-anchor="middle"') for ms in decades
    )
    height = y + MARGIN + 4
    heading = "Time of the whole statement, on a logarithmic scale"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}"'
            f' viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">',
            f"<title>{heading}</title>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" fill="{PAPER}"/>',
            text(MARGIN, 30, heading, more=' font-size="16" font-weight="600"'),
            text(MARGIN, 49, caption(results.machine), PEER_COLOUR),
            *shapes,
            "</svg>\n",
        ]
    )
