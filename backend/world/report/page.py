"""A report as one HTML page that needs nothing else: plots over time, the problems, hits, contacts and measures."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ..body.skeleton import ROOT
from ..geometry.arrays import Array
from ..measures.surface import Motion
from ..take.take import Take
from .contact_problems import foot_drags
from .measures import separation, surface_clearance
from .problem import advice
from .report import Report, describe

_WIDTH, _HEIGHT, _LEFT, _BELOW = 900, 170, 52, 22  # pixels
_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#222", "#e69f00", "#56b4e9", "#882255")
_DASHES = ("none", "5 2", "1.5 2", "8 2 2 2")  # lines are told apart without colour too
_STYLE = """body{font:15px/1.4 system-ui,sans-serif;max-width:960px;margin:2em auto;padding:0 1em;color:#222}
table{border-collapse:collapse}td,th{padding:.15em 1.2em .15em 0;text-align:left;border-bottom:1px solid #ddd}
rect{fill:#cc79a7;opacity:.4}svg.key{width:30px;height:10px;stroke-width:2}
svg{width:100%;font-size:11px}polyline{fill:none;stroke-width:1.4}h2{margin:1.2em 0 .3em;font-size:1.1em}"""


def report_page(take: Take, report: Report, title: str) -> str:
    bodies = range(len(take.cast))
    roots = [body.scene_points[:, ROOT] for body in take.bodies]
    apart = [separation(roots, body) for body in (bodies if len(bodies) > 2 else bodies[1:])]
    clearances = (surface_clearance(Motion.of(take, body), take.terrain) for body in bodies)
    clearance = [100 * np.minimum(each.min(1), 1.0) for each in clearances]
    slide = [take.choreography.fps * foot_drags(take, body)[1].max(1) for body in bodies]

    def plot(heading: str, curves: Sequence[Array], kinds: tuple[str, ...]) -> str:
        shaded = [problem.frames for problem in report.problems if problem.kind in kinds]
        return f"<h2>{heading}</h2>{_plot(take.frames, curves, shaded)}" if curves else ""

    problems = (("{} to {}".format(*p.frames), p.body, p.joint, describe(p), advice(p)) for p in report.problems)
    hits = (
        (hit.frame, "yes" if hit.landed else "no", f"{hit.gap:.2f} m", f"{hit.depth or 0:.2f} m") for hit in report.hits
    )
    contacts = (
        (f"{each.frame:.1f}", each.by, each.on, each.part, f"{each.speed:.1f} m/s", each.outcome.replace("_", " "))
        for each in report.contacts
    )
    measures = ((name, *(f"{row[body]:.4f}" for body in take.names)) for name, row in report.measures.items())
    legend = (
        f'<svg class="key"><path d="M0 5H30" {_stroke(body)}/></svg> {escape(take.names[body])}' for body in bodies
    )
    parts = (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style>',
        f"<h1>{escape(title)}</h1><p>Frames {take.frames[0]} to {take.frames[-1]} at {take.choreography.fps:g} fps. ",
        f"Problems are shaded.</p><p>{' &emsp; '.join(legend)}</p>",
        plot("Clearance of the lowest part, cm", clearance, ("penetration", "floating")),
        plot("Slide of a foot on the ground, m/s", slide, ("slide",)),
        plot("Separation, m", apart, ("overlap", "deep_blow", "limb_inside", "leap")),
        _table("Problems, worst first", ("Frames", "Fighter", "Part", "Problem", "What to try"), problems),
        _table("Hits", ("Frame", "Landed", "Gap", "Deepest in the swing"), hits),
        _table("Contacts", ("Frame", "By", "On", "Part", "Speed", "Outcome"), contacts),
        _table("Measures", ("Measure", *take.names), measures),
        *(_table(f"Crowd: {escape(name)}", ("Measure", "Value"), _figures(own)) for name, own in report.crowds.items()),
    )
    return "\n".join(parts) + "\n</html>\n"


def _figures(measures: dict[str, float]) -> list[tuple[str, str]]:
    return [(name, f"{value:.4g}") for name, value in measures.items()]


def _plot(frames: Array, curves: Sequence[Array], shaded: list[tuple[int, int]]) -> str:
    low, high = min(np.min(curves), 0.0), max(np.max(curves), 0.1)

    def x(frame: Array | float) -> Array:
        return _LEFT + (frame - frames[0]) * (_WIDTH - _LEFT - 20) / max(frames[-1] - frames[0], 1)

    def y(value: Array | float) -> Array:
        return 8 + np.subtract(high, value) * (_HEIGHT - _BELOW - 8) / (high - low)

    marks = [f'<rect x="{x(a) - 1:.1f}" width="{x(b) - x(a) + 2:.1f}" height="{_HEIGHT - _BELOW}"/>' for a, b in shaded]
    for value in _ticks(low, high):
        marks.append(f'<path d="M{_LEFT} {y(value):.1f}H{_WIDTH}" stroke="#ddd"/>')
        marks.append(f'<text x="{_LEFT - 6}" y="{y(value) + 4:.1f}" text-anchor="end">{value:g}</text>')
    for frame in _ticks(frames[0], max(frames[-1], frames[0] + 5)):
        marks.append(f'<text x="{x(frame):.1f}" y="{_HEIGHT - 5}" text-anchor="middle">{frame:.0f}</text>')
    for body, curve in enumerate(curves):
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x(frames), y(curve), strict=True))
        marks.append(f'<polyline points="{points}" {_stroke(body)}/>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img">{"".join(marks)}</svg>'


def _stroke(body: int) -> str:
    return f'stroke="{_COLOURS[body % len(_COLOURS)]}" stroke-dasharray="{_DASHES[body % len(_DASHES)]}"'


def _ticks(low: float, high: float) -> list[float]:
    """Three to six round values."""
    power = 10 ** np.floor(np.log10((high - low) / 3))
    step = next(power * factor for factor in (1, 2, 5, 10) if (high - low) / (power * factor) <= 6)
    return (np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step + 0.0).round(9).tolist()


def _table(heading: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    lines = [line(row, "td") for row in rows]
    return f"<h2>{heading}</h2>" + (
        f"<table>{line(columns, 'th')}{''.join(lines)}</table>" if lines else "<p>None.</p>"
    )
